//! One block's work: a tile of C, over a slice of k.

use bytemuck::Zeroable;
use cuda_std::prelude::*;
use cuda_std::shared_array;

use super::loader::{Lines, Loader, SLAB};
use super::shared::Row;
use super::{DEPTH, Slices};
use crate::matmul::output::{Output, for_each_place};
use crate::matmul::{Element, Problem, Sum};

/// Blocks sweep C in bands this many tiles high, so those that run together share their operands.
const BAND: u32 = 8;

/// The elements of C that a thread writes with one round of address arithmetic.
const BATCH: usize = 8;

/// A block of `Y` × `X` threads, each of which sums `R` rows and `C` columns of the block's tile.
pub struct Tiling<const Y: usize, const X: usize, const R: usize, const C: usize>;

/// A tile of A and one of B.
#[repr(C)]
struct Stage<S, const Y: usize, const X: usize, const R: usize, const C: usize> {
    a: [Row<S, Y, R>; DEPTH],
    b: [Row<S, X, C>; DEPTH],
}

/// Which part of the problem a block has.
struct Place {
    matrix: usize,
    slice: usize,
    /// The first row and column of its tile.
    top: usize,
    left: usize,
}

impl<const Y: usize, const X: usize, const R: usize, const C: usize> Tiling<Y, X, R, C> {
    /// The threads in a block.
    pub const THREADS: usize = Y * X;
    /// The height of a tile of C.
    pub const ROWS: usize = Y * R;
    /// Its width.
    pub const COLUMNS: usize = X * C;
    /// The rows that a block writes at a time.
    const STEP: usize = Self::THREADS / Self::COLUMNS;

    /// Forms this block's tile.
    ///
    /// # Safety
    ///
    /// See [the parent module](super). `RUN` is 1, or 4 on the terms of
    /// [`sgemm_wide`](super::sgemm_wide).
    #[inline(always)]
    pub(super) unsafe fn multiply<T: Element, const RUN: usize>(
        problem: Problem,
        slices: Slices,
        a: &[T],
        b: &[T],
        c: *mut T,
        partials: *mut T::Sum,
    ) {
        let Problem { m, n, k, batch, .. } = problem;
        let place = Self::place(m, n);
        if place.matrix >= batch {
            return;
        }
        let longest = slices.steps as usize * DEPTH;
        let first_k = place.slice * longest;
        let (mut a_strides, mut b_strides) = (problem.a, problem.b);
        let row_major = RUN > 1;
        if row_major {
            (a_strides.column, b_strides.column) = (1, 1);
        }
        let a = Lines {
            start: (a.as_ptr()).wrapping_add(a_strides.offset(place.matrix, 0, first_k)),
            count: m,
            stride: a_strides.row,
            k_stride: a_strides.column,
            along_k: row_major || a_strides.column < a_strides.row,
        };
        let b = Lines {
            start: (b.as_ptr()).wrapping_add(b_strides.offset(place.matrix, first_k, 0)),
            count: n,
            stride: b_strides.column,
            k_stride: b_strides.row,
            along_k: !row_major && b_strides.row < b_strides.column,
        };
        let stages = shared_array![Stage<T::Sum, Y, X, R, C>; 2];
        // SAFETY: these are the addresses of the first stage's fields.
        let (a_tile, b_tile) = unsafe { (&raw mut (*stages).a, &raw mut (*stages).b) };
        let a = Loader::<T, RUN, Y, R, X>::new(a, place.top, a_tile, Self::thread());
        let b = Loader::<T, RUN, X, C, Y>::new(b, place.left, b_tile, Self::thread());

        let output = Output::new(&problem, c);
        let partials = partials.wrapping_add((place.slice * batch + place.matrix) * m * n);
        // SAFETY: the slice lies inside k, and `write` visits each element of the tile that is
        // inside C once.
        unsafe {
            let sums = Self::sum(a, b, longest.min(k - first_k), stages);
            Self::write(
                Sum::from_f64(problem.alpha),
                sums,
                stages,
                &place,
                (m, n),
                |row, column, count, mut sums| match slices.count {
                    1 => output.write_down([place.matrix, row, column], Self::STEP, count, sums),
                    _ => {
                        let (first, jump) = (partials.add(row * n + column), Self::STEP * n);
                        for_each_place(first, jump, count, &mut sums, |at, sum| at.write(*sum));
                    }
                },
            );
        }
    }

