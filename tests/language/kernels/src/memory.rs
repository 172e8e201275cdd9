//! Pointers into the device's own kinds of memory.

use core::hint::black_box;

use cuda_std::prelude::*;
use cuda_std::{address_space, shared_array};

#[address_space(constant)]
static CONSTANTS: [u32; 2] = [7, 8];

/// For a reference to `target` that is there only if `present`: what is read through it, whether it
/// is null to the optimiser, and whether it is null once it has been stored as a number.
#[inline(always)]
fn observe(target: &u32, present: bool, rounds: u32) -> [u32; 3] {
    let mut reference = present.then_some(target);
    // A loop keeps the optimiser from testing `present` instead.
    for round in 0..rounds {
        hint::unroll_by::<1>();
        reference = match reference {
            Some(&value) if value == round + 100 => None,
            None if round == 1000 => Some(target),
            same => same,
        };
    }
    let address = reference.map_or(0, |it| core::ptr::from_ref(it).addr());
    [
        reference.copied().unwrap_or(0),
        reference.is_none().into(),
        (black_box(address) == 0).into(),
    ]
}

/// Observes the first byte of shared, constant and local memory. One thread runs it.
#[kernel]
pub fn first_bytes(present: bool, rounds: u32, results: Each<[[u32; 3]; 3]>) {
    let shared = shared_array![u32; 1];
    // SAFETY: one thread writes the element and then reads it.
    let shared = unsafe {
        shared.write_volatile(7);
        &*shared
    };
    let local = black_box([7, 8]);
    for (i, results) in results {
        *results = [
            observe(shared, present, rounds),
            observe(&CONSTANTS[i], present, rounds),
            observe(&local[i], present, rounds),
        ];
    }
}

#[address_space(local)]
static mut COUNTERS: [u32; 4] = [10, 20, 30, 40];

#[inline(never)]
fn count(index: usize) {
    // SAFETY: each thread has its own counters.
    unsafe {
        COUNTERS[index % 4] += 1;
        COUNTERS[3] += 100;
    }
}

/// Thread `i` counts twice at `i`, in a static that is its own.
#[kernel]
pub fn local_static(results: Each<[u32; 4]>) {
    for (i, results) in results {
        count(i);
        count(i);
        // SAFETY: each thread has its own counters.
        *results = unsafe { COUNTERS };
    }
}
