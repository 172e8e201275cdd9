//! Running sums and selections.

use cuda_std::collective::Prefix;
use gpu::primitives::scan::ScanTiling;
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use super::{Filter, Number, with_relay};
use crate::{Result, expect_len};

/// Queues `output[i] = input[0] + … + input[i]`. Integers wrap, and a NaN spreads to all later sums.
pub fn inclusive_scan<'a, T: Number>(
    kernels: &Kernels,
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    scan(kernels, input.into(), Prefix::Inclusive, output.into())
}

/// Like [`inclusive_scan`], but each sum stops before `input[i]`, so the first is 0.
pub fn exclusive_scan<'a, T: Number>(
    kernels: &Kernels,
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    scan(kernels, input.into(), Prefix::Exclusive, output.into())
}

fn scan<T: Number>(
    kernels: &Kernels,
    input: Slice<'_, T>,
    prefix: Prefix,
    output: SliceMut<'_, T>,
) -> Result<()> {
    expect_len("output", output.len(), &[input.len()])?;
    let tiles = ScanTiling::tiles(input.len());
    let launch = Launch::new(tiles, ScanTiling::THREADS);
    with_relay::<T>(kernels, tiles, |relay| {
        kernels.launch(launch, T::scan(input, prefix, relay, output))
    })
}

/// Queues the copying of the elements that pass `filter` to the start of `output`, in order, and of
/// their number to the one element of `count`.
///
/// `output` is as long as `input`, and the rest of it stays as it was.
pub fn select<'a, T: Number>(
    kernels: &Kernels,
    input: impl Into<Slice<'a, T>>,
    filter: Filter<T>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, usize>>,
) -> Result<()> {
    let (input, output, count) = (input.into(), output.into(), count.into());
    expect_len("output", output.len(), &[input.len()])?;
    expect_len("count", count.len(), &[1])?;
    let tiles = ScanTiling::tiles(input.len());
    let launch = Launch::new(tiles, ScanTiling::THREADS);
    with_relay::<usize>(kernels, tiles, |relay| {
        kernels.launch(launch, T::select(input, filter, relay, output, count))
    })
}