    /// This thread's part of the product of `k` columns of `a` and `k` rows of `b`.
    ///
    /// # Safety
    ///
    /// The whole block calls it, with loaders that have `k` elements a line and point at the first
    /// of two `stages` in shared memory.
    #[inline(always)]
    unsafe fn sum<T: Element, const RUN: usize>(
        mut a: Loader<T, RUN, Y, R, X>,
        mut b: Loader<T, RUN, X, C, Y>,
        k: usize,
        stages: *mut Stage<T::Sum, Y, X, R, C>,
    ) -> [[T::Sum; C]; R] {
        let (y, x) = Self::position();
        let mut steps = k.div_ceil(DEPTH) as u32;
        let zeros = if k == 0 {
            DEPTH
        } else {
            k.wrapping_neg() % DEPTH
        };
        let mut sums = [[T::Sum::zeroed(); C]; R];

        // SAFETY: `steps` tiles are fetched, which cover k. A stage is filled only after the barrier
        // that follows its last read, and read only after the barrier that follows its filling.
        unsafe {
            a.start_first(zeros);
            b.start_first(zeros);
            // The last step reads a row ahead, from a stage that may get no tile.
            let (other, zero) = (stages.add(1), T::Sum::zeroed());
            if x == 0 {
                Row::runs(&raw mut (*other).a[0], y).write(0, [zero; R]);
            }
            if y == 0 {
                Row::runs(&raw mut (*other).b[0], x).write(0, [zero; C]);
            }
            a.finish_first();
            b.finish_first();
            thread::sync_threads();
            let mut a_runs = Row::runs(&raw mut (*stages).a[0], y);
            let mut b_runs = Row::runs(&raw mut (*stages).b[0], x);
            let mut next = (a_runs.read(0), b_runs.read(0));
            let mut to_other = size_of::<Stage<T::Sum, Y, X, R, C>>() as i32;
            // With this test at the loop's end instead, ptxas ignores register banks.
            while steps > 0 {
                hint::unroll_by::<1>();
                steps -= 1;
                a.advance(to_other as isize);
                b.advance(to_other as isize);
                // Each round reads row `k`, and multiplies the row before. The last row to be read
                // is the next tile's first.
                for k in 1..DEPTH + 1 {
                    hint::unroll();
                    let slab = (k - 1) / SLAB;
                    if k % SLAB == 1 && steps > 0 {
                        a.start(slab);
                        b.start(slab);
                    }
                    if k % SLAB == 0 {
                        a.finish(slab);
                        b.finish(slab);
                    }
                    if k == DEPTH {
                        thread::sync_threads();
                        a_runs.shift(to_other as isize);
                        b_runs.shift(to_other as isize);
                    }
                    let (column, row) = next;
                    next = (a_runs.read(k % DEPTH), b_runs.read(k % DEPTH));
                    // Each direction is the one for which ptxas assigns registers best.
                    add_outer_product(&mut sums, column, row, RUN > 1);
                }
                to_other = -to_other;
            }
        }
        sums
    }

