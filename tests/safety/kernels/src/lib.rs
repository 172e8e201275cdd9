//! Kernels for the tests of safety. None has an `unsafe` block.

#![no_std]

pub mod cells;
pub mod loops;
pub mod outputs;
pub mod warps;
