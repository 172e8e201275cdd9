//! How often each byte occurs.

use cuda_std::atomic::{Device, Ordering::AcqRel, fence};
use cuda_std::collective::{Relay, grid, warp};
use cuda_std::prelude::*;

/// The number of different bytes.
pub const BINS: usize = 256;
/// The threads in a block.
pub const THREADS: usize = 1024;
/// The most bytes that a block may be given, so that its counts fit in 32 bits.
pub const MAX_BYTES_PER_BLOCK: usize = 1 << 31;

/// Sets `counts[byte]` for all [`BINS`] bytes. The relay needs one `u32`.
#[kernel(max_threads = THREADS, min_blocks = 1)]
pub fn histogram(bytes: &[u8], relay: Relay, counts: Cells<u64>) {
    // Each lane has its own counts in its own bank, so no data can make two lanes collide.
    let by_lane = shared![u32; BINS, 32];
    let rank = thread::thread_idx_x() as usize % THREADS;
    let ticket = relay.ticket();
    for bin in (rank / 32..BINS).step_by(THREADS / 32) {
        by_lane[bin][rank % 32].set(0);
    }

    // The first block to start clears the output, which saves a launch.
    let turn = ticket.turn();
    if turn.number() == 0 {
        if rank < BINS {
            counts[rank].set(0);
        }
        thread::sync_threads();
        if rank == 0 {
            fence::<Device>(AcqRel);
            turn.publish(0, 0u32);
        }
    }

    grid::for_each_run::<u8, 16>(
        bytes,
        #[inline(always)]
        |_, run| {
            for &byte in run {
                hint::unroll();
                by_lane[usize::from(byte)][rank % 32].fetch_add(1);
            }
        },
    );

    if rank == 0 {
        turn.wait::<u32>(0);
        fence::<Device>(AcqRel);
    }
    thread::sync_threads();
    // Four threads add up a bin, each starting in another bank.
    let bin = rank / 4;
    let own = (0..8)
        .map(|i| by_lane[bin][(rank + 4 * i) % 32].get())
        .sum();
    let count = warp::reduce_segments(4, own, u32::wrapping_add);
    if rank.is_multiple_of(4) && count > 0 {
        counts[bin].fetch_add(count.into());
    }
}
