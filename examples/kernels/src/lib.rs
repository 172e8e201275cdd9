//! The kernels of the two example programs. Each file can be copied into a new project's `gpu/src`.

#![no_std]

pub mod heat;
pub mod mandelbrot;
