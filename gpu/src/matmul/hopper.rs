//! The product of bf16, f16 or tf32 matrices on sm_90a.
//!
//! Blocks stay for the whole launch. In each, one thread keeps a ring of operand tiles filled by the
//! tensor memory accelerator, and one warpgroup for every 64 rows of the tile multiplies them.

use cuda_std::hint::unroll_by;
use cuda_std::prelude::*;
use cuda_std::tensor::{self, Accumulator, ColumnMajor, Consumer, Layout, Origin, Outbox};
use cuda_std::tensor::{Ring, RowMajor, Staging, TensorMap, TensorMapMut, Tile};
use cuda_std::tensor::{cluster, warpgroup};
use cuda_std::{GridConstant, HalfFloat, bf16, overlap};

use super::epilogue::{self, Destination};
use super::schedule::{Job, Schedule};
use super::{Element, Problem};

/// All that a launch needs to know, beside where its memory is.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Work {
    /// The products. A's and B's strides are in their maps.
    pub problem: Problem,
    /// With `paired`, its tiles are twice as tall as the kernel's.
    pub schedule: Schedule,
    /// Whether A's lines are its rows, as they must be for tf32.
    pub a_by_rows: bool,
    /// Whether B's lines are its columns, as they must be for tf32.
    pub b_by_columns: bool,
    /// Whether each cluster's two blocks take tiles one above the other, and share their loads of B.
    pub paired: bool,
    /// Whether C is written through its map, which needs whole tiles and a beta of zero.
    pub mapped: bool,
}

/// The bytes of k in one step: a whole line of a swizzled tile.
pub const STEP_BYTES: usize = 128;

/// The most shared memory that a block can have.
const MAX_SHARED_BYTES: usize = 227 << 10;

/// The threads in a block whose tiles are `m` × `n`. Only a whole warpgroup can give registers away.
pub const fn threads(m: usize, n: usize) -> usize {
    2 * m + if n > 128 { 128 } else { 32 }
}

/// The shared memory of a block whose tiles are `m` × `n`.
pub const fn shared_bytes(m: usize, n: usize) -> usize {
    stages(m, n) * (m + n) * STEP_BYTES + extra_bytes(m, n)
}

/// The shared memory beside the stages: the ring's barriers, and each warp's staging area.
const fn extra_bytes(m: usize, n: usize) -> usize {
    1024 + m / 16 * staging_bytes(n)
}

/// The blocks in a cluster, of which the grid is a multiple.
pub const fn cluster(n: usize) -> usize {
    if n >= 128 { 2 } else { 1 }
}

/// Of each warp that multiplies, for either way of writing C.
const fn staging_bytes(n: usize) -> usize {
    let (turning, outbox) = (
        epilogue::staging(n) * size_of::<f32>(),
        size_of::<Staging<bf16>>(),
    );
    if turning > outbox { turning } else { outbox }
}

/// As many as fit.
const fn stages(m: usize, n: usize) -> usize {
    (MAX_SHARED_BYTES - extra_bytes(m, n)) / STEP_BYTES / (m + n)
}

/// An element, and the layouts that its operands may have beside those whose lines run along k.
pub trait Operand: Element<Sum = f32> + tensor::Element {
    /// Of A.
    type OtherLeft: Layout;
    /// Of B.
    type OtherRight: Layout;
}

macro_rules! operands {
    ($($ty:ty: $left:ty, $right:ty;)*) => {$(
        impl Operand for $ty {
            type OtherLeft = $left;
            type OtherRight = $right;
        }
    )*};
}

operands! {
    bf16: ColumnMajor, RowMajor;
    f16: ColumnMajor, RowMajor;
    f32: RowMajor, ColumnMajor;
}

#[repr(C)]
struct Stage<T, const M: usize, const N: usize, const K: usize> {
    a: Tile<T, M, K, RowMajor>,
    b: Tile<T, K, N, ColumnMajor>,
}

/// The products of 16-bit matrices, in `M` × `N` tiles.
///
/// # Safety
///
/// The launch has [`threads`] and [`shared_bytes`]. The maps and `c` are the matrices that `work`
/// describes, `c_map` only if it is `mapped`, and `partials` has room for every slice. Every job has a
/// step.
#[kernel(max_threads = threads(M, N), min_blocks = 1, cluster = cluster(N), instances(
    hopper_bf16_128x256 = <bf16, 128, 256, { stages(128, 256) }>,
    hopper_bf16_128x192 = <bf16, 128, 192, { stages(128, 192) }>,
    hopper_f16_128x192 = <f16, 128, 192, { stages(128, 192) }>,
    hopper_bf16_128x64 = <bf16, 128, 64, { stages(128, 64) }>,
    hopper_f16_128x64 = <f16, 128, 64, { stages(128, 64) }>,
    hopper_bf16_128x128 = <bf16, 128, 128, { stages(128, 128) }>,
    hopper_bf16_64x128 = <bf16, 64, 128, { stages(64, 128) }>,
    hopper_bf16_64x64 = <bf16, 64, 64, { stages(64, 64) }>,
    hopper_f16_128x256 = <f16, 128, 256, { stages(128, 256) }>,
    hopper_f16_128x128 = <f16, 128, 128, { stages(128, 128) }>,
    hopper_f16_64x128 = <f16, 64, 128, { stages(64, 128) }>,
    hopper_f16_64x64 = <f16, 64, 64, { stages(64, 64) }>,
))]
pub unsafe fn halves<
    T: Operand + HalfFloat,
    const M: usize,
    const N: usize,
    const STAGES: usize,
