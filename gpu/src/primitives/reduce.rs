//! Sum, minimum, maximum and the index of the maximum. Each writes `result[0]`.

use cuda_std::bytemuck::{Pod, Zeroable};
use cuda_std::collective::{Relay, grid};
use cuda_std::prelude::*;

use super::Number;

/// The threads in a block.
pub const THREADS: usize = 256;

/// Knowing the shape, the compiler drops a third of the instructions that a short input takes.
#[inline(always)]
fn expect_shape() {
    let others = [
        thread::block_dim_y(),
        thread::block_dim_z(),
        thread::grid_dim_y(),
        thread::grid_dim_z(),
    ];
    assert!(
        thread::block_dim_x() == THREADS as u32 && others.into_iter().all(|side| side == 1),
        "the launch must be a line of blocks of `THREADS`"
    );
}

#[inline(always)]
fn fold<T: Number>(
    input: &[T],
    relay: Relay,
    result: Cells<T>,
    identity: T,
    op: impl Fn(T, T) -> T,
) {
    expect_shape();
    if let Some(total) = grid::map_reduce(relay, input, |_, x| x, identity, op) {
        result[0].set(total);
    }
}

/// The sum. The relay needs a `T` for each block.
#[kernel(max_threads = THREADS, min_blocks = 4, instances(sum_u32 = <u32>, sum_i32 = <i32>, sum_f32 = <f32>))]
pub fn sum<T: Number>(input: &[T], relay: Relay, result: Cells<T>) {
    fold(input, relay, result, T::zeroed(), T::plus);
}

/// The least element. The relay needs a `T` for each block.
#[kernel(max_threads = THREADS, min_blocks = 4, instances(min_u32 = <u32>, min_i32 = <i32>, min_f32 = <f32>))]
pub fn min<T: Number>(input: &[T], relay: Relay, result: Cells<T>) {
    fold(input, relay, result, T::GREATEST, T::lesser);
}

/// The greatest element. The relay needs a `T` for each block.
#[kernel(max_threads = THREADS, min_blocks = 4, instances(max_u32 = <u32>, max_i32 = <i32>, max_f32 = <f32>))]
pub fn max<T: Number>(input: &[T], relay: Relay, result: Cells<T>) {
    fold(input, relay, result, T::LEAST, T::greater);
}

/// An element and its index.
#[repr(C, packed(4))]
#[derive(Clone, Copy)]
pub struct Candidate<T> {
    index: usize,
    value: T,
}

// SAFETY: both fields are `Pod`, and a `Number` fills whole words, so there is no padding.
unsafe impl<T: Number> Zeroable for Candidate<T> {}
// SAFETY: as for `Zeroable`.
unsafe impl<T: Number> Pod for Candidate<T> {}

impl<T: Number> Candidate<T> {
    /// The greater, or the earlier of two equals. A NaN in `other` loses.
    #[inline(always)]
    fn best(self, other: Self) -> Self {
        let (ours, theirs) = (self.value, other.value);
        let is_beaten = (theirs > ours) | (theirs == ours) & (other.index < self.index);
        if is_beaten { other } else { self }
    }
}

/// The first index of the greatest element, or the length if there is none. The relay needs a
/// [`Candidate`] for each block.
#[kernel(max_threads = THREADS, min_blocks = 4, instances(argmax_u32 = <u32>, argmax_i32 = <i32>, argmax_f32 = <f32>))]
pub fn argmax<T: Number>(input: &[T], relay: Relay, result: Cells<usize>) {
    expect_shape();
    let none = Candidate {
        index: input.len(),
        value: T::LEAST,
    };
    let own = || {
        let mut best = none;
        grid::for_each_run::<T, 4>(
            input,
            #[inline(always)]
            |start, run| {
                // Most runs hold nothing as great as the best so far.
                if run.iter().copied().fold(T::LEAST, T::greater) >= { best.value } {
                    for (index, &value) in (start..).zip(run) {
                        best = best.best(Candidate { index, value });
                    }
                }
            },
        );
        best
    };
    if let Some(best) = grid::reduce(relay, own, none, Candidate::best) {
        result[0].set(best.index);
    }
}
