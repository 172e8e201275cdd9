//! Running sums, and the selection that rests on them.

use cuda_std::collective::{Prefix, Relay, Tiling};
use cuda_std::prelude::*;

use super::{Filter, Number};

/// The blocks and tiles of a scan or a selection.
pub type ScanTiling = Tiling<256, 11>;

/// How many tiles a multiprocessor should hold. One of sm_75 has shared memory for only one.
const BLOCKS: usize = if cfg!(target_feature = "compute_80") {
    5
} else {
    1
};

/// Running sums. The relay needs a `T` for each tile.
#[kernel(
    max_threads = ScanTiling::THREADS,
    min_blocks = BLOCKS,
    instances(scan_u32 = <u32>, scan_i32 = <i32>, scan_f32 = <f32>)
)]
pub fn scan<T: Number>(input: &[T], prefix: Prefix, relay: Relay, output: Cells<T>) {
    ScanTiling::scan(relay, input, &output, prefix, T::zeroed(), T::plus);
}

/// The elements that pass the filter, in order, and their number in `count[0]`. The relay needs a
/// `usize` for each tile.
#[kernel(
    max_threads = ScanTiling::THREADS,
    min_blocks = BLOCKS,
    instances(select_u32 = <u32>, select_i32 = <i32>, select_f32 = <f32>)
)]
pub fn select<T: Number>(
    input: &[T],
    filter: Filter<T>,
    relay: Relay,
    output: Cells<T>,
    count: Cells<usize>,
) {
    let passes = T::filter(filter);
    let keep = |_, x| passes(x);
    ScanTiling::select(relay, input, &output, &count[0], keep);
}
