//! Kernels that panic only with debug assertions and overflow checks.

#![no_std]

use cuda_std::prelude::*;

/// Adds `step` to every element, which must not be 7.
#[kernel]
pub fn increment(step: u8, values: Each<u8>) {
    for (_, value) in values {
        debug_assert!(step != 7);
        *value += step;
    }
}