    /// Hands the block's sums, times `alpha`, to `emit`: a row and a column in C, how many of the
    /// sums are inside C, and the sums for every [`STEP`](Self::STEP)th row from there.
    ///
    /// They pass through shared memory, so that a warp holds 32 neighbours in a row.
    ///
    /// # Safety
    ///
    /// The whole block calls it, and has no further use for its two `stages`.
    #[inline(always)]
    unsafe fn write<S: Sum>(
        alpha: S,
        sums: [[S; C]; R],
        stages: *mut Stage<S, Y, X, R, C>,
        place: &Place,
        (m, n): (usize, usize),
        emit: impl Fn(usize, usize, u32, [S; BATCH]),
    ) {
        const {
            let room = 2 * size_of::<Stage<S, Y, X, R, C>>();
            assert!(4 * Y * size_of::<Row<S, X, C>>() <= room);
            assert!((4 * Y).is_multiple_of(BATCH * Self::STEP));
        }
        let rows = stages.cast::<Row<S, X, C>>();
        let (y, x) = Self::position();
        let across = Self::thread() % Self::COLUMNS;
        let column = place.left + across;
        for run in 0..R / 4 {
            hint::unroll();
            thread::sync_threads();
            for i in 0..4 {
                hint::unroll();
                // A 16-byte store needs four adjacent registers. Storing products leaves the
                // assembler free to put each sum in the register bank that suits the main loop.
                let scaled = sums[4 * run + i].map(|sum| alpha * sum);
                // SAFETY: the row fits, and each thread writes its own part between two barriers.
                unsafe { Row::runs(rows, x).write(4 * y + i, scaled) };
            }
            thread::sync_threads();

            let top = place.top + run * 4 * Y;
            let mut down = (Self::thread() / Self::COLUMNS) as u32;
            let end = m.saturating_sub(top).min(4 * Y) as u32;
            while column < n && down < end {
                hint::unroll_by::<1>();
                let row = down as usize;
                // SAFETY: the elements were written above.
                let sums = core::array::from_fn(|i| unsafe {
                    rows.add(row + i * Self::STEP)
                        .cast::<S>()
                        .add(across)
                        .read()
                });
                emit(
                    top + row,
                    column,
                    (end - down).div_ceil(Self::STEP as u32),
                    sums,
                );
                down += (BATCH * Self::STEP) as u32;
            }
        }
    }

    #[inline(always)]
    fn place(m: usize, n: usize) -> Place {
        let down = m.div_ceil(Self::ROWS) as u32;
        let across = n.div_ceil(Self::COLUMNS) as u32;
        let block = thread::block_idx();
        let (slice, tile) = (block.x / (down * across), block.x % (down * across));
        let band = tile / across / BAND * BAND;
        let (height, within) = ((down - band).min(BAND), tile - band * across);
        let top = (band + within % height) as usize * Self::ROWS;
        let left = (within / height) as usize * Self::COLUMNS;
        Place {
            matrix: block.z as usize * thread::grid_dim_y() as usize + block.y as usize,
            slice: slice as usize,
            top,
            left,
        }
    }

    /// This thread's number. The remainder tells the optimiser how small it is.
    #[inline(always)]
    fn thread() -> usize {
        thread::thread_idx_x() as usize % Self::THREADS
    }

    /// This thread's `(y, x)`. Each four threads form a square, since shared memory serves a 16-byte
    /// load twice as fast if neighbours read the same address.
    #[inline(always)]
    fn position() -> (usize, usize) {
        let thread = Self::thread();
        (thread / (2 * X) * 2 + thread % 2, thread / 2 % X)
    }
}

/// `sums[i][j] += column[i] * row[j]`, in a zigzag. Each multiply-add then shares an operand with
/// the one before, which spares a read of the register file.
#[inline(always)]
fn add_outer_product<S: GpuFloat, const R: usize, const C: usize>(
    sums: &mut [[S; C]; R],
    column: [S; R],
    row: [S; C],
    starts_upwards: bool,
) {
    for at in 0..R * C {
        hint::unroll();
        let (j, down) = (at / R, at % R);
        let upwards = (j % 2 == 0) == starts_upwards;
        let i = if upwards { R - 1 - down } else { down };
        sums[i][j] = column[i].mul_add(row[j], sums[i][j]);
    }
}
