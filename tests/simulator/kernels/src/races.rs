//! Data races.

use cuda_std::atomic::Ordering::{Acquire, Relaxed, Release};
use cuda_std::atomic::{Atomic, Block};
use cuda_std::prelude::*;

use crate::{Addresses, atomic, start};

#[kernel(instances(no_barrier_before_read = <true>, no_barrier_before_read_mended = <false>))]
pub unsafe fn plant_no_barrier_before_read<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let tile = shared![u32; 64];
    tile[t].set(*m.input.add(i)); // Race
    if !BUG {
        thread::sync_threads();
    }
    let value = tile[63 - t].get(); // Race
    *m.output.add(i) = value;
}

#[kernel(instances(no_barrier_before_reuse = <true>, no_barrier_before_reuse_mended = <false>))]
pub unsafe fn plant_no_barrier_before_reuse<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let tile = shared![u32; 64];
    for round in 0..*m.input.add(3) {
        tile[t].set(round); // Race
        thread::sync_threads();
        let value = tile[63 - t].get(); // Race
        *m.output.add(i) += value;
        if !BUG {
            thread::sync_threads();
        }
    }
}

#[kernel(instances(lanes_in_lockstep = <true>, lanes_in_lockstep_mended = <false>))]
pub unsafe fn plant_lanes_in_lockstep<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let tile = shared![u32; 64];
    tile[t].set(*m.input.add(i)); // Race
    if !BUG {
        Warp::join().sync();
    }
    let value = tile[t ^ 1].get(); // Race
    *m.output.add(i) = value;
}

#[kernel(instances(warp_barrier_for_block = <true>, warp_barrier_for_block_mended = <false>))]
pub unsafe fn plant_warp_barrier_for_block<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let tile = shared![u32; 64];
    tile[t].set(*m.input.add(i)); // Race
    if BUG {
        Warp::join().sync()
    } else {
        thread::sync_threads()
    }
    let value = tile[t ^ 32].get(); // Race
    *m.output.add(i) = value;
}

#[kernel(instances(all_write_one_cell = <true>, all_write_one_cell_mended = <false>))]
pub unsafe fn plant_all_write_one_cell<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let chosen = shared![u32];
    if t == 0 || BUG {
        chosen.set(t as u32); // Race
    }
    thread::sync_threads();
    *m.output.add(i) = chosen.get();
}

#[kernel(instances(plain_read_of_counter = <true>, plain_read_of_counter_mended = <false>))]
pub unsafe fn plant_plain_read_of_counter<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let count = shared![u32];
    if t == 0 {
        count.set(0);
    }
    thread::sync_threads();
    count.fetch_add(1); // Race
    if !BUG {
        thread::sync_threads();
    }
    let total = count.get(); // Race
    *m.output.add(i) = total;
}

#[kernel(instances(plain_increment = <true>, plain_increment_mended = <false>))]
pub unsafe fn plant_plain_increment<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    if BUG {
        *m.output += *m.input.add(i); // Race
    } else {
        atomic(m.output).fetch_add(*m.input.add(i), Relaxed);
    }
}

#[kernel(instances(stencil_in_place = <true>, stencil_in_place_mended = <false>))]
pub unsafe fn plant_stencil_in_place<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let next = *m.input.add((i + 1) % 128); // Race
    *(if BUG { m.input } else { m.output }).add(i) = next; // Race
}

#[kernel(instances(blocks_share_output = <true>, blocks_share_output_mended = <false>))]
pub unsafe fn plant_blocks_share_output<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    *m.output.add(if BUG { t } else { i }) = i as u32; // Race
}

#[kernel(instances(block_barrier_for_grid = <true>, block_barrier_for_grid_mended = <false>))]
pub unsafe fn plant_block_barrier_for_grid<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    *m.output.add(i) = 1; // Race
    thread::sync_threads();
    let value = *m.output.add(if BUG { i ^ 64 } else { i ^ 32 }); // Race
    *m.fresh.add(i) = value + t as u32;
}

#[kernel(instances(flag_without_release = <true>, flag_without_release_mended = <false>))]
pub unsafe fn plant_flag_without_release<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let flag = atomic(m.output);
    if i == 0 {
        *m.output.add(1) = 42; // Race
        flag.store(1, if BUG { Relaxed } else { Release });
    } else if i == 64 {
        while flag.load(Acquire) == 0 {}
        let value = *m.output.add(1); // Race
        *m.fresh = value;
    }
}

#[kernel(instances(flag_without_acquire = <true>, flag_without_acquire_mended = <false>))]
pub unsafe fn plant_flag_without_acquire<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let flag = atomic(m.output);
    if i == 64 {
        *m.output.add(1) = 42; // Race
        flag.store(1, Release);
    } else if i == 0 {
        while flag.load(if BUG { Relaxed } else { Acquire }) == 0 {}
        let value = *m.output.add(1); // Race
        *m.fresh = value;
    }
}

#[kernel(instances(atomic_scope_too_narrow = <true>, atomic_scope_too_narrow_mended = <false>))]
pub unsafe fn plant_atomic_scope_too_narrow<const BUG: bool>(addresses: Addresses) {
    let (m, _, _) = start(addresses);
    let at = if BUG { 0 } else { thread::block_rank() };
    let counter = Atomic::<u32, Block>::from_ptr(m.output.add(at));
    counter.fetch_add(1, Relaxed); // Race
}

#[kernel(instances(write_after_unlock = <true>, write_after_unlock_mended = <false>))]
pub unsafe fn plant_write_after_unlock<const BUG: bool>(addresses: Addresses) {
    let (m, t, _) = start(addresses);
    let lock = atomic(m.output);
    if t == 0 {
        while lock.swap(1, Acquire) != 0 {}
        if BUG {
            lock.store(0, Release);
        }
        *m.output.add(1) += 1; // Race
        if !BUG {
            lock.store(0, Release);
        }
    }
}

/// Rotates the values by one block, three times, with one of its two grid barriers left out.
#[kernel]
pub fn rotate_with_one_barrier(grid: cuda_std::Grid, values: Cells<u32>, is_first: bool) {
    for _ in 0..3 {
        let next = values[(thread::rank() + thread::block_size() as usize) % thread::count()].get();
        if is_first {
            grid.sync();
        }
        values[thread::rank()].set(next);
        if !is_first {
            grid.sync();
        }
    }
}
