//! Copies tiles of A and B to shared memory, 16 aligned bytes at a time.
//!
//! A line that starts up to three numbers past such a boundary is copied from the boundary, and so
//! lies that far to the right in its tile: its [`shift`](Operand::shift).

use cuda_std::hint::{keep_here, unroll, unroll_by};
use cuda_std::tensor::{ColumnMajor, Layout, RowMajor, warpgroup};
use cuda_std::{async_copy, thread};

use super::{DEPTH, ROWS, Shared, a_pitch, b_pitch, jobs};
use crate::matmul::schedule::Job;
use crate::matmul::{Access, InPlace, Strides};

/// A, or the transpose of B: matrices of some rows and k columns.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub start: *const f32,
    pub strides: Strides,
    pub access: Access,
}

impl Operand {
    #[inline(always)]
    fn line_stride(self) -> usize {
        self.access.line_stride(self.strides)
    }

    /// How far a line of a job's tiles is shifted. Every fourth line is shifted alike.
    #[inline(always)]
    pub fn shift(self, job: Job, line: u32) -> u32 {
        let matrix = job.batch.wrapping_mul(self.strides.batch as u32);
        let line = line.wrapping_mul(self.line_stride() as u32);
        (self.start.addr() as u32 / 4)
            .wrapping_add(matrix)
            .wrapping_add(line)
            % 4
    }
}

/// # Safety
///
/// The whole warpgroup calls it, on the kernel's terms.
#[inline(always)]
pub(super) unsafe fn run<const N: usize, const A: usize, const B: usize>(
    work: &InPlace,
    shared: &Shared<N, A, B>,
    [a, b]: [Operand; 2],
) {
    let (m, n, k) = (
        work.problem.m as u32,
        work.problem.n as u32,
        work.problem.k as u32,
    );
    // SAFETY: every thread arrives once at each stage, after its copies into it.
    unsafe {
        let (mut a_stages, mut b_stages) = (shared.a.producer(), shared.b.producer());
        for job in jobs(work) {
            let mut a = Reader::<ROWS>::new(a, job, job.row, m);
            let mut b = Reader::<N>::new(b, job, job.column, n);
            for step in job.first_step..job.first_step + job.steps {
                unroll_by::<1>();
                let depth = k - step * DEPTH as u32;
                let (tile, full) = b_stages.acquire();
                b.copy(tile.start(), [true, false].map(b_pitch::<N>), depth);
                full.arrive_after_copies();
                let (tile, full) = a_stages.acquire();
                a.copy(tile.start(), [true, false].map(a_pitch), depth);
                full.arrive_after_copies();
            }
        }
    }
    async_copy::commit();
    async_copy::wait::<0>();
}

/// One thread's share of an operand's tiles, `SIDE` × [`DEPTH`] each. Eight threads copy 32 numbers
/// of a line, so a thread has every sixteenth line.
struct Reader<const SIDE: usize> {
    operand: Operand,
    /// Of the thread's first copy.
    source: *const f32,
    shift: u32,
    /// How many rows the matrix has from the tile's first on.
    rows: u32,
}

/// The line and the place of this thread's first copy.
#[inline(always)]
fn first_copy() -> (u32, u32) {
    let thread = thread::thread_idx_x() % warpgroup::THREADS;
    (thread / 8, thread % 8 * 4)
}

impl<const SIDE: usize> Reader<SIDE> {
    /// For the `tile`th `SIDE` of the operand's `rows`.
    #[inline(always)]
    fn new(operand: Operand, job: Job, tile: u32, rows: u32) -> Self {
        let ((line, place), row) = (first_copy(), tile * SIDE as u32);
        let corner = (operand.strides).offset(
            job.batch as usize,
            row as usize,
            job.first_step as usize * DEPTH,
        );
        let (first, shift) = (
            corner + line as usize * operand.line_stride(),
            operand.shift(job, line),
        );
        Self {
            operand,
            source: operand
                .start
                .wrapping_add(first + place as usize)
                .wrapping_sub(shift as usize),
            shift,
            rows: rows - row,
        }
    }

    /// Starts the next tile's copies. `depth` terms of k are left, and beyond the matrix are zeros.
    #[inline(always)]
    unsafe fn copy(&mut self, tile: *mut f32, pitches: [usize; 2], depth: u32) {
        // SAFETY: the caller holds the tile.
        unsafe {
            match self.operand.access.along_k {
                true => self.copy_lines::<RowMajor>(tile, pitches[0], depth),
                false => self.copy_lines::<ColumnMajor>(tile, pitches[1], depth),
            }
        }
    }

    #[inline(always)]
    unsafe fn copy_lines<L: Layout>(&mut self, tile: *mut f32, pitch: usize, depth: u32) {
        let ((tile_lines, tile_length), (lines, length)) =
            (L::orient(SIDE, DEPTH), L::orient(self.rows, depth));
        let ((line, place), stride) = (first_copy(), keep_here(self.operand.line_stride()));
        let target = tile.wrapping_add(line as usize * pitch + place as usize);
        let places = |group: usize, along: usize| {
            let source = self.source.wrapping_add(16 * group * stride);
            (
                target.wrapping_add(16 * group * pitch + along),
                source.wrapping_add(along),
            )
        };
        // The last of eight threads also copies what the shift pushes over the tile's edge.
        let (aligned, edge) = (self.operand.access.aligned, tile_length - 28);
        let spills = place == 28 && self.shift > 0;
        let (groups, runs) = (tile_lines / 16, tile_length / 32);

        // SAFETY: each source is aligned, and only chunks that hold numbers of the matrix are read,
        // up to the end of their line.
        unsafe {
            if lines >= tile_lines as u32
                && length >= tile_length as u32 + if aligned { 0 } else { 4 }
            {
                for index in 0..groups * runs {
                    unroll();
                    let (target, source) = places(index / runs, index % runs * 32);
                    async_copy::start::<f32, 4>(target, source);
                }
                if spills {
                    for group in 0..groups {
                        unroll();
                        let (target, source) = places(group, edge);
                        async_copy::start::<f32, 4>(target, source);
                    }
                }
            } else {
                // The line may end inside a chunk. compute-sanitizer takes a partial copy for a whole
                // one, so there each number is copied on its own.
                let left = (length + self.shift).saturating_sub(place) as usize;
                let (cut, has) = (left / 4 * 4, |group: usize| {
                    line + 16 * (group as u32) < lines
                });
                let is_own = cut.is_multiple_of(32) && cut < tile_length || spills && cut == edge;
                let is_cut = is_own && cut < left;
                let copy = |group: usize, along: usize| {
                    if !(is_cut && along == cut) {
                        let count = if has(group) && along < cut { 4 } else { 0 };
                        let (target, source) = places(group, along);
                        async_copy::start_partial::<f32, 4>(target, source, count);
                    }
                };
                for index in 0..groups * runs {
                    unroll();
                    copy(index / runs, index % runs * 32);
                }
                if spills {
                    for group in 0..groups {
                        unroll();
                        copy(group, edge);
                    }
                }
                for group in 0..if is_cut { groups } else { 0 } {
                    unroll_by::<1>();
                    let (target, source) = places(group, cut);
                    for at in 0..4 {
                        unroll();
                        let count = u32::from(has(group) && cut + at < left);
                        async_copy::start_partial::<f32, 1>(
                            target.add(at),
                            source.wrapping_add(at),
                            count,
                        );
                    }
                }
            }
        }
        self.source = self
            .source
            .wrapping_add(if L::ROW_MAJOR { DEPTH } else { DEPTH * stride });
    }
}
