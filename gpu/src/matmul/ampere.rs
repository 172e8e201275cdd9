//! The product of bf16 or f16 matrices by `mma.sync`, from sm_80.
//!
//! It reads operands of any alignment in place, so sm_90a uses it too, where packing would not pay.

use cuda_std::hint::{keep_here, opaque, unroll, unroll_by};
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

/// The steps whose tiles a block holds: one is multiplied while the others are being filled.
const STAGES: usize = 3;

/// The shared memory of such a block.
pub const fn shared_bytes(side: usize) -> usize {
    STAGES * 2 * side * DEPTH * 2
}

/// How many such blocks a multiprocessor has the registers for.
pub const fn residents(side: usize, even: bool) -> usize {
    match side {
        64 if even => 4,
        64 => 3,
        _ => 1,
    }
}

/// B is held as its transpose, so that both operands are `SIDE` × k.
type Stage<T, const SIDE: usize> = [Tile<T, SIDE, DEPTH>; 2];

/// The products, with a block for each job. `HALF` is half of `SIDE`.
///
/// # Safety
///
/// The launch has [`threads`] and [`shared_bytes`]. The slices and `c` are the matrices that `work`
/// describes, and `partials` has room for every slice. With `EVEN`, every line of A and B starts and
/// ends at a multiple of 4 bytes.
#[cfg_attr(
    not(target_feature = "compute_90a"),
    kernel(max_threads = threads(SIDE), min_blocks = residents(SIDE, EVEN), instances(
        ampere_bf16_64 = <bf16, 64, 32, true>,
        ampere_f16_64 = <f16, 64, 32, true>,
        ampere_bf16_64_odd = <bf16, 64, 32, false>,
        ampere_f16_64_odd = <f16, 64, 32, false>,
        ampere_bf16_128 = <bf16, 128, 64, false>,
        ampere_f16_128 = <f16, 128, 64, false>,
    ))
)]
#[cfg_attr(
    target_feature = "compute_90a",
    kernel(max_threads = threads(SIDE), min_blocks = residents(SIDE, EVEN), instances(
        ampere_bf16_64 = <bf16, 64, 32, true>,
        ampere_f16_64 = <f16, 64, 32, true>,
        ampere_bf16_64_odd = <bf16, 64, 32, false>,
        ampere_f16_64_odd = <f16, 64, 32, false>,
    ))
)]
pub unsafe fn ampere<
    T: Element<Sum = f32> + tensor::Element,
    const SIDE: usize,
    const HALF: usize,
    const EVEN: bool,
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
    let operands: [Operand<T, SIDE, EVEN>; 2] = [
        Operand::new(a, problem.a, work.a, job, top, problem.m),
        Operand::new(b, problem.b.transposed(), work.b, job, left, problem.n),
    ];
    let has_outputs = row < operands[0].rows && column < operands[1].rows;
    let mut sums = [Accumulator::<HALF>::ZERO; 2];
    // SAFETY: the caller's promise; and a barrier stands between filling a stage and reading it, and
    // between reading it and filling it again.
    unsafe {
        let stages = tensor::shared::<[Stage<T, SIDE>; STAGES]>();
        let mut next = 0;
        for step in 0..job.steps + STAGES as u32 - 1 {
            unroll_by::<1>();
            if step < job.steps {
                let depth = problem.k as u32 - (job.first_step + step) * DEPTH as u32;
                let [a, b] = stages.get_unchecked(next);
                let loads = [
                    operands[0].start(a, step, depth),
                    operands[1].start(b, step, depth),
                ];
                operands[0].finish(a, &loads[0]);
                operands[1].finish(b, &loads[1]);
            }
            // The stage to fill next is the oldest.
            next = if next == STAGES - 1 { 0 } else { next + 1 };
            if step >= STAGES as u32 - 1 && has_outputs {
                let [a, b] = stages.get_unchecked(next);
                let fragments = laid_out!(a, work.a.along_k, ColumnMajor, |a| fragments(a, row));
                laid_out!(b.transposed(), work.b.along_k, RowMajor, |b| {
                    for (k, a) in (0..).step_by(16).zip(&fragments) {
                        unroll();
                        warp::multiply(&mut sums, a, b, k, column);
                    }
                });
            }
            async_copy::commit();
            async_copy::wait::<{ STAGES as u32 - 2 }>();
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

/// An operand of one job.
struct Operand<'a, T, const SIDE: usize, const EVEN: bool> {
    slice: &'a [T],
    access: Access,
    /// Where the first step's tile starts.
    corner: usize,
    /// Between lines.
    stride: usize,
    /// How many rows the matrix has from the tile's first on.
    rows: u32,
}

impl<'a, T: tensor::Element, const SIDE: usize, const EVEN: bool> Operand<'a, T, SIDE, EVEN> {
    #[inline(always)]
    fn new(
        slice: &'a [T],
        strides: Strides,
        access: Access,
        job: Job,
        top: u32,
        rows: usize,
    ) -> Self {
        let first_term = job.first_step as usize * DEPTH;
        Self {
            slice,
            access,
            corner: strides.offset(job.batch as usize, top as usize, first_term),
            stride: access.line_stride(strides),
            rows: rows as u32 - top,
        }
    }

    /// A thread takes a run of `RUN` elements at one place in several lines of a tile. These are its
    /// first line, that place, and the lines from each of its runs to the next.
    ///
    /// Each four warps take 64 × 64 elements, and a warp takes every fourth line of those. So if the
    /// lines are even, all of a warp's are aligned alike.
    #[inline(always)]
    fn share<const RUN: usize>(&self) -> [u32; 3] {
        let (thread, per_line) = (thread::thread_idx_x(), 64 / RUN as u32);
        let (line, place) = (
            thread / 32 % 4 + thread % 32 / per_line * 4,
            thread % per_line * RUN as u32,
        );
        match self.access.along_k {
            true => [Self::panel() + line, place, 128 / per_line],
            false => [line, Self::panel() + place, 128 / per_line],
        }
    }

    /// The first of this warp's 64 rows.
    #[inline(always)]
    fn panel() -> u32 {
        thread::thread_idx_x() % threads(SIDE) as u32 / 128 * 64
    }

    /// The longest runs, up to 8, into which this warp's even lines of a step divide, aligned.
    ///
    /// Longer runs take fewer copies, and only those of 16 bytes pass the L1 cache by.
    #[inline(always)]
    fn grain(&self, depth: u32) -> u32 {
        let length = match self.access.along_k {
            true => depth,
            false => self.rows.saturating_sub(Self::panel()),
        };
        let line = thread::thread_idx_x() as usize / 32;
        let first = self.slice.as_ptr().addr() / 2 + self.corner + line * self.stride;
        (first as u32 | length.min(64) | 8).isolate_lowest_one()
    }

    /// Where this thread's runs of a step are, when `depth` terms of k are left.
    #[inline(always)]
    fn source<const RUN: usize>(&self, step: u32, depth: u32) -> Place {
        let [line, place, gap] = self.share::<RUN>();
        let (lines, length, advance) = match self.access.along_k {
            true => (self.rows, depth, DEPTH),
            false => (depth, self.rows, DEPTH * self.stride),
        };
        let own = line as usize * self.stride + place as usize;
        Place {
            first: self.corner + own + step as usize * advance,
            step: keep_here(gap as usize * self.stride),
            runs: (lines.saturating_sub(line) + gap - 1) >> gap.trailing_zeros(),
            count: length.saturating_sub(place).min(RUN as u32),
        }
    }

    /// Where a run goes. The swizzle moves runs alike that are whole eights of lines apart.
    #[inline(always)]
    fn target<const RUN: usize>(&self, tile: &Tile<T, SIDE, DEPTH>, run: u32) -> *mut T {
        let [line, place, gap] = self.share::<RUN>();
        let (line, eights) = (line + run * gap % 8, run * gap / 8);
        let first = match self.access.along_k {
            true => tile.pointer(line, place),
            false => tile.with_layout::<ColumnMajor>().pointer(place, line),
        };
        first.wrapping_byte_add(8 * eights as usize * Tile::<T, SIDE, DEPTH>::SWIZZLE)
    }

    /// Starts to fill a step's tile, when `depth` terms of k are left.
    #[inline(always)]
    unsafe fn start(&self, tile: &Tile<T, SIDE, DEPTH>, step: u32, depth: u32) -> Runs<'a, 4> {
        let mut place = self.source::<8>(step, depth);
        // SAFETY: only elements inside the matrix are counted, and the targets are this thread's.
        unsafe {
            if self.access.aligned || EVEN && self.grain(depth) == 8 {
                self.copy::<8>(tile, place);
            } else if EVEN && self.grain(depth) == 4 {
                self.copy::<4>(tile, self.source::<4>(step, depth));
            } else if EVEN {
                self.copy::<2>(tile, self.source::<2>(step, depth));
            }
            if self.is_copied() {
                place.runs = 0;
            }
            Runs::start(self.slice, place)
        }
    }

    /// Whether the runs go straight to the tile, and not through registers.
    #[inline(always)]
    fn is_copied(&self) -> bool {
        EVEN || self.access.aligned
    }

    #[inline(always)]
    unsafe fn copy<const RUN: usize>(&self, tile: &Tile<T, SIDE, DEPTH>, place: Place) {
        let mut at = self.slice.as_ptr().addr() + place.first * size_of::<T>();
        let runs = if place.count > 0 { place.runs } else { 0 };
        // Runs shorter than 8 are whole.
        let count = if RUN < 8 { RUN as u32 } else { place.count };
        for run in 0..32 / RUN as u32 {
            unroll();
            let (target, source) = (
                self.target::<RUN>(tile, run),
                self.slice.as_ptr().with_addr(at),
            );
            // The copy writes the zeros too. After a store, `ptxas` would put three idle loads before it.
            let count = if run < runs { count } else { 0 };
            // SAFETY: the caller's promise.
            unsafe { async_copy::start_partial::<T, RUN>(target, source, count) };
            at = opaque(at + place.step * size_of::<T>());
        }
    }

    /// Puts into the tile what could not be copied there directly.
    #[inline(always)]
    unsafe fn finish(&self, tile: &Tile<T, SIDE, DEPTH>, runs: &Runs<4>) {
        if !self.is_copied() {
            for run in 0..4 {
                unroll();
                let target = self.target::<8>(tile, run).cast();
                // SAFETY: the target is aligned, and this thread's.
                unsafe { Wide::store(target, runs.finish(run as usize)) };
            }
        }
    }
}
