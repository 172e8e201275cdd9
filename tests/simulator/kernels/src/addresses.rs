//! Bad addresses.

use cuda_std::prelude::*;
use cuda_std::shared_array;

use crate::{Addresses, LEN, atomic, start};
use cuda_std::atomic::Ordering::Relaxed;

#[kernel(instances(read_past_end = <true>, read_past_end_mended = <false>))]
pub unsafe fn plant_read_past_end<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    if i + 1 < LEN || BUG {
        let next = *m.input.add(i + 1); // OutOfBounds
        *m.output.add(i) = next;
    }
}

#[kernel(instances(write_before_start = <true>, write_before_start_mended = <false>))]
pub unsafe fn plant_write_before_start<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    if i > 0 || BUG {
        *m.output.add(i).sub(1) = 1; // OutOfBounds
    }
}

#[kernel(instances(wrong_row_length = <true>, wrong_row_length_mended = <false>))]
pub unsafe fn plant_wrong_row_length<const BUG: bool>(addresses: Addresses) {
    let (m, t, _) = start(addresses);
    let (row, length) = (thread::block_rank(), if BUG { 4096 } else { 64 });
    *m.output.add(row * length + t) = 1; // OutOfBounds
}

#[kernel(instances(unchecked_bin = <true>, unchecked_bin_mended = <false>))]
pub unsafe fn plant_unchecked_bin<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let bin = *m.input.add(i) as usize * 2;
    let bin = if BUG { bin } else { bin % LEN };
    atomic(m.output.add(bin)).fetch_add(1, Relaxed); // OutOfBounds
}

#[kernel(instances(shared_past_end = <true>, shared_past_end_mended = <false>))]
pub unsafe fn plant_shared_past_end<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let tile = shared_array![u32; 64].cast::<u32>();
    *tile.add(t + usize::from(BUG)) = 1; // OutOfBounds
    thread::sync_threads();
    *m.output.add(i) = *tile.add(63 - t);
}

#[kernel(instances(shared_into_neighbour = <true>, shared_into_neighbour_mended = <false>))]
pub unsafe fn plant_shared_into_neighbour<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let first = shared_array![u32; 32].cast::<u32>();
    let second = shared![u32; 64];
    second[t].set(2);
    thread::sync_threads();
    if t < 32 || BUG {
        *first.add(t) = t as u32; // OutOfBounds
    }
    thread::sync_threads();
    *m.output.add(i) = *first.add(t % 32) + second[63 - t].get();
}

#[kernel(instances(dynamic_shared_too_small = <true>, dynamic_shared_too_small_mended = <false>))]
pub unsafe fn plant_dynamic_shared_too_small<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    // The launch gives 256 bytes.
    let tile = cuda_std::shared::dynamic_shared_mem::<u32>();
    let at = if BUG { 2 * t } else { t };
    *tile.add(at) = 1; // OutOfBounds
    thread::sync_threads();
    *m.output.add(i) = *tile.add(at ^ 2);
}

#[kernel(instances(local_past_end = <true>, local_past_end_mended = <false>))]
pub unsafe fn plant_local_past_end<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let mut table = [0; 8];
    let at = *m.input.add(i) as usize;
    let entry = table.as_mut_ptr().add(if BUG { at } else { at % 8 });
    entry.write_volatile(1); // OutOfBounds
    *m.output.add(i) = table[i % 8];
}

#[kernel(instances(heap_past_end = <true>, heap_past_end_mended = <false>))]
pub unsafe fn plant_heap_past_end<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let mut values = Vec::<u32>::with_capacity(4);
    let last = values.as_mut_ptr().add(if BUG { 4 } else { 3 });
    last.write_volatile(1); // OutOfBounds
    *m.output.add(i) = 1;
}

#[kernel(instances(misaligned_pair = <true>, misaligned_pair_mended = <false>))]
pub unsafe fn plant_misaligned_pair<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let pair = m.input.add(if BUG { t } else { 2 * t }).cast::<u64>();
    let both = *pair; // Misaligned
    *m.output.add(i) = both.count_ones();
}

#[kernel(instances(misaligned_shared = <true>, misaligned_shared_mended = <false>))]
pub unsafe fn plant_misaligned_shared<const BUG: bool>(addresses: Addresses) {
    let (m, t, i) = start(addresses);
    let bytes = shared_array![u32; 128].cast::<u8>();
    let word = bytes.add(t * if BUG { 6 } else { 8 }).cast::<u32>();
    word.write_volatile(1); // Misaligned
    *m.output.add(i) = word.read_volatile();
}

#[kernel(instances(freed_buffer = <true>, freed_buffer_mended = <false>))]
pub unsafe fn plant_freed_buffer<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let value = *(if BUG { m.freed } else { m.input }).add(i); // UseAfterFree
    *m.output.add(i) = value;
}

#[kernel(instances(freed_box = <true>, freed_box_mended = <false>))]
pub unsafe fn plant_freed_box<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let boxed = core::hint::black_box(Box::into_raw(Box::new(i as u32)));
    if BUG {
        drop(Box::from_raw(boxed));
    }
    let value = boxed.read_volatile(); // UseAfterFree
    *m.output.add(i) = value;
    if !BUG {
        drop(Box::from_raw(boxed));
    }
}

#[kernel(instances(host_pointer = <true>, host_pointer_mended = <false>))]
pub unsafe fn plant_host_pointer<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let value = *(if BUG { m.host } else { m.input }).add(i); // InvalidPointer
    *m.output.add(i) = value;
}

#[kernel(instances(null_pointer = <true>, null_pointer_mended = <false>))]
pub unsafe fn plant_null_pointer<const BUG: bool>(addresses: Addresses) {
    let (m, _, i) = start(addresses);
    let optional = *m.input as usize as *mut u32;
    if BUG || !optional.is_null() {
        *optional.add(i) = 1; // InvalidPointer
    }
}
