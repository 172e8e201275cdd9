use core::hint::black_box;

use cuda_std::atomic::{Atomic, Ordering::Relaxed};
use cuda_std::prelude::*;
use cuda_std::ptr::{AddressSpace, is_in_address_space};
use cuda_std::{Grid, constant, global, mem, misc, shared_array};

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
pub struct Line {
    pub slope: f32,
    pub offset: Option<i8>,
}

#[constant]
pub static LINE: Line = Line {
    slope: 2.0,
    offset: None,
};
#[constant]
pub static SCALE: u32 = 1;
#[global]
pub static TABLE: [u32; 4] = [1, 2, 3, 4];
#[global]
pub static CALLS: Atomic<u64> = Atomic::new(100);
#[global]
pub static PARITIES: [Atomic<u32>; 2] = [const { Atomic::new(0) }; 2];
#[constant]
pub static UNUSED: u8 = 7;

#[kernel]
pub fn use_variables(results: Each<f32>) {
    for (i, result) in results {
        let x = TABLE[i % 4] * *SCALE;
        *result = LINE.slope * x as f32 + f32::from(LINE.offset.unwrap_or(0));
        CALLS.fetch_add(1, Relaxed);
        PARITIES[i % 2].fetch_add(1, Relaxed);
    }
}

/// For global, shared, constant and local memory: one bit for each space that it is in.
#[kernel]
pub fn spaces(buffer: &[u32], found: Each<[u32; 4]>) {
    use AddressSpace::*;
    let local = 0;
    let pointers = [
        buffer.as_ptr(),
        shared_array![u32; 1],
        &raw const *SCALE,
        &raw const local,
    ];
    for (_, found) in found {
        *found = black_box(pointers).map(|pointer| {
            // SAFETY: each points to a `u32`.
            let is_in = |space| unsafe { is_in_address_space(pointer, space) };
            let bits = [Local, Constant, Shared, Global].map(is_in);
            bits.iter().fold(0, |bits, &bit| 2 * bits + u32::from(bit))
        });
    }
}

/// The dynamic and the total size of shared memory, and the cycles that a short sleep took.
#[kernel]
pub fn special_registers(results: Each<[u64; 3]>) {
    black_box(shared_array![u8; 1024]);
    for (_, result) in results {
        let start = misc::clock();
        thread::nanosleep(100);
        thread::grid_fence();
        thread::system_fence();
        let (dynamic, total) = (mem::dynamic_smem_size(), mem::total_smem_size());
        *result = [dynamic.into(), total.into(), misc::clock() - start];
    }
}

#[kernel]
pub fn gathering_barriers(predicates: &[u32], results: Each<[u32; 3]>) {
    let predicate = predicates[thread::rank()];
    let gathered = [
        thread::sync_threads_count(predicate),
        thread::sync_threads_and(predicate),
        thread::sync_threads_or(predicate),
    ];
    results
        .into_iter()
        .for_each(|(_, result)| *result = gathered);
}

/// Each round, every value moves `step` places down and grows by 1. One thread for each value.
#[kernel]
pub fn rotate(grid: Grid, rounds: u32, step: usize, values: Cells<u32>) {
    let rank = thread::rank();
    for _ in 0..rounds {
        let next = values[(rank + step) % values.len()].get();
        grid.sync();
        values[rank].set(next + 1);
        grid.sync();
    }
}
