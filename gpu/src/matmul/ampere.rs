//! The product of bf16 or f16 matrices by `mma.sync`, from sm_80.
//!
//! It reads operands of any alignment in place, so sm_90a uses it too, where packing would not pay.

use cuda_std::hint::{keep_here, unroll, unroll_by};
use cuda_std::prelude::*;
use cuda_std::tensor::{self, Accumulator, ColumnMajor, Fragment, Layout, RowMajor, Tile, warp};
use cuda_std::{GridConstant, Wide, async_copy, bf16};

use super::epilogue::{self, Destination};
use super::schedule::Job;
use super::unaligned::{Place, Runs};
use super::{Access, Element, InPlace, Strides};

/// The terms in one step.
pub const DEPTH: usize = 64;

/// The threads in a block whose tiles have this side. Each warp has 32 rows and half the columns.
pub const fn threads(side: usize) -> usize {
    2 * side
}

/// The shared memory of such a block: two stages, one being filled while the other is multiplied.
pub const fn shared_bytes(side: usize) -> usize {
    2 * 2 * side * DEPTH * 2
}

/// B is held as its transpose, so that both operands are `SIDE` × k.
type Stage<T, const SIDE: usize> = [Tile<T, SIDE, DEPTH>; 2];

/// The products, with a block for each job. `HALF` is half of `SIDE`.
///
/// # Safety
///
/// The launch has [`threads`] and [`shared_bytes`]. The slices and `c` are the matrices that `work`
/// describes, and `partials` has room for every slice.
#[cfg_attr(
    not(target_feature = "compute_90a"),
    kernel(max_threads = threads(SIDE), min_blocks = 192 / SIDE, instances(
        ampere_bf16_64 = <bf16, 64, 32>,
        ampere_f16_64 = <f16, 64, 32>,
        ampere_bf16_128 = <bf16, 128, 64>,
        ampere_f16_128 = <f16, 128, 64>,
    ))
)]
#[cfg_attr(
    target_feature = "compute_90a",
    kernel(max_threads = threads(SIDE), min_blocks = 192 / SIDE, instances(
        ampere_bf16_64 = <bf16, 64, 32>,
        ampere_f16_64 = <f16, 64, 32>,
    ))
)]
pub unsafe fn ampere<
    T: Element<Sum = f32> + tensor::Element,
    const SIDE: usize,
    const HALF: usize,
>(
    work: GridConstant<InPlace>,
    a: &[T],
    b: &[T],
    c: *mut T,
    partials: *mut f32,
) {
    cuda_std::overlap::allow_next();
    let (problem, schedule) = (&work.problem, &work.schedule);
    let (job, warp) = (
        schedule.job(thread::block_idx_x()),
        thread::thread_idx_x() / 32,
    );
    let (row, column) = (warp / 2 * 32, warp % 2 * HALF as u32);
    let (top, left) = (job.row * SIDE as u32, job.column * SIDE as u32);
    let operands: [Operand<T, SIDE>; 2] = [
        Operand::new(a, problem.a, work.a, job, top, problem.m),
        Operand::new(b, problem.b.transposed(), work.b, job, left, problem.n),
    ];
    let mut sums = [Accumulator::<HALF>::ZERO; 2];
    // SAFETY: the caller's promise; and a barrier stands between filling a stage and reading it, and
    // between reading it and filling it again.
    unsafe {
        let stages = tensor::shared::<[Stage<T, SIDE>; 2]>();
        for step in 0..job.steps + 1 {
            unroll_by::<1>();
            if step < job.steps {
                let depth = problem.k as u32 - (job.first_step + step) * DEPTH as u32;
                let [a, b] = &stages[step as usize % 2];
                let loads = [
                    operands[0].start(a, step, depth),
                    operands[1].start(b, step, depth),
                ];
                operands[0].finish(a, &loads[0]);
                operands[1].finish(b, &loads[1]);
            }
            if step > 0 {
                let [a, b] = &stages[(step as usize + 1) % 2];
                let fragments = laid_out!(a, work.a.along_k, ColumnMajor, |a| fragments(a, row));
                laid_out!(b.transposed(), work.b.along_k, RowMajor, |b| {
                    for (k, a) in (0..).step_by(16).zip(&fragments) {
                        unroll();
                        warp::multiply(&mut sums, a, b, k, column);
                    }
                });
            }
            async_copy::commit();
            async_copy::wait::<0>();
            thread::sync_threads();
        }
        let staging = stages[0][0].pointer(0, 0).cast::<f32>();
        let staging = staging.add(warp as usize * epilogue::staging(HALF));
        let destination = Destination {
            problem,
            tile: [SIDE as u32; 2],
            c,
            partials,
        };
        for band in 0..2 {
            unroll_by::<1>();
            destination.write(&sums[0], job, [row + 16 * band, column], staging);
            sums[0] = sums[1];
        }
    }
}

