//! From a warp's accumulators to C, whatever its alignment and factors.

use cuda_std::GpuFloat;
use cuda_std::hint::{keep_here, opaque, unroll, unroll_by};
use cuda_std::tensor::Accumulator;
use cuda_std::warp::{lane_id, sync_warp};

use super::schedule::Job;
use super::{Element, Problem, partials};

/// 16-bit results are turned round in shared memory, so that a warp's stores are adjacent. This is how
/// many of `n` columns go at a time, in 8 rows.
const fn width(n: usize) -> usize {
    (n | 128).isolate_lowest_one()
}

/// With this padding, half a warp's pairs fall into different banks.
const fn pitch(n: usize) -> usize {
    8 + width(n)
}

/// The shared memory that one warp needs for `n` columns of sums, in `f32`s.
pub(super) const fn staging(n: usize) -> usize {
    8 * pitch(n)
}

/// Two words that one instruction moves.
#[repr(C, align(8))]
pub(super) struct Neighbours<T>(pub [T; 2]);

/// Where a kernel's sums go: to C, or from a job that is one of several slices to the [`partials`].
#[derive(Clone, Copy)]
pub(super) struct Destination<'a, T> {
    pub problem: &'a Problem,
    /// The rows and columns of a job's tile.
    pub tile: [u32; 2],
    pub c: *mut T,
    pub partials: *mut f32,
}

/// The part of C that a warp's sums cover.
struct Patch<T> {
    start: *mut T,
    /// How much of C lies from its corner on.
    rows: u32,
    columns: u32,
    alpha: f32,
    beta: f32,
}

impl<T: Element<Sum = f32>> Destination<'_, T> {
    /// The row and column in C of a `place` in the job's tile, unless it is outside.
    #[inline(always)]
    fn locate(self, job: Job, place: [u32; 2]) -> Option<[u32; 2]> {
        let (row, column) = (
            job.row * self.tile[0] + place[0],
            job.column * self.tile[1] + place[1],
        );
        (row < self.problem.m as u32 && column < self.problem.n as u32).then_some([row, column])
    }

    /// [`write`](Self::write), for a job that is a slice with this `slot`.
    #[inline(always)]
    pub unsafe fn keep<const N: usize>(
        self,
        sums: &Accumulator<N>,
        job: Job,
        slot: u32,
        place: [u32; 2],
    ) {
        if let Some([_, column]) = self.locate(job, place) {
            let columns = self.problem.n as u32 - column;
            // SAFETY: the caller's promise.
            unsafe { partials::keep(sums, self.partials, slot, self.tile, place, columns) }
        }
    }

    /// Writes sums whose first is at `place` in the job's tile.
    ///
    /// # Safety
    ///
    /// The whole warp calls it, and has those elements to itself. For a 16-bit C, each row's elements
    /// are adjacent, and the warp has the aligned `staging` to itself too.
    #[inline(always)]
    pub unsafe fn write<const N: usize>(
        self,
        sums: &Accumulator<N>,
        job: Job,
        place: [u32; 2],
        staging: *mut f32,
    ) {
        let Problem {
            m,
            n,
            c: strides,
            alpha,
            beta,
            ..
        } = *self.problem;
        let Some([row, column]) = self.locate(job, place) else {
            return;
        };
        let (rows, columns) = (m as u32 - row, n as u32 - column);
        // SAFETY: the caller's promise, and the corner is inside C.
        unsafe {
            if let Some(slot) = job.slot {
                return self.keep(sums, job, slot, place);
            }
            let start =
                self.c
                    .add(strides.offset(job.batch as usize, row as usize, column as usize));
            let patch = Patch {
                start,
                rows,
                columns,
                alpha: alpha as f32,
                beta: beta as f32,
            };
            let ends =
                (start.addr() / size_of::<T>()) | strides.row | columns.min(N as u32) as usize;
            let by_pairs = strides.column == 1 && ends.is_multiple_of(2) && patch.beta == 0.0;
            if const { size_of::<T>() == 2 } {
                patch.write_staged(sums, strides.row, staging, by_pairs);
            } else if by_pairs {
                patch.write_pairs(sums, strides.row);
            } else {
                patch.write_each(sums, [strides.row, strides.column]);
            }
        }
    }
}

