//! What the warps of a block do: one loads, and the others multiply and store.

use cuda_std::hint::unroll_by;
use cuda_std::prelude::*;
use cuda_std::tensor::{self, Accumulator, ColumnMajor, Consumer, Layout, Origin, Outbox};
use cuda_std::tensor::{Ring, RowMajor, TensorMap, TensorMapMut, Tile};
use cuda_std::tensor::{cluster, warpgroup};
use cuda_std::{HalfFloat, overlap};

use super::site::{MAX_CLUSTER, Site};
use super::sizes::{can_cluster, is_wide, outbox_tiles, staging_bytes};
use super::{Operand, Work};
use crate::matmul::epilogue::Destination;
use crate::matmul::schedule::Job;

#[repr(C)]
struct Stage<T, const M: usize, const N: usize, const K: usize> {
    a: Tile<T, M, K, RowMajor>,
    b: Tile<T, K, N, ColumnMajor>,
}

impl<T: Operand, const M: usize, const N: usize, const K: usize> Stage<T, M, N, K> {
    /// Starts the product of one band of A with B, which the stage holds in these layouts.
    #[inline(always)]
    unsafe fn round<A: Layout, B: Layout>(&self, sums: &mut Accumulator<N>, band: u32, add: bool) {
        let (a, b) = (self.a.with_layout::<A>(), self.b.with_layout::<B>());
        // SAFETY: the whole warpgroup is here, the band is its own, and the stage is full.
        unsafe {
            warpgroup::begin(sums);
            warpgroup::multiply(sums, a.band::<64>(band), b, add);
            warpgroup::commit();
        }
    }
}

/// This block's jobs.
#[inline(always)]
fn jobs(work: &Work) -> impl Iterator<Item = Job> {
    work.schedule.share(cluster::index(), cluster::count())
}

/// A warp that multiplies.
pub(super) struct Multiplier<
    'a,
    T,
    const M: usize,
    const N: usize,
    const K: usize,
    const STAGES: usize,
> {
    work: &'a Work,
    site: Site,
    warp: u32,
    stages: Consumer<'a, Stage<T, M, N, K>, STAGES>,
    sums: Accumulator<N>,
}

