//! The kernels. On the host, each is a typed launcher.

#![no_std]

use cuda_std::prelude::*;

/// `y[i] += a * x[i]`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Each<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}
