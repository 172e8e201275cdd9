//! A row-major matrix, or its transpose, times a vector.
//!
//! Where there are too few results to fill the device, each sum is cut into slices. The block with
//! the last slice adds up the others', in a fixed order, and the launch must be cooperative.

mod plain;
mod short;
mod transposed;

use cuda_std::prelude::*;

pub use plain::*;
pub use short::*;
pub use transposed::*;

/// Four sums, on which a thread works together.
pub type Sums = [f32; 4];

/// A matrix of up to this many elements is streamed, which spares it the writing back of what the L2
/// cache held before. On a larger one, streaming costs more than that saves.
pub const MAX_STREAMED: usize = 96 << 20;

/// How the terms of each sum are shared among blocks.
#[derive(Clone, Copy, Debug, Plain)]
pub struct Slices {
    /// The number of blocks that share a sum.
    pub count: u32,
    /// The terms in each block's slice.
    pub len: usize,
}

/// Writes the sums to every `step`th place from `first` on, as far as `y` goes.
#[inline(always)]
fn store(y: &[Cell<f32>], first: usize, step: usize, sums: Sums) {
    for (i, &sum) in sums.iter().enumerate() {
        hint::unroll();
        y.get(first + i * step).inspect(|y| y.set(sum));
    }
}
