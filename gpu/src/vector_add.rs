use cuda_std::prelude::*;

/// `sum[i] = a[i] + b[i]`.
#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], sum: Each<f32>) {
    for (i, sum) in sum {
        *sum = a[i] + b[i];
    }
}