impl<T: Element<Sum = f32>> Patch<T> {
    /// For `f32`s in rows of aligned pairs.
    #[inline(always)]
    unsafe fn write_pairs<const N: usize>(&self, sums: &Accumulator<N>, stride: usize) {
        for half in 0..2 {
            unroll();
            let (row, column) = Accumulator::<N>::position(2 * half);
            if row >= self.rows {
                continue;
            }
            for block in 0..N / 8 {
                unroll();
                let pair = [0, 1]
                    .map(|at| T::narrow(self.alpha * sums.values()[4 * block + 2 * half + at]));
                if 8 * (block as i32) < self.columns as i32 - column as i32 {
                    // SAFETY: both elements are in C, and aligned.
                    unsafe {
                        let place = self.start.add(row as usize * stride + column as usize);
                        place
                            .add(8 * block)
                            .cast::<Neighbours<T>>()
                            .write(Neighbours(pair));
                    }
                }
            }
        }
    }

    /// For `f32`s with any strides, 32 columns at a time.
    #[inline(always)]
    unsafe fn write_each<const N: usize>(&self, sums: &Accumulator<N>, [down, right]: [usize; 2]) {
        let (row, column) = Accumulator::<N>::position(0);
        let mut start = self
            .start
            .wrapping_add(row as usize * down + column as usize * right);
        let (rows, mut columns) = (
            self.rows as i32 - row as i32,
            self.columns as i32 - column as i32,
        );
        for piece in 0..self.columns.min(N as u32).div_ceil(32) as usize {
            unroll_by::<1>();
            let mut values = [0.0; 16];
            // Registers cannot be indexed, so each piece has its own instructions.
            for (known, sums) in sums.values().as_chunks::<16>().0.iter().enumerate() {
                unroll();
                if known == piece {
                    values = *sums;
                }
            }
            let place = |index: usize| {
                let (row, column) = (index / 2 % 2 * 8, index / 4 * 8 + index % 2);
                let inside = (row as i32) < rows && (column as i32) < columns;
                (start.wrapping_add(row * down + column * right), inside)
            };
            // SAFETY: the places that are inside C are this lane's.
            unsafe { self.update(values, place) };
            (start, columns) = (start.wrapping_add(32 * right), columns - 32);
        }
    }

    #[inline(always)]
    unsafe fn write_staged<const N: usize>(
        &self,
        sums: &Accumulator<N>,
        stride: usize,
        staging: *mut f32,
        by_pairs: bool,
    ) {
        const { assert!(N.is_multiple_of(32)) };
        let (width, lane) = (width(N), lane_id() as usize);
        let (runs, pieces) = (width / 32, 2 * N / width);
        let (down, right) = Accumulator::<N>::position(0);
        for piece in 0..pieces {
            unroll_by::<1>();
            let (row, column) = (piece % 2 * 8, piece / 2 * width);
            let (rows, columns) = (
                self.rows as i32 - row as i32,
                self.columns.min(N as u32) as i32 - column as i32,
            );
            if rows <= 0 || columns <= 0 {
                continue;
            }
            // SAFETY: the staged places are in the area, and those inside C are this lane's.
            unsafe {
                sync_warp(u32::MAX);
                let staged = staging.add(down as usize * pitch(N) + right as usize);
                // From comparisons `ptxas` would make a jump table, whose first use waits for memory.
                let bit = opaque(1 << piece);
                for known in 0..pieces {
                    unroll();
                    if bit >> known & 1 == 0 {
                        continue;
                    }
                    let blocks = &sums.values().as_chunks::<4>().0[known / 2 * width / 8..];
                    for block in 0..width / 8 {
                        unroll();
                        let pair = [0, 1].map(|at| blocks[block][known % 2 * 2 + at]);
                        staged
                            .add(8 * block)
                            .cast::<Neighbours<f32>>()
                            .write(Neighbours(pair));
                    }
                }
                sync_warp(u32::MAX);

                if by_pairs {
                    let start = self.start.add(row * stride + column);
                    self.unstage_pairs::<N>(staging, start, stride, [rows, columns]);
                    continue;
                }
                let (at_once, columns) = (8.min(16 / runs), columns - lane as i32);
                for first in (0..rows.min(8) as usize).step_by(at_once) {
                    unroll_by::<1>();
                    let start = self
                        .start
                        .wrapping_add((row + first) * stride + column + lane);
                    let mut values = [0.0; 16];
                    for index in 0..16.min(8 * runs) {
                        unroll();
                        values[index] = staging
                            .add((first + index / runs) * pitch(N) + index % runs * 32 + lane)
                            .read();
                    }
                    self.update(values, |index| {
                        let (row, column) = (index / runs, index % runs * 32);
                        let inside =
                            row < 8 && ((first + row) as i32) < rows && (column as i32) < columns;
                        (
                            start.wrapping_add(row * stride).wrapping_add(column),
                            inside,
                        )
                    });
                }
            }
        }
    }

