//! The general matrix product, C = alpha·A·B + beta·C.

pub mod cuda_cores;

pub use gpu::matmul::{Problem, Strides};
