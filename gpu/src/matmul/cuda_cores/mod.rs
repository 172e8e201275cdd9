//! The product on CUDA cores alone, for every architecture, element type and layout.
//!
//! A block forms one tile of C over one slice of k. With one slice it writes C. With more, it writes
//! partial sums, which [`add_slices`] then adds in a fixed order, so results are repeatable.
//! [`ladder::tuned`](crate::ladder::tuned) explains what makes it fast.
//!
//! # Safety
//!
//! All kernels here ask the same of their caller:
//! - m, n and the batch are not 0, every element that the problem describes is inside its buffer,
//!   and no two of C's share a place.
//! - [`Slices`] cover k as that type describes. If there are several, `partials` has room for an
//!   m × n matrix for each slice of each product.
//! - A block has the tiling's `THREADS` along x. The grid has one block for each tile and slice
//!   along x, and at least one for each product along y and z together.

mod loader;
mod shared;
mod tiling;

use bytemuck::Zeroable;
use cuda_std::bf16;
use cuda_std::prelude::*;

pub use self::tiling::Tiling;
use super::output::Output;
use super::{Element, Problem};

/// The values of k that a block holds in shared memory at a time.
pub const DEPTH: usize = 16;

/// Tiles of 128 × 128, which load least for each multiplication.
pub type Large = Tiling<16, 16, 8, 8>;
/// Tiles of 64 × 64, which spread a small product over more multiprocessors.
pub type Small = Tiling<16, 8, 4, 8>;
/// Tiles of 16 × 128, for a C with few rows.
pub type Thin = Tiling<4, 32, 4, 4>;

/// The elements of C that a thread of [`add_slices`] works on at once, to keep memory busy.
pub const AT_ONCE: usize = 4;

/// How k is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(C)]
pub struct Slices {
    /// The number of slices, at least 1. None is empty unless k is 0.
    pub count: usize,
    /// The length of all but the last, which may be shorter, in steps of [`DEPTH`].
    pub steps: u32,
}

/// [`Large`] tiles of f32 matrices whose rows can be read 16 bytes at a time.
///
/// # Safety
///
/// See [the module](self). Also, A and B have a column stride of 1, their rows start at multiples of
/// 16 bytes, and n and k are multiples of 4.
#[kernel(max_threads = Large::THREADS as u32, min_blocks = 2)]
pub unsafe fn sgemm_wide(
    problem: Problem,
    slices: Slices,
    a: &[f32],
    b: &[f32],
    c: *mut f32,
    partials: *mut f32,
) {
    // SAFETY: the caller's promise.
    unsafe { Large::multiply::<f32, 4>(problem, slices, a, b, c, partials) }
}

/// [`Large`] tiles of f32 matrices in any layout.
///
/// # Safety
///
/// See [the module](self).
#[kernel(max_threads = Large::THREADS as u32, min_blocks = 2)]
pub unsafe fn sgemm_large(
    problem: Problem,
    slices: Slices,
    a: &[f32],
    b: &[f32],
    c: *mut f32,
    partials: *mut f32,
) {
    // SAFETY: the caller's promise.
    unsafe { Large::multiply::<f32, 1>(problem, slices, a, b, c, partials) }
}

/// [`Thin`] tiles of f32 matrices in any layout.
///
/// # Safety
///
/// See [the module](self).
#[kernel(max_threads = Thin::THREADS as u32, min_blocks = 4)]
pub unsafe fn sgemm_thin(
    problem: Problem,
    slices: Slices,
    a: &[f32],
    b: &[f32],
    c: *mut f32,
    partials: *mut f32,
) {
    // SAFETY: the caller's promise.
    unsafe { Thin::multiply::<f32, 1>(problem, slices, a, b, c, partials) }
}

/// [`Small`] tiles of any matrices.
///
/// # Safety
///
/// See [the module](self).
#[kernel(
    max_threads = Small::THREADS as u32,
    min_blocks = (16 / size_of::<<T as Element>::Sum>()) as u32,
    instances(
        gemm_small_f32 = <f32>,
        gemm_small_f64 = <f64>,
        gemm_small_f16 = <f16>,
        gemm_small_bf16 = <bf16>,
    ),
)]
pub unsafe fn gemm_small<T: Element>(
    problem: Problem,
    slices: Slices,
    a: &[T],
    b: &[T],
    c: *mut T,
    partials: *mut <T as Element>::Sum,
) {
    // SAFETY: the caller's promise.
    unsafe { Small::multiply::<T, 1>(problem, slices, a, b, c, partials) }
}

/// Completes C from the partial sums of `slices` slices, with a thread for at least every
/// [`AT_ONCE`]th element.
///
/// # Safety
///
/// C and `partials` are as [the module](self) describes, and the threads and the partial sums
/// each number less than 2^30.
#[kernel(instances(
    add_slices_f32 = <f32>,
    add_slices_f64 = <f64>,
    add_slices_f16 = <f16>,
    add_slices_bf16 = <bf16>,
))]
pub unsafe fn add_slices<T: Element>(
    problem: Problem,
    slices: u32,
    partials: &[<T as Element>::Sum],
    c: *mut T,
) {
    let [batch, m, n] = [problem.batch, problem.m, problem.n].map(|side| side as u32);
    let len = batch * m * n;
    let index = |i: usize| thread::index() + i as u32 * thread::count() as u32;

    let mut sums = [T::Sum::zeroed(); AT_ONCE];
    for slice in 0..slices {
        hint::unroll_by::<4>();
        for (i, sum) in sums.iter_mut().enumerate() {
            let at = slice * len + index(i).min(len - 1);
            // SAFETY: there are `len` sums for each slice.
            *sum = *sum + unsafe { *partials.get_unchecked(at as usize) };
        }
    }

    let output = Output::new(&problem, c);
    for (i, &sum) in sums.iter().enumerate() {
        hint::unroll();
        if index(i) < len {
            let (line, column) = (index(i) / n, index(i) % n);
            let [matrix, row, column] = [line / m, line % m, column].map(|it| it as usize);
            // SAFETY: the element is in C, and belongs to this thread alone.
            unsafe { output.write(matrix, row, column, sum) };
        }
    }
}
