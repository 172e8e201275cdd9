use cuda_std::{Wide, prelude::*};

/// `sum[i] = a[i] + b[i]`.
#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], sum: Each<f32>) {
    for (i, sum) in sum {
        *sum = a[i] + b[i];
    }
}

/// The same, 16 bytes at a time. It takes that many loads in flight to keep the memory busy.
#[kernel]
pub fn vector_add_wide(a: &[Wide<f32, 4>], b: &[Wide<f32, 4>], sum: Each<Wide<f32, 4>>) {
    for (i, sum) in sum {
        sum.set(crate::add(a[i].get(), b[i].get()));
    }
}
