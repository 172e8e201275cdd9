//! Kernels. On the host each one is a typed launcher, which the `cpu` crate calls.

#![no_std]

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
pub use vector_add::vector_add;
