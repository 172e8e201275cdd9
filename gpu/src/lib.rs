//! Kernels. On the host each one is a typed launcher, which the `cpu` crate calls.

#![no_std]

#[cfg(any(not(target_os = "cuda"), target_feature = "compute_90a"))]
pub mod bias_gelu;
mod count_bytes;
pub mod ladder;
pub mod matmul;
pub mod primitives;
mod row_sums;
mod stencil;
mod vector_add;

pub use count_bytes::count_bytes;
pub use row_sums::{ROW_SUMS_THREADS, row_sums};
pub use stencil::stencil;
pub use vector_add::{vector_add, vector_add_wide};

/// The quotient and the remainder, with no panic. A small number skips the slow division.
#[inline(always)]
fn divide(number: u32, divisor: u32) -> (u32, u32) {
    match core::num::NonZero::new(divisor) {
        Some(divisor) if number >= divisor.get() => (number / divisor, number % divisor),
        _ => (0, number),
    }
}

/// The sums of two arrays' elements.
#[inline(always)]
fn add<T: Copy + core::ops::Add<Output = T>, const N: usize>(a: [T; N], b: [T; N]) -> [T; N] {
    core::array::from_fn(|i| a[i] + b[i])
}

/// A zero to stand in for loads that are skipped. With a constant, LLVM would make each of the others
/// wait for the one before.
#[inline(always)]
fn hidden_zero() -> f32 {
    f32::from_bits(cuda_std::hint::keep_here(0) as u32)
}