impl<'a, T: Operand, const M: usize, const N: usize, const K: usize, const STAGES: usize>
    Multiplier<'a, T, M, N, K, STAGES>
{
    const WARPS: u32 = M as u32 / 16;
    /// Whether a step takes the tensor cores so little time that each branch in it counts.
    const SMALL: bool = M * N < 128 * 128;
    /// The steps by which the first warpgroup ends ahead. Those that wait for it hold one more stage.
    const LEAD: u32 = {
        assert!(STAGES > 3);
        if M * N < 128 * 256 { 2 } else { 3 }
    };

    /// Gives each warp its role. Those that multiply go on to `then`.
    #[inline(always)]
    pub unsafe fn run(work: &'a Work, a: TensorMap<T>, b: TensorMap<T>, then: impl FnOnce(Self)) {
        let site = match const { can_cluster(M, N) } {
            true => work.sites[cluster::rank() as usize % MAX_CLUSTER],
            false => Site::new([M as u32, N as u32], [1, 1], 0),
        };
        let blocks = site.blocks;
        overlap::allow_next();
        // SAFETY: the promise to the kernel.
        unsafe {
            let ring = tensor::shared::<Ring<Stage<T, M, N, K>, STAGES>>();
            let warp = warpgroup::warp_index();
            if warp == 0 && warpgroup::elect() {
                ring.init(1, Self::WARPS * blocks);
            }
            if warp == Self::WARPS && warpgroup::elect() {
                a.prefetch();
                b.prefetch();
            }
            if blocks > 1 {
                cluster::sync_rings()
            } else {
                thread::sync_threads()
            }

            if warp >= Self::WARPS {
                match M {
                    _ if !is_wide(M, N) => {}
                    128 => warpgroup::shrink_registers::<40>(),
                    _ => warpgroup::shrink_registers::<32>(),
                }
                if warp == Self::WARPS && warpgroup::elect() {
                    Self::fetch(work, site, ring, a, b);
                }
                return;
            }
            match M {
                _ if !is_wide(M, N) => {}
                128 => warpgroup::grow_registers::<232>(),
                _ => warpgroup::grow_registers::<160>(),
            }
            then(Self {
                work,
                site,
                warp,
                stages: ring.consumer(blocks),
                sums: Accumulator::ZERO,
            })
        }
    }

    #[inline(always)]
    unsafe fn fetch(
        work: &Work,
        site: Site,
        ring: &Ring<Stage<T, M, N, K>, STAGES>,
        a: TensorMap<T>,
        b: TensorMap<T>,
    ) {
        // SAFETY: this is the one producer, and all blocks of a cluster make the same steps.
        unsafe {
            let (mut stages, [of_a, of_b]) = (ring.producer(), site.readers(work.streamed));
            // Everything else follows from these loads, so nothing else needs to wait.
            overlap::wait_for_previous();
            for job in jobs(work) {
                let corner = site.origin(job, 0);
                Self::with_layouts(
                    work,
                    #[inline(always)]
                    |[a_by_rows, b_by_columns]| {
                        for step in job.first_step..job.first_step + job.steps {
                            unroll_by::<1>();
                            let (stage, full) = stages.acquire();
                            full.arrive_expecting(size_of_val(stage));
                            let k = step * K as u32;
                            let origin = Origin {
                                column: k,
                                ..corner
                            };
                            laid_out!(&stage.a, a_by_rows, T::OtherLeft, |tile| {
                                tile.load_together(a, origin, full, of_a)
                            });
                            let origin = Origin { row: k, ..corner };
                            laid_out!(&stage.b, b_by_columns, T::OtherRight, |tile| {
                                tile.load_together(b, origin, full, of_b)
                            });
                        }
                    },
                );
            }
            if site.blocks > 1 {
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
    unsafe fn multiply(&mut self, job: Job, meanwhile: impl FnMut()) {
        let (a_by_rows, b_by_columns) = (self.work.a_by_rows, self.work.b_by_columns);
        // Unlike `with_layouts`, this compiles each product once, not four times.
        macro_rules! with_round {
            (|$round:ident| $body:expr) => {
                match (a_by_rows, b_by_columns) {
                    (true, true) => with_round!($round: RowMajor, ColumnMajor, $body),
                    (true, false) => with_round!($round: RowMajor, T::OtherRight, $body),
                    (false, true) => with_round!($round: T::OtherLeft, ColumnMajor, $body),
                    (false, false) => with_round!($round: T::OtherLeft, T::OtherRight, $body),
                }
            };
            ($round:ident: $a:ty, $b:ty, $body:expr) => {{
                let $round = Stage::<T, M, N, K>::round::<$a, $b>;
                $body
            }};
        }
        // SAFETY: the caller's promise, and the layouts are the work's.
        unsafe {
            if const { Self::SMALL } {
                with_round!(|round| self.steps(
                    job,
                    meanwhile,
                    #[inline(always)]
                    |stage, sums, band, add| round(stage, sums, band, add)
                ))
            } else {
                self.steps(
                    job,
                    meanwhile,
                    #[inline(always)]
                    |stage, sums, band, add| with_round!(|round| round(stage, sums, band, add)),
                )
            }
        }
    }

    /// [`multiply`](Self::multiply), given a [`Stage::round`] for the operands' layouts.
    #[inline(always)]
    unsafe fn steps(
        &mut self,
        job: Job,
        mut meanwhile: impl FnMut(),
        round: impl Fn(&Stage<T, M, N, K>, &mut Accumulator<N>, u32, bool),
    ) {
        let (sums, band) = (&mut self.sums, self.warp / 4 % (Self::WARPS / 4));
        // No next job hides the last one's stores. So the first warpgroup takes the last steps alone,
        // and stores while the others catch up.
        let staggered = M > 64 && job.is_last;
        let held_step = match staggered && band > 0 {
            true => job.steps.saturating_sub(Self::LEAD),
            false => u32::MAX,
        };
        // SAFETY: all four warps make the same steps, and release a stage after its round's wait.
        unsafe {
            // With a path round the loop, `ptxas` would make each product wait for the last.
            core::hint::assert_unchecked(job.steps > 0);
            for step in 0..job.steps {
                unroll_by::<1>();
                if const { M > 64 } && step == held_step {
                    warpgroup::follow(32 * Self::WARPS)
                }
                round(self.stages.acquire(), sums, band, step > 0);
                warpgroup::wait::<1>();
                if step > 0 {
                    self.stages.release();
                }
                meanwhile();
            }
            if staggered && band == 0 {
                warpgroup::lead(32 * Self::WARPS)
            }
            warpgroup::finish(sums);
            self.stages.release();
        }
    }

    /// Does every job, and stores its sums during the next, or for a small tile at once.
    #[inline(always)]
    pub unsafe fn post_all(mut self, map: TensorMapMut<T, 16>, c: *mut T, partials: *mut f32)
    where
        T: HalfFloat,
    {
        map.prefetch();
        let (alpha, destination) = (
            self.work.problem.alpha as f32,
            self.destination(c, partials),
        );
        // SAFETY: the promise to the kernel; and these rows of each tile are this warp's.
        unsafe {
            let tiles = outbox_tiles(N);
            let staging = Self::staging(self.warp, tiles * size_of::<Tile<T, 16, 64>>());
            let mut outbox = Outbox::new(map, core::slice::from_raw_parts(staging, tiles));
            for mut job in jobs(self.work) {
                // LLVM would find the job's place only after its last step, when nothing hides that.
                [job.row, job.column] =
                    [job.row, job.column].map(|at| hint::keep_here(at as usize) as u32);
                self.multiply(
                    job,
                    #[inline(always)]
                    || {
                        if !Self::SMALL {
                            outbox.send()
                        }
                    },
                );
                if let Some(slot) = job.slot {
                    destination.keep(&self.sums, job, slot, self.site.corner(self.warp));
                    continue;
                }
                if alpha != 1.0 {
                    self.sums.update(|_, sum| alpha * sum);
                }
                outbox.post(&self.sums, self.site.origin(job, self.warp));
                if Self::SMALL {
                    outbox.flush();
                }
            }
            outbox.finish();
        }
    }

    /// Does every job, and writes its sums from the threads.
    #[inline(always)]
    pub unsafe fn write_all(mut self, c: *mut T, partials: *mut f32) {
        let destination = self.destination(c, partials);
        let staging = Self::staging(self.warp, staging_bytes(N));
        for job in jobs(self.work) {
            // SAFETY: the promise to the kernel; and these rows of the tile are this warp's.
            unsafe {
                self.multiply(job, || ());
                destination.write(&self.sums, job, self.site.corner(self.warp), staging);
            }
        }
    }

    #[inline(always)]
    fn destination(&self, c: *mut T, partials: *mut f32) -> Destination<'a, T> {
        Destination {
            problem: &self.work.problem,
            tile: self.site.tile,
            c,
            partials,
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
