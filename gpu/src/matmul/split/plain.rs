//! A warp's sums by `f32` arithmetic, for the numbers that the split cannot take.

use cuda_std::GpuFloat;
use cuda_std::hint::{unroll, unroll_by};
use cuda_std::tensor::Accumulator;
use cuda_std::warp::{lane_id, sync_warp};

use super::DEPTH;
use crate::matmul::Problem;
use crate::matmul::schedule::Job;

/// The rows of B that the staging area holds at a time.
pub(super) const TERMS: usize = 4;

/// The job's 16 × `N` sums from `corner` on, with their terms added in order.
///
/// # Safety
///
/// The whole warp calls it, and has `staging` to itself. `a` and `b` are as `problem` describes.
#[inline(always)]
pub(super) unsafe fn sums<const N: usize>(
    problem: &Problem,
    [a, b]: [*const f32; 2],
    job: Job,
    corner: [u32; 2],
    staging: *mut f32,
) -> Accumulator<N> {
    let (batch, lane) = (job.batch as usize, lane_id() as usize);
    let start = job.first_step as usize * DEPTH;
    let end = problem.k.min(start + job.steps as usize * DEPTH);
    let top = (corner[0] + Accumulator::<N>::position(0).0) as usize;
    let mut sums = Accumulator::<N>::ZERO;
    for first in (start..end).step_by(TERMS) {
        unroll_by::<1>();
        let (mut left, mut right) = ([[0.0; 2]; TERMS], [[0.0; 4]; TERMS]);
        // SAFETY: only elements inside the matrices are read, and each lane stages its own columns.
        unsafe {
            for term in 0..TERMS {
                unroll();
                let k = first + term;
                for half in 0..2 {
                    unroll();
                    let row = top + 8 * half;
                    if k < end && row < problem.m {
                        left[term][half] = a.add(problem.a.offset(batch, row, k)).read();
                    }
                }
                for run in 0..N / 32 {
                    unroll();
                    let column = corner[1] as usize + 32 * run + lane;
                    if k < end && column < problem.n {
                        right[term][run] = b.add(problem.b.offset(batch, k, column)).read();
                    }
                }
            }
            sync_warp(u32::MAX);
            for run in 0..TERMS * N / 32 {
                unroll();
                staging
                    .add(32 * run + lane)
                    .write(right[run / (N / 32)][run % (N / 32)]);
            }
            sync_warp(u32::MAX);
        }
        for term in 0..TERMS {
            unroll();
            sums.update(|index, sum| {
                let column = Accumulator::<N>::position(index).1 as usize;
                // SAFETY: the whole row is staged.
                let right = unsafe { staging.add(term * N + column).read() };
                GpuFloat::mul_add(left[term][index / 2 % 2], right, sum)
            });
        }
    }
    sums
}
