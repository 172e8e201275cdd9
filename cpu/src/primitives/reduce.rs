//! Reductions of a slice to one element.

use cuda_std::collective::grid::RUNS_IN_FLIGHT;
use gpu::primitives::reduce::{Candidate, THREADS};
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use super::{Number, with_relay};
use crate::{Result, expect_len};

/// Enough to fill any device. The last block reads a result from each.
const MAX_BLOCKS: usize = 512;

/// Declares a reduction whose blocks hand each other a `$partial`.
macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident = $instance:ident: $partial:ty => $result:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Number>(
            kernels: &Kernels,
            input: impl Into<Slice<'a, T>>,
            result: impl Into<SliceMut<'a, $result>>,
        ) -> Result<()> {
            let (input, result) = (input.into(), result.into());
            expect_len("result", result.len(), &[1])?;
            let blocks = blocks(input.len());
            with_relay::<$partial>(kernels, blocks, |relay| {
                kernels.launch(Launch::new(blocks, THREADS), T::$instance(input, relay, result))
            })
        }
    )*};
}

reductions! {
    /// Queues the sum of `input` into the one element of `result`.
    ///
    /// Integers wrap. A NaN makes the sum NaN, and the sum of nothing is 0.
    sum = sum: T => T;
    /// Queues the least element of `input` into the one element of `result`.
    ///
    /// NaNs are passed over. With no other element, the result is the type's greatest value or ∞.
    min = least: T => T;
    /// Queues the greatest element of `input` into the one element of `result`.
    ///
    /// NaNs are passed over. With no other element, the result is the type's least value or −∞.
    max = greatest: T => T;
    /// Queues the first index of the greatest element of `input` into the one element of `result`.
    ///
    /// NaNs are passed over. With no other element, the result is the length of `input`.
    argmax = argmax: Candidate<T> => usize;
}

/// It depends on the length alone, so a sum has the same bits on every device.
fn blocks(len: usize) -> usize {
    len.div_ceil(THREADS * RUNS_IN_FLIGHT * 4)
        .clamp(1, MAX_BLOCKS)
}