>(
    work: GridConstant<Work>,
    a: TensorMap<T>,
    b: TensorMap<T>,
    c_map: TensorMapMut<T, 16>,
    c: *mut T,
    partials: *mut f32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        Multiplier::<T, M, N, 64, STAGES>::run(
            &work,
            a,
            b,
            #[inline(always)]
            |group| match work.mapped {
                true => group.post_all(c_map),
                false => group.write_all(c, partials),
            },
        )
    }
}

/// The products of `f32` matrices rounded to tf32, in `M` × `N` tiles.
///
/// # Safety
///
/// As for [`halves`].
#[kernel(max_threads = threads(M, N), min_blocks = 1, cluster = cluster(N), instances(
    hopper_tf32_128x256 = <128, 256, { stages(128, 256) }>,
    hopper_tf32_64x128 = <64, 128, { stages(64, 128) }>,
))]
pub unsafe fn tf32<const M: usize, const N: usize, const STAGES: usize>(
    work: GridConstant<Work>,
    a: TensorMap<f32>,
    b: TensorMap<f32>,
    c: *mut f32,
    partials: *mut f32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        Multiplier::<f32, M, N, 32, STAGES>::run(
            &work,
            a,
            b,
            #[inline(always)]
            |group| group.write_all(c, partials),
        )
    }
}

/// This block's jobs.
#[inline(always)]
fn jobs(work: &Work) -> impl Iterator<Item = Job> {
    let (block, paired) = (thread::block_idx_x(), u32::from(work.paired));
    (work.schedule).share(block >> paired, thread::grid_dim_x() >> paired)
}

/// A warp that multiplies.
struct Multiplier<'a, T, const M: usize, const N: usize, const K: usize, const STAGES: usize> {
    work: &'a Work,
    warp: u32,
    stages: Consumer<'a, Stage<T, M, N, K>, STAGES>,
    sums: Accumulator<N>,
}

