//! The kernels for rows that fit in registers. Each has a module, so that an edit rebuilds it alone.

mod layer_norm;
mod softmax;

pub use layer_norm::*;
pub use softmax::*;

use super::SHORT_THREADS;

/// The most threads in a block whose threads hold so many runs.
const fn max_threads(runs: usize) -> usize {
    if runs > 2 {
        SHORT_THREADS
    } else {
        SHORT_THREADS / 2
    }
}

/// With two runs each, more threads keep more bytes in flight. A multiprocessor of sm_75 has too few.
const fn min_blocks(runs: usize) -> usize {
    match runs {
        ..=2 if cfg!(target_feature = "compute_80") => 3,
        _ => 1,
    }
}
