//! Step 1: a thread for each element of C.
//!
//! The 32 threads of a warp load together, and memory serves them in pieces of 32 bytes. Here a warp
//! runs down a column of C. Its threads read 32 different rows of A, so each load fetches 32 pieces
//! and uses an eighth of each.

use cuda_std::prelude::*;

/// The threads of a block along a row of C, and down a column.
pub const BLOCK: [usize; 2] = [1, 256];

/// C = A·B, as the definition has it.
#[kernel(fuse)]
pub fn sgemm_naive(a: Matrix<f32>, b: Matrix<f32>, c: Each2d<f32>) {
    for ((row, column), c) in c {
        let mut sum = 0.0;
        for i in 0..a.columns() {
            sum += a[(row, i)] * b[(i, column)];
        }
        *c = sum;
    }
}
