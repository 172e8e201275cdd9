//! Uses of memory that nothing wrote.

use cuda_std::atomic::Ordering::Relaxed;
use cuda_std::prelude::*;

use crate::{Addresses, atomic, start};

#[kernel(instances(sum_into_fresh = <true>, sum_into_fresh_mended = <false>))]
pub unsafe fn plant_sum_into_fresh<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let before = if BUG { *m.fresh.add(i) } else { 0 }; // Uninitialized
    *m.fresh.add(i) = before + *m.input.add(i);
}

#[kernel(instances(branch_on_fresh = <true>, branch_on_fresh_mended = <false>))]
pub unsafe fn plant_branch_on_fresh<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let flag = *(if BUG { m.fresh } else { m.input }).add(i); // Uninitialized
    if flag == 7 {
        *m.output.add(i) = 1;
    }
}

#[kernel(instances(index_from_fresh = <true>, index_from_fresh_mended = <false>))]
pub unsafe fn plant_index_from_fresh<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let index = *(if BUG { m.fresh } else { m.input }).add(i); // Uninitialized
    *m.output.add(i) = *m.input.add(index as usize % 64);
}

#[kernel(instances(counter_not_zeroed = <true>, counter_not_zeroed_mended = <false>))]
pub unsafe fn plant_counter_not_zeroed<const BUG: bool>(addresses: Addresses) {
    let (m, _, _) = start(addresses);
    let counter = atomic(if BUG { m.fresh } else { m.output });
    counter.fetch_add(1, Relaxed); // Uninitialized
}

#[kernel(instances(tile_partly_filled = <true>, tile_partly_filled_mended = <false>))]
pub unsafe fn plant_tile_partly_filled<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let tile = shared![u32; 64];
    if t < 63 || !BUG {
        tile[t].set(*m.input.add(i));
    }
    thread::sync_threads();
    let value = tile[63 - t].get(); // Uninitialized
    *m.output.add(i) = value;
}

#[kernel(instances(bins_not_zeroed = <true>, bins_not_zeroed_mended = <false>))]
pub unsafe fn plant_bins_not_zeroed<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let bins = shared![u32; 64];
    if !BUG {
        bins[t].set(0);
    }
    thread::sync_threads();
    bins[*m.input.add(i) as usize % 64].fetch_add(1); // Uninitialized
    thread::sync_threads();
    *m.output.add(i) = bins[t].get();
}

#[kernel(instances(half_written_word = <true>, half_written_word_mended = <false>))]
pub unsafe fn plant_half_written_word<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let halves = m.fresh.add(i).cast::<u16>();
    halves.write_volatile(1);
    let word = m.fresh.add(i).read_volatile(); // Uninitialized
    *m.output.add(i) = if BUG { word } else { word & 0xffff }.count_ones();
}
