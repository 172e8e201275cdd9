//! Small kernels that each use one part of `cuda_std::tensor`.

#![no_std]
#![allow(
    clippy::missing_safety_doc,
    reason = "each kernel's sizes and block are in its description"
)]

pub mod clusters;
pub mod copies;
pub mod planted;
pub mod products;
