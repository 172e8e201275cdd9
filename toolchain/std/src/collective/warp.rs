//! Among the lanes of a warp, of which a block's last may have fewer than 32.
//!
//! Values are combined in the order of their lanes, so the operator need not commute.

use bytemuck::Pod;

use super::{Scan, unrolled};
use crate::thread;
use crate::warp::{lane_id, warp_shuffle_idx, warp_shuffle_up, warp_shuffle_xor};

/// Combines the values of all lanes, and gives each lane the result.
#[inline(always)]
pub fn reduce<T: Pod>(value: T, op: impl Fn(T, T) -> T) -> T {
    reduce_segments(32, value, op)
}

/// Like [`reduce`], within each segment of `width` lanes. Panics unless `width` is 1, 2, 4, 8, 16
/// or 32.
#[inline(always)]
#[track_caller]
pub fn reduce_segments<T: Pod>(width: u32, mut value: T, op: impl Fn(T, T) -> T) -> T {
    assert!(
        width.is_power_of_two() && width <= 32,
        "a segment must have 1, 2, 4, 8, 16 or 32 lanes"
    );
    if !thread::block_size().is_multiple_of(32) {
        // A lane's partner may be missing.
        core::hint::cold_path();
        let last = (lane_id() | (width - 1)).min(lanes() - 1);
        return of_lane(last, inclusive(width, lane_id() & (width - 1), value, &op));
    }
    unrolled!(for step in 5 => {
        if 1 << step >= width {
            break;
        }
        // SAFETY: as for `of_lane`.
        let other = unsafe { warp_shuffle_xor(u32::MAX, value, 1 << step, 32).0 };
        let is_upper = lane_id() & 1 << step != 0;
        value = op(if is_upper { other } else { value }, if is_upper { value } else { other });
    });
    value
}

/// Combines for each lane the values of the lanes up to it.
#[inline(always)]
pub fn scan<T: Pod>(value: T, identity: T, op: impl Fn(T, T) -> T) -> Scan<T> {
    scan_of(lanes(), value, identity, &op)
}

/// [`scan`] in a warp that is known to have so many lanes.
#[inline(always)]
pub(super) fn scan_of<T: Pod>(
    lanes: u32,
    value: T,
    identity: T,
    op: &impl Fn(T, T) -> T,
) -> Scan<T> {
    let inclusive = inclusive(32, lane_id(), value, op);
    let before = from_below(1, inclusive);
    Scan {
        exclusive: if lane_id() == 0 { identity } else { before },
        inclusive,
        total: of_lane(lanes - 1, inclusive),
    }
}

/// Combines this lane's value with those of the `place` lanes below it.
///
/// The places count up from 0 in each run of lanes, and stay below `bound`.
#[inline(always)]
pub(super) fn inclusive<T: Pod>(
    bound: u32,
    place: u32,
    mut value: T,
    op: &impl Fn(T, T) -> T,
) -> T {
    unrolled!(for step in 5 => if 1 << step < bound {
        let below = from_below(1 << step, value);
        if place >= 1 << step {
            value = op(below, value);
        }
    });
    value
}

/// The number of lanes in this warp.
#[inline(always)]
fn lanes() -> u32 {
    (thread::block_size() - (thread::rank_in_block() & !31)).min(32)
}

#[inline(always)]
pub(super) fn of_lane<T: Pod>(lane: u32, value: T) -> T {
    // SAFETY: the full mask waits for every lane that is alive, and any bits that arrive are a `T`.
    unsafe { warp_shuffle_idx(u32::MAX, value, lane, 32).0 }
}

#[inline(always)]
fn from_below<T: Pod>(distance: u32, value: T) -> T {
    // SAFETY: as for `of_lane`.
    unsafe { warp_shuffle_up(u32::MAX, value, distance, 32).0 }
}
