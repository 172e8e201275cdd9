//! Kernels. On the host each one is a typed launcher, which the `cpu` crate calls.

#![no_std]

mod vector_add;

pub use vector_add::vector_add;
