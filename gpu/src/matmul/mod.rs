//! The general matrix product, C = alpha·A·B + beta·C.

pub mod cuda_cores;
mod element;
mod problem;

pub use element::{Element, Sum};
pub use problem::{Problem, Strides};
