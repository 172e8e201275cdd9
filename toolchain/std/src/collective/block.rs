//! Among the threads of a block of any shape and size.
//!
//! Values are combined in the order of [`thread::rank_in_block`], so the operator need not commute.
//! Each call has its own shared memory and barriers, and may be repeated with none between.

use bytemuck::Pod;

use super::{Scan, warp};
use crate::warp::lane_id;
use crate::{shared, thread};

/// Combines the values of all threads, and gives each thread the result.
#[inline(always)]
pub fn reduce<T: Pod>(value: T, op: impl Fn(T, T) -> T) -> T {
    let inclusive = warp::inclusive(32, lane_id(), value, &op);
    across_warps(thread::block_size(), inclusive, &op).1
}

/// Combines for each thread the values of the threads up to it.
#[inline(always)]
pub fn scan<T: Pod>(value: T, identity: T, op: impl Fn(T, T) -> T) -> Scan<T> {
    let own = warp::scan(value, identity, &op);
    let (before, total) = across_warps(thread::block_size(), own.inclusive, &op);
    let after = |value| before.map_or(value, |before| op(before, value));
    Scan {
        exclusive: after(own.exclusive),
        inclusive: after(own.inclusive),
        total,
    }
}

/// Combines the `value` of each warp's last lane, in a block of `threads`. Returns the result for the
/// warps before this one, and for all.
#[inline(always)]
pub(super) fn across_warps<T: Pod>(
    threads: u32,
    value: T,
    op: &impl Fn(T, T) -> T,
) -> (Option<T>, T) {
    // With two arrays, no write of a later call can overtake a read of this one.
    let [totals, scanned] = shared![T; 2, 32];
    let (rank, lane) = (thread::rank_in_block(), lane_id());
    let (warp, last) = (rank / 32 % 32, (threads - 1) / 32 % 32);
    if lane == 31 || rank == threads - 1 {
        totals[warp as usize].set(value);
    }
    thread::sync_threads();
    if warp == 0 {
        let place = if lane <= last { lane } else { 0 };
        let inclusive = warp::inclusive(last + 1, place, totals[place as usize].get(), op);
        scanned[lane as usize].set(inclusive);
    }
    thread::sync_threads();
    let before = (warp > 0).then(|| scanned[warp as usize - 1].get());
    (before, scanned[last as usize].get())
}
