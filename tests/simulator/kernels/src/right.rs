//! Right programs that lean on the finer points of the memory model.

use core::mem::MaybeUninit;

use cuda_std::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use cuda_std::atomic::{Atomic, Device, fence};
use cuda_std::prelude::*;

/// Replaces each block's value with the sum up to it, by decoupled look-back. `state` is zeroed.
#[kernel]
pub unsafe fn look_back(values: *mut u32, sums: *mut u32, state: &[Atomic<u32>]) {
    let (ticket, flags) = (&state[0], &state[1..]);
    let block = ticket.fetch_add(1, Relaxed) as usize;
    flags[block].store(1, Release);
    let mut sum = *values.add(block);
    for earlier in (0..block).rev() {
        let flag = loop {
            if let flag @ 1.. = flags[earlier].load(Acquire) {
                break flag;
            }
        };
        if flag == 2 {
            sum += *sums.add(earlier);
            break;
        }
        sum += *values.add(earlier);
    }
    *sums.add(block) = sum;
    flags[block].store(2, Release);
}

/// Every thread writes its number, and the last block to finish adds them all into `state[1]`.
#[kernel]
pub unsafe fn last_block_sums(partial: *mut u32, state: &[Atomic<u32>]) {
    let (is_last, t) = (shared![u32], thread::thread_idx_x() as usize);
    *partial.add(thread::rank()) = thread::rank() as u32;
    thread::sync_threads();
    if t == 0 {
        fence::<Device>(AcqRel);
        let finished = state[0].fetch_add(1, Relaxed) as usize + 1;
        fence::<Device>(AcqRel);
        is_last.set((finished == thread::block_count()).into());
    }
    thread::sync_threads();
    if is_last.get() == 1 {
        let own = (t..thread::count()).step_by(thread::block_size() as usize);
        state[1].fetch_add(own.map(|i| *partial.add(i)).sum(), Relaxed);
    }
}

/// Rotates the values by one block, `rounds` times.
#[kernel]
pub unsafe fn rotate(grid: cuda_std::Grid, values: *mut u32, rounds: u32) {
    for _ in 0..rounds {
        let next = *values.add((thread::rank() + thread::block_size() as usize) % thread::count());
        grid.sync();
        *values.add(thread::rank()) = next;
        grid.sync();
    }
}

/// Every thread, of every warp, takes one lock and adds to a plain counter.
#[kernel]
pub unsafe fn locked_count(lock: &[Atomic<u32>], count: *mut u32) {
    while lock[0].compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    *count += 1;
    lock[0].store(0, Release);
}

/// Threads take turns from the last to the first, each waiting for one that starts after it.
#[kernel]
pub unsafe fn relay(turn: &[Atomic<u32>], order: *mut u32) {
    let own = (thread::count() - 1 - thread::rank()) as u32;
    while turn[0].load(Acquire) != own {}
    *order.add(own as usize) = thread::rank() as u32;
    turn[0].store(own + 1, Release);
}

/// Sums a warp's lane numbers through shared memory, with ever fewer lanes taking part.
#[kernel]
pub unsafe fn warp_synchronous_sum(sum: *mut u32) {
    let (cells, lane) = (shared![u32; 32], thread::thread_idx_x() as usize);
    cells[lane].set(lane as u32);
    for step in [16, 8, 4, 2, 1] {
        if lane < 2 * step {
            cuda_std::warp::sync_warp(u32::MAX >> (32 - 2 * step));
        }
        if lane < step {
            cells[lane].set(cells[lane].get() + cells[lane + step].get());
        }
    }
    if lane == 0 {
        *sum = cells[0].get();
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Padded {
    tag: u8,
    value: u32,
    spare: MaybeUninit<u64>,
}

/// Writes a struct's fields into fresh memory, copies it whole with its padding, and reads the copy.
#[kernel]
pub unsafe fn copy_padding(first: *mut u128, second: *mut u128, sums: *mut u32) {
    let (first, second, t) = (
        first.cast::<Padded>(),
        second.cast::<Padded>(),
        thread::rank(),
    );
    (*first.add(t)).tag = 3;
    (*first.add(t)).value = t as u32;
    thread::sync_threads();
    *second.add(t) = *first.add(t ^ 1);
    thread::sync_threads();
    let copy = second.add(t ^ 1).read_volatile();
    *sums.add(t) = u32::from(copy.tag) + copy.value;
}

/// Loads and computes with cells that nothing wrote, and then chooses another value.
#[kernel]
pub unsafe fn load_and_discard(written: u32, results: *mut u32) {
    let (cells, t) = (shared![u32; 64], thread::thread_idx_x());
    if t < written {
        cells[t as usize].set(t);
    }
    thread::sync_threads();
    let tripled = 3 * cells[t as usize].as_ptr().read_volatile();
    *results.add(t as usize) = core::hint::select_unpredictable(t < written, tripled, 0);
}

/// Calls itself `depth` times, with a frame that the compiler cannot remove.
#[kernel]
pub fn recurse(depth: u32, results: Each<u32>) {
    #[inline(never)]
    fn descend(depth: &u32) -> u32 {
        if *depth == 0 {
            0
        } else {
            core::hint::black_box(descend(core::hint::black_box(&(depth - 1)))) + 1
        }
    }
    for (_, result) in results {
        *result = descend(&depth);
    }
}

/// Neighbouring threads write neighbouring bytes.
#[kernel]
pub fn own_bytes(bytes: Each<u8>) {
    for (i, byte) in bytes {
        *byte += i as u8;
    }
}

/// A sum whose bits depend on the order of its additions.
#[kernel]
pub fn float_sum(values: &[f32], sum: &[Atomic<f32>]) {
    sum[0].fetch_add(values[thread::rank()], Relaxed);
}

/// One thread for each element of a square product.
#[kernel]
pub fn naive_product(a: &[f32], b: &[f32], n: usize, c: Each<f32>) {
    for (i, c) in c {
        *c = naive_element(a, b, n, i);
    }
}

/// Element `i` of a square product, on the device and on the host.
#[inline]
pub fn naive_element(a: &[f32], b: &[f32], n: usize, i: usize) -> f32 {
    let (row, column, mut sum) = (i / n, i % n, 0.0);
    for k in 0..n {
        sum += a[row * n + k] * b[k * n + column];
    }
    sum
}

/// The whole product on the host. This package is optimised in every profile, to be a fair peer.
#[cfg(not(target_os = "cuda"))]
pub fn native_product(a: &[f32], b: &[f32], n: usize, c: &mut [f32]) {
    for (i, c) in c.iter_mut().enumerate() {
        *c = naive_element(a, b, n, i);
    }
}
