//! Barriers that threads miss, and kernels that never end.

use cuda_std::atomic::Ordering::{Acquire, Relaxed, Release};
use cuda_std::prelude::*;
use cuda_std::warp;

use crate::{Addresses, atomic, start};

#[kernel(instances(barrier_in_branch = <true>, barrier_in_branch_mended = <false>))]
pub unsafe fn plant_barrier_in_branch<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    if t < 16 || !BUG {
        thread::sync_threads(); // Divergence
    }
    *m.output.add(i) = 1;
}

#[kernel(instances(barrier_in_uneven_loop = <true>, barrier_in_uneven_loop_mended = <false>))]
pub unsafe fn plant_barrier_in_uneven_loop<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    for _ in 0..*m.input.add(if BUG { 1 + t / 32 } else { 2 }) {
        *m.output.add(i) += 1;
        thread::sync_threads(); // Divergence
    }
}

#[kernel(instances(shuffle_from_absent_lane = <true>, shuffle_from_absent_lane_mended = <false>))]
pub unsafe fn plant_shuffle_from_absent_lane<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    if t % 32 < 16 {
        let distance = if BUG { 16 } else { 8 };
        let (other, _) = warp::warp_shuffle_xor(0xffff, t as u32, distance, 32); // Divergence
        *m.output.add(i) = other;
    }
}

#[kernel(instances(lane_outside_mask = <true>, lane_outside_mask_mended = <false>))]
pub unsafe fn plant_lane_outside_mask<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let mask = if BUG { 0xffff } else { u32::MAX };
    let votes = warp::warp_vote_ballot(mask, t % 3 == 0); // Divergence
    *m.output.add(i) = votes;
}

#[kernel(instances(vote_that_lanes_skip = <true>, vote_that_lanes_skip_mended = <false>))]
pub unsafe fn plant_vote_that_lanes_skip<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    if t % 32 < 16 {
        let mask = if BUG { u32::MAX } else { 0xffff };
        let votes = warp::warp_vote_ballot(mask, t % 3 == 0); // Deadlock
        *m.output.add(i) = votes;
    }
    thread::sync_threads();
}

#[kernel(instances(flag_never_set = <true>, flag_never_set_mended = <false>))]
pub unsafe fn plant_flag_never_set<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    if i == 127 {
        atomic(m.output.add(usize::from(BUG))).store(1, Relaxed);
    }
    while atomic(m.output).load(Relaxed) == 0 {} // Deadlock
}

#[kernel(instances(lock_never_released = <true>, lock_never_released_mended = <false>))]
pub unsafe fn plant_lock_never_released<const BUG: bool>(addresses: Addresses) {
    let (m, t, _) = start(addresses);
    let lock = atomic(m.output);
    if t == 0 {
        while lock.swap(1, Acquire) != 0 {} // Deadlock
        if !BUG {
            lock.store(0, Release);
        }
    }
}

#[kernel(instances(loop_steps_over_its_end = <true>, loop_steps_over_its_end_mended = <false>))]
pub unsafe fn plant_loop_steps_over_its_end<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let (mut evens, end) = ((0u64..).step_by(2), *m.input.add(if BUG { 7 } else { 8 }));
    while core::hint::black_box(evens.next()) != Some(end.into()) {} // Runaway
    *m.output.add(i) = end;
}