    /// Stores a staged piece at `start`, from which C has so many rows and columns of aligned pairs.
    #[inline(always)]
    unsafe fn unstage_pairs<const N: usize>(
        &self,
        staging: *const f32,
        start: *mut T,
        stride: usize,
        [rows, columns]: [i32; 2],
    ) {
        let (width, lane) = (width(N), lane_id() as usize % 32);
        let (down, right) = (2 * lane / width, 2 * lane % width);
        let (rows, columns) = (rows - down as i32, columns - right as i32);
        let place = |index| (64 * index / width, 64 * index % width);
        // Left to itself, LLVM would move each load and its arithmetic into a branch with its store.
        let mut words = [0; 16];
        for index in 0..width / 8 {
            unroll();
            let (row, column) = place(index);
            let staged = staging.wrapping_add((down + row) * pitch(N) + right + column);
            // SAFETY: the pair is in the staging area.
            let Neighbours(pair) = unsafe { staged.cast::<Neighbours<f32>>().read() };
            let pair = T::narrow_pair(pair.map(|sum| self.alpha * sum));
            words[index] = keep_here(bytemuck::cast::<_, u32>(pair) as usize);
        }
        let mut line = start.wrapping_add(down * stride + right);
        for index in 0..width / 8 {
            unroll();
            let (row, column) = place(index);
            if (row as i32) < rows && (column as i32) < columns {
                // SAFETY: the pair is in C, and is this lane's.
                unsafe { line.add(column).cast::<u32>().write(words[index] as u32) };
            }
            let next = line.wrapping_add((place(index + 1).0 - row) * stride);
            line = line.with_addr(keep_here(next.addr()));
        }
    }

    /// Stores alpha·value + beta·C at each place that is inside C.
    #[inline(always)]
    unsafe fn update(&self, mut values: [f32; 16], place: impl Fn(usize) -> (*mut T, bool)) {
        values = values.map(|value| self.alpha * value);
        if self.beta != 0.0 {
            // With a constant here, LLVM would make each load wait for the one before.
            let mut old = [T::narrow(self.beta); 16];
            for (index, old) in old.iter_mut().enumerate() {
                unroll();
                let (place, inside) = place(index);
                if inside {
                    // SAFETY: the caller's promise.
                    *old = unsafe { place.read() };
                }
            }
            for (value, old) in values.iter_mut().zip(old) {
                unroll();
                *value = GpuFloat::mul_add(self.beta, old.widen(), *value);
            }
        }
        for index in 0..16 {
            unroll();
            let pair = T::narrow_pair(values.as_chunks().0[index / 2]);
            let ((place, inside), value) = (place(index), pair[index % 2]);
            if inside {
                // SAFETY: the caller's promise.
                unsafe { place.write(value) };
            }
        }
    }
}
