//! The histogram of bytes.

use cuda_std::collective::grid::RUNS_IN_FLIGHT;
use gpu::primitives::histogram::{self as kernel, BINS, MAX_BYTES_PER_BLOCK, THREADS};
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use super::with_relay;
use crate::{Result, expect_len};

/// Queues the counting of how often each byte occurs, into the 256 elements of `counts`.
pub fn histogram<'a>(
    kernels: &Kernels,
    bytes: impl Into<Slice<'a, u8>>,
    counts: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (bytes, counts) = (bytes.into(), counts.into());
    expect_len("counts", counts.len(), &[BINS])?;
    let resident = kernels.device().properties().multiprocessors;
    let blocks = bytes
        .len()
        .div_ceil(THREADS * RUNS_IN_FLIGHT * 16)
        .min(resident);
    let blocks = blocks.max(bytes.len() / MAX_BYTES_PER_BLOCK + 1);
    with_relay::<u32>(kernels, 1, |relay| {
        kernels.launch(
            Launch::new(blocks, THREADS),
            kernel::histogram(bytes, relay, counts),
        )
    })
}