/// A warp's 32 rows of A, for each 16 of k.
#[inline(always)]
unsafe fn fragments<T: tensor::Element, L: Layout, const SIDE: usize>(
    a: &Tile<T, SIDE, DEPTH, L>,
    row: u32,
) -> [[Fragment<T>; 2]; DEPTH / 16] {
    let mut fragments = [[Fragment::from_words([0; 4]); 2]; DEPTH / 16];
    for index in 0..DEPTH / 8 {
        unroll();
        let (k, down) = (index as u32 / 2 * 16, index as u32 % 2 * 16);
        // SAFETY: the whole warp is here, and the stage is full.
        fragments[index / 2][index % 2] = unsafe { Fragment::load(a, row + down, k) };
    }
    fragments
}

/// One thread's share of an operand's tiles: eight elements at the same place in each of four lines.
struct Operand<'a, T, const SIDE: usize> {
    slice: &'a [T],
    access: Access,
    /// The thread's first line and its place, and the lines from each of its runs to the next.
    line: u32,
    place: u32,
    gap: u32,
    /// Where its first run of the first step starts.
    first: usize,
    /// Between lines.
    stride: usize,
    /// How many rows the matrix has from the tile's first on.
    rows: u32,
}

impl<'a, T: tensor::Element, const SIDE: usize> Operand<'a, T, SIDE> {
    #[inline(always)]
    fn new(
        slice: &'a [T],
        strides: Strides,
        access: Access,
        job: Job,
        top: u32,
        rows: usize,
    ) -> Self {
        let (per_line, stride) = match access.along_k {
            true => ((DEPTH / 8).ilog2(), strides.row),
            false => ((SIDE / 8).ilog2(), strides.column),
        };
        let thread = thread::thread_idx_x();
        let (line, place) = (thread >> per_line, thread % (1 << per_line) * 8);
        let corner = strides.offset(
            job.batch as usize,
            top as usize,
            job.first_step as usize * DEPTH,
        );
        Self {
            slice,
            access,
            line,
            place,
            gap: threads(SIDE) as u32 >> per_line,
            first: corner + line as usize * stride + place as usize,
            stride,
            rows: rows as u32 - top,
        }
    }

    /// Where a run goes. Runs are whole eights of lines apart, so the swizzle moves all alike.
    #[inline(always)]
    fn target(&self, tile: &Tile<T, SIDE, DEPTH>, run: u32) -> *mut T {
        let first = match self.access.along_k {
            true => tile.pointer(self.line, self.place),
            false => tile
                .with_layout::<ColumnMajor>()
                .pointer(self.place, self.line),
        };
        first.wrapping_byte_add((run * self.gap) as usize * Tile::<T, SIDE, DEPTH>::SWIZZLE)
    }

    /// Starts to fill a step's tile, when `depth` terms of k are left.
    #[inline(always)]
    unsafe fn start(&self, tile: &Tile<T, SIDE, DEPTH>, step: u32, depth: u32) -> Runs<'a, 4> {
        let (lines, length, advance) = match self.access.along_k {
            true => (self.rows, depth, DEPTH),
            false => (depth, self.rows, DEPTH * self.stride),
        };
        let mut place = Place {
            first: self.first + step as usize * advance,
            step: keep_here(self.gap as usize * self.stride),
            runs: (lines.saturating_sub(self.line) + self.gap - 1) >> self.gap.trailing_zeros(),
            count: length.saturating_sub(self.place).min(8),
        };
        // SAFETY: only elements inside the matrix are counted, and the targets are this thread's.
        unsafe {
            if self.access.aligned {
                for run in 0..4 {
                    unroll();
                    let source = self
                        .slice
                        .as_ptr()
                        .wrapping_add(place.first + run as usize * place.step);
                    let count = if run < place.runs { place.count } else { 0 };
                    async_copy::start_partial::<T, 8>(self.target(tile, run), source, count);
                }
                place.runs = 0;
            }
            Runs::start(self.slice, place)
        }
    }

    /// Puts into the tile what could not be copied there directly.
    #[inline(always)]
    unsafe fn finish(&self, tile: &Tile<T, SIDE, DEPTH>, runs: &Runs<4>) {
        if !self.access.aligned {
            for run in 0..4 {
                unroll();
                // SAFETY: the target is aligned, and this thread's.
                unsafe { Wide::store(self.target(tile, run).cast(), runs.finish(run as usize)) };
            }
        }
    }
}
