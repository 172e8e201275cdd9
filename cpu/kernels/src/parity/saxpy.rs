use cuda_std::prelude::*;

/// `y[i] += a * x[i]`.
#[kernel(fuse)]
pub fn saxpy(a: f32, x: &[f32], y: Each<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}
