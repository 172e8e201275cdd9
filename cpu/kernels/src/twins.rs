//! The unsafe twins of the safe kernels in `gpu`: the same algorithms on raw pointers, with no
//! bounds checks, for one launch shape.

use cuda_std::atomic::{Atomic, Ordering::Relaxed};
use cuda_std::prelude::*;
use cuda_std::shared_array;

/// The twin of `vector_add`.
///
/// # Safety
///
/// `b` and `sum` are as long as `a`, and the launch is along x.
#[kernel]
pub unsafe fn vector_add_raw(a: &[f32], b: &[f32], sum: *mut f32) {
    let i = thread::index_1d() as usize;
    if i < a.len() {
        // SAFETY: the caller's promise.
        unsafe { *sum.add(i) = a.get_unchecked(i) + b.get_unchecked(i) };
    }
}

/// The twin of `stencil`.
///
/// # Safety
///
/// Both buffers have `rows * columns` elements, fewer than 2^32, and the launch is along x and y.
#[kernel]
pub unsafe fn stencil_raw(input: &[f32], output: *mut f32, rows: u32, columns: u32) {
    let (c, r) = thread::index_2d().into();
    if r >= rows || c >= columns {
        return;
    }
    let (i, step) = ((r * columns + c) as usize, columns as usize);
    // SAFETY: the caller's promise.
    unsafe {
        let at = |i: usize| *input.get_unchecked(i);
        *output.add(i) = if r > 0 && c > 0 && r + 1 < rows && c + 1 < columns {
            0.25 * (at(i - step) + at(i + step) + at(i - 1) + at(i + 1))
        } else {
            at(i)
        };
    }
}

/// The twin of `row_sums`.
///
/// # Safety
///
/// There is one block of 256 threads for each row of `input` and each element of `sums`.
#[kernel]
pub unsafe fn row_sums_raw(input: &[f32], sums: *mut f32, columns: u32) {
    const THREADS: usize = 256;
    let partial = shared_array![f32; THREADS];
    let (t, row) = (
        thread::thread_idx_x() as usize,
        thread::block_idx_x() as usize,
    );
    // SAFETY: the caller's promise, and a barrier stands between conflicting accesses.
    unsafe {
        let (mut own, mut column) = (0.0, t as u32);
        while column < columns {
            own += input.get_unchecked(row * columns as usize + column as usize);
            column += THREADS as u32;
        }
        *partial.add(t) = own;
        thread::sync_threads();

        let mut half = THREADS / 2;
        while half > 0 {
            if t < half {
                *partial.add(t) += *partial.add(t + half);
            }
            thread::sync_threads();
            half /= 2;
        }
        if t == 0 {
            *sums.add(row) = *partial;
        }
    }
}

/// The twin of `count_bytes`.
///
/// # Safety
///
/// `counts` has 256 elements, and the launch is along x, with 256 threads in a block.
#[kernel]
pub unsafe fn count_bytes_raw(bytes: &[u8], counts: *mut u32) {
    let (own, t) = (shared_array![u32; 256], thread::thread_idx_x() as usize);
    // SAFETY: the caller's promise, and a barrier stands between plain and atomic accesses.
    unsafe {
        *own.add(t) = 0;
        thread::sync_threads();
        let threads = (thread::grid_dim_x() * thread::block_dim_x()) as usize;
        core::hint::assert_unchecked(threads > 0);
        for i in (thread::index_1d() as usize..bytes.len()).step_by(threads) {
            let bin = own.add(*bytes.get_unchecked(i) as usize);
            Atomic::<u32>::from_ptr(bin).fetch_add(1, Relaxed);
        }
        thread::sync_threads();
        Atomic::<u32>::from_ptr(counts.add(t)).fetch_add(*own.add(t), Relaxed);
    }
}

/// The twin of `sgemm_shared_tiles`.
///
/// # Safety
///
/// A is `m` × `k`, B is `k` × `n` and C is `m` × `n`, each with fewer than 2^32 elements. The launch
/// is along x and y, in blocks of 32 × 32 threads.
#[kernel(fuse, max_threads = 1024)]
pub unsafe fn sgemm_shared_tiles_raw(a: &[f32], b: &[f32], c: *mut f32, m: u32, n: u32, k: u32) {
    const SIDE: usize = 32;
    let (a_tile, b_tile) = (
        shared_array![f32; SIDE * SIDE],
        shared_array![f32; SIDE * SIDE],
    );
    let (x, y) = (thread::thread_idx_x(), thread::thread_idx_y());
    let (column, row) = thread::index_2d().into();
    // SAFETY: the caller's promise, and a barrier stands between conflicting accesses.
    unsafe {
        let load = |from: &[f32], inside: bool, i: u32| match inside {
            true => *from.get_unchecked(i as usize),
            false => 0.0,
        };
        let (own, mut sum, mut start) = (y as usize * SIDE + x as usize, 0.0, 0);
        while start < k {
            *a_tile.add(own) = load(a, row < m && start + x < k, row * k + start + x);
            *b_tile.add(own) = load(b, start + y < k && column < n, (start + y) * n + column);
            thread::sync_threads();
            for i in 0..SIDE {
                sum += *a_tile.add(y as usize * SIDE + i) * *b_tile.add(i * SIDE + x as usize);
            }
            thread::sync_threads();
            start += SIDE as u32;
        }
        if row < m && column < n {
            *c.add((row * n + column) as usize) = sum;
        }
    }
}
