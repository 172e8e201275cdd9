//! Kernels that only the benchmarks launch.

#![no_std]

pub mod parity;
pub mod twins;
