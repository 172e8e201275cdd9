//! Products so small that waiting for their bytes is all the work.

use cuda_std::collective::warp;
use cuda_std::hint::{unroll, unroll_by};
use cuda_std::prelude::*;
use cuda_std::{Wide, async_copy, bf16};

use super::output::Output;
use super::{Element, Problem, Sum};
use crate::{add, divide};

/// The rows of C that one thread works on.
pub const ROWS: usize = 4;

/// The threads in a block of [`tiny`].
pub const THREADS: usize = 128;

/// The terms whose loads a thread of [`tiny`] has in flight together.
pub const TERMS: u32 = 8;

/// Any products, with `team` adjacent lanes for each column of each [`ROWS`] rows of C. They take its
/// terms in turn.
///
/// Neighbouring teams read the same elements of A, which the L1 cache serves, and no team waits for
/// another.
///
/// # Safety
///
/// The slices and `c` are the matrices that `problem` describes. k and the threads are below 2^31.
#[kernel(max_threads = THREADS, min_blocks = 4, instances(
    tiny_f32 = <f32>, tiny_f64 = <f64>, tiny_f16 = <f16>, tiny_bf16 = <bf16>,
))]
pub unsafe fn tiny<T: Element>(problem: Problem, team: u32, a: &[T], b: &[T], c: *mut T) {
    let member = thread::index_1d() & (team - 1);
    let (rest, column) = divide(thread::index_1d() >> team.ilog2(), problem.n as u32);
    let (matrix, band) = divide(rest, problem.m.div_ceil(ROWS) as u32);
    let (matrix, top, column) = (matrix as usize, band as usize * ROWS, column as usize);
    if matrix >= problem.batch {
        return;
    }
    // Rows beyond the last repeat it, and are not stored.
    let row = |index: usize| {
        problem
            .a
            .offset(matrix, (top + index).min(problem.m - 1), 0)
    };
    let rows: [_; ROWS] = core::array::from_fn(|index| a.as_ptr().wrapping_add(row(index)));
    let right = b.as_ptr().wrapping_add(problem.b.offset(matrix, 0, column));
    let (mut sums, mut first) = ([T::Sum::from_f64(0.0); ROWS], member);
    while first < problem.k as u32 {
        unroll_by::<1>();
        let mut terms = [([T::zeroed(); ROWS], T::zeroed()); TERMS as usize];
        for (index, term) in (0..).zip(&mut terms) {
            unroll();
            let k = (first + index * team).min(problem.k as u32 - 1) as usize;
            // SAFETY: the caller's promise.
            *term = unsafe {
                (
                    rows.map(|row| row.add(k * problem.a.column).read()),
                    right.add(k * problem.b.row).read(),
                )
            };
        }
        for (index, (left, right)) in (0..).zip(terms) {
            unroll();
            let added =
                core::array::from_fn(|row| left[row].widen().mul_add(right.widen(), sums[row]));
            sums = if first + index * team < problem.k as u32 {
                added
            } else {
                sums
            };
        }
        first += TERMS * team;
    }
    let sums = warp::reduce_segments(team, sums, add);
    for (row, sum) in (top..).zip(sums) {
        unroll();
        if member == 0 && row < problem.m {
            let sum = T::Sum::from_f64(problem.alpha) * sum;
            // SAFETY: the element is in C, and is this thread's.
            unsafe { Output::new(&problem, c).write(matrix, row, column, sum) };
        }
    }
}

/// The `f32`s of shared memory that [`tiny_dense`] needs for each product. The padding sets
/// neighbouring products half the banks apart.
pub const fn room([m, n, k]: [usize; 3]) -> usize {
    ((m + n) * k).next_multiple_of(32) + 16
}

/// `f32` products whose A and B are each dense, with a thread for each 4 × 4 elements of C.
///
/// # Safety
///
/// As for [`tiny`]. All are stored by aligned rows, and their sides are multiples of four. A block has
/// the threads and the [`room`] for `per_block` products.
#[kernel(max_threads = 256)]
pub unsafe fn tiny_dense(problem: Problem, per_block: u32, a: &[f32], b: &[f32], c: *mut f32) {
    let [m, n, k] = [problem.m, problem.n, problem.k].map(|side| side as u32);
    let team = m / 4 * (n / 4);
    let (product, member) = divide(thread::thread_idx_x(), team);
    let (row, quad) = divide(member, n / 4);
    let matrix = thread::block_idx_x() as usize * per_block as usize + product as usize;
    let (alpha, beta) = (problem.alpha as f32, problem.beta as f32);
    let mut sums = [[0.0f32; 4]; 4];

    // SAFETY: the caller's promise; and each team has its own room, and each thread its own elements.
    unsafe {
        let room = room([m, n, k].map(|side| side as usize)) as u32;
        let left = cuda_std::shared::dynamic_shared_mem::<f32>().add((product * room) as usize);
        let right = left.add((m * k) as usize);
        if matrix < problem.batch {
            let copies = [
                (left, a.as_ptr().add(matrix * problem.a.batch), m * k),
                (right, b.as_ptr().add(matrix * problem.b.batch), k * n),
            ];
            for (target, source, len) in copies {
                unroll();
                let mut at = 4 * member;
                while at < len {
                    async_copy::start::<f32, 4>(target.add(at as usize), source.add(at as usize));
                    at += 4 * team;
                }
            }
        }
        async_copy::commit();
        async_copy::wait::<0>();
        thread::sync_threads();
        if matrix >= problem.batch {
            return;
        }

        // A thread's rows are spread out, so that neighbouring threads have neighbouring rows.
        let rows: [_; 4] = core::array::from_fn(|index| row + index as u32 * (m / 4));
        for first in (0..k).step_by(4) {
            unroll_by::<1>();
            let a = rows.map(|row| Wide::<f32, 4>::load(left.add((row * k + first) as usize)));
            for term in 0..4 {
                unroll();
                let b = Wide::<f32, 4>::load(
                    right.add(((first + term as u32) * n + 4 * quad) as usize),
                );
                for (sums, a) in sums.iter_mut().zip(a) {
                    unroll();
                    *sums = core::array::from_fn(|column| a[term].mul_add(b[column], sums[column]));
                }
            }
        }
        for (row, sums) in rows.into_iter().zip(sums) {
            unroll();
            let c =
                c.add(matrix * problem.c.batch + row as usize * problem.c.row + 4 * quad as usize);
            let mut values = sums.map(|sum| alpha * sum);
            if beta != 0.0 {
                let old = Wide::<f32, 4>::load(c);
                values = core::array::from_fn(|at| beta.mul_add(old[at], values[at]));
            }
            Wide::store(c, values);
        }
    }
}