impl<'a, T: Operand, const M: usize, const N: usize, const K: usize, const STAGES: usize>
    Multiplier<'a, T, M, N, K, STAGES>
{
    const WARPS: u32 = M as u32 / 16;
    /// Whether the sums need more than an even share of the registers.
    const WIDE: bool = N > 128;
    /// Whether a step takes the tensor cores so little time that each branch in it counts.
    const SMALL: bool = M * N < 128 * 128;
    const CAN_PAIR: bool = cluster(N) > 1;

    /// The rows of a job's tile, and the first of them that is this block's.
    #[inline(always)]
    fn rows(work: &Work) -> (u32, u32) {
        let paired = u32::from(Self::CAN_PAIR && work.paired);
        (
            (M as u32) << paired,
            (thread::block_idx_x() & paired) * M as u32,
        )
    }

    /// Gives each warp its role. Those that multiply go on to `then`.
    #[inline(always)]
    unsafe fn run(work: &'a Work, a: TensorMap<T>, b: TensorMap<T>, then: impl FnOnce(Self)) {
        let blocks = 1 + u32::from(Self::CAN_PAIR && work.paired);
        overlap::allow_next();
        // SAFETY: the promise to the kernel.
        unsafe {
            let ring = tensor::shared::<Ring<Stage<T, M, N, K>, STAGES>>();
            let warp = warpgroup::warp_index();
            if warp == Self::WARPS && warpgroup::elect() {
                a.prefetch();
                b.prefetch();
                ring.init(1, Self::WARPS * blocks);
            }
            if blocks > 1 {
                cluster::sync_rings()
            } else {
                thread::sync_threads()
            }

            if warp >= Self::WARPS {
                if Self::WIDE {
                    warpgroup::shrink_registers::<40>();
                }
                if warp == Self::WARPS && warpgroup::elect() {
                    Self::fetch(work, ring, a, b);
                }
                return;
            }
            if Self::WIDE {
                warpgroup::grow_registers::<232>();
            }
            then(Self {
                work,
                warp,
                stages: ring.consumer(blocks),
                sums: Accumulator::ZERO,
            })
        }
    }

    #[inline(always)]
    unsafe fn fetch(
        work: &Work,
        ring: &Ring<Stage<T, M, N, K>, STAGES>,
        a: TensorMap<T>,
        b: TensorMap<T>,
    ) {
        // SAFETY: this is the one producer, and the two blocks of a pair make the same steps.
        unsafe {
            let (mut stages, (rows, top)) = (ring.producer(), Self::rows(work));
            // Everything else follows from these loads, so nothing else needs to wait.
            overlap::wait_for_previous();
            for job in jobs(work) {
                let batch = job.batch;
                Self::with_layouts(
                    work,
                    #[inline(always)]
                    |[a_by_rows, b_by_columns]| {
                        for step in job.first_step..job.first_step + job.steps {
                            unroll_by::<1>();
                            let (stage, full) = stages.acquire();
                            full.arrive_expecting(size_of_val(stage));
                            let (row, column) = (job.row * rows + top, step * K as u32);
                            laid_out!(&stage.a, a_by_rows, T::OtherLeft, |tile| {
                                tile.load(a, Origin { batch, row, column }, full)
                            });
                            let (row, column) = (step * K as u32, job.column * N as u32);
                            let origin = Origin { batch, row, column };
                            laid_out!(&stage.b, b_by_columns, T::OtherRight, |tile| {
                                if const { Self::CAN_PAIR } && work.paired {
                                    tile.load_together(b, origin, full, 2)
                                } else {
                                    tile.load(b, origin, full)
                                }
                            });
                        }
                    },
                );
            }
            if Self::CAN_PAIR && work.paired {
                stages.finish();
            }
        }
    }

    /// Calls `body` with the work's `a_by_rows` and `b_by_columns`: for a small tile, as constants.
    #[inline(always)]
    fn with_layouts(work: &Work, mut body: impl FnMut([bool; 2])) {
        let layouts = [work.a_by_rows, work.b_by_columns];
        if const { !Self::SMALL } {
            return body(layouts);
        }
        match layouts {
            [false, false] => body([false, false]),
            [false, true] => body([false, true]),
            [true, false] => body([true, false]),
            [true, true] => body([true, true]),
        }
    }

    /// Forms this warp's sums for a job, and calls `meanwhile` during each step.
    #[inline(always)]
    unsafe fn multiply(&mut self, job: Job, mut meanwhile: impl FnMut()) {
        let (sums, band) = (&mut self.sums, self.warp / 4 % (Self::WARPS / 4));
        Self::with_layouts(
            self.work,
            #[inline(always)]
            // SAFETY: all four warps make the same steps, and release a stage after its round's wait.
            |[a_by_rows, b_by_columns]| unsafe {
                // With a path round the loop, `ptxas` would make each product wait for the last.
                core::hint::assert_unchecked(job.steps > 0);
                for step in 0..job.steps {
                    unroll_by::<1>();
                    let stage = self.stages.acquire();
                    laid_out!(&stage.a, a_by_rows, T::OtherLeft, |a| {
                        laid_out!(&stage.b, b_by_columns, T::OtherRight, |b| {
                            warpgroup::begin(sums);
                            warpgroup::multiply(sums, a.band::<64>(band), b, step > 0);
                            warpgroup::commit();
                        })
                    });
                    warpgroup::wait::<1>();
                    if step > 0 {
                        self.stages.release();
                    }
                    meanwhile();
                }
                warpgroup::finish(sums);
                self.stages.release();
            },
        );
    }

    /// Does every job, and stores its sums during the next, or for a small tile at once.
    #[inline(always)]
    unsafe fn post_all(mut self, c: TensorMapMut<T, 16>)
    where
        T: HalfFloat,
    {
        c.prefetch();
        let (alpha, (rows, top)) = (self.work.problem.alpha as f32, Self::rows(self.work));
        // SAFETY: the promise to the kernel; and these rows of each tile are this warp's.
        unsafe {
            let mut outbox = Outbox::new(
                c,
                &*Self::staging::<Staging<T>>(self.warp, size_of::<Staging<T>>()),
            );
            for job in jobs(self.work) {
                self.multiply(
                    job,
                    #[inline(always)]
                    || {
                        if !Self::SMALL {
                            outbox.send()
                        }
                    },
                );
                if alpha != 1.0 {
                    self.sums.update(|_, sum| alpha * sum);
                }
                let (row, column) = (job.row * rows + top + 16 * self.warp, job.column * N as u32);
                let batch = job.batch;
                outbox.post(&self.sums, Origin { batch, row, column });
                if Self::SMALL {
                    outbox.flush();
                }
            }
            outbox.finish();
        }
    }

    /// Does every job, and writes its sums from the threads.
    #[inline(always)]
    unsafe fn write_all(mut self, c: *mut T, partials: *mut f32) {
        let (rows, top) = Self::rows(self.work);
        let (problem, tile) = (&self.work.problem, [rows, N as u32]);
        let destination = Destination {
            problem,
            tile,
            c,
            partials,
        };
        let staging = Self::staging(self.warp, staging_bytes(N));
        for job in jobs(self.work) {
            // SAFETY: the promise to the kernel; and these rows of the tile are this warp's.
            unsafe {
                self.multiply(job, || ());
                destination.write(&self.sums, job, [top + 16 * self.warp, 0], staging);
            }
        }
    }

    /// A warp's shared memory, which follows the ring. All warps take as many `bytes`.
    #[inline(always)]
    fn staging<S>(warp: u32, bytes: usize) -> *mut S {
        let ring = cuda_std::shared::dynamic_shared_mem::<Ring<Stage<T, M, N, K>, STAGES>>();
        ring.wrapping_add(1)
            .wrapping_byte_add(warp as usize * bytes)
            .cast()
    }
}
