//! Kernels with planted bugs, and right ones that a checker could take for wrong.
//!
//! Each planted kernel has one bug if `BUG` is true, and none otherwise. A comment marks the line
//! that the report must name first, with its kind. A race has two such lines, unless one line races with itself. They are launched
//! as two blocks of 64 threads.

// Half of these kernels are unsound on purpose.
#![allow(missing_docs, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

pub mod addresses;
pub mod races;
pub mod right;
pub mod unwritten;
pub mod waits;

use cuda_std::atomic::Atomic;
use cuda_std::prelude::*;

/// The length of each buffer, and the number of threads.
pub const LEN: usize = 128;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Memory {
    /// Holds 0, 1, 2 and so on.
    pub input: *mut u32,
    /// Zeroed.
    pub output: *mut u32,
    /// Never written.
    pub fresh: *mut u32,
    pub freed: *mut u32,
    pub host: *mut u32,
}

/// [`Memory`] as the host passes it.
pub type Addresses = [u64; 5];

/// The buffers, and the thread's place in its block and in the grid.
#[inline(always)]
fn start(addresses: Addresses) -> (Memory, usize, usize) {
    let [input, output, fresh, freed, host] = addresses.map(|address| address as *mut u32);
    (
        Memory {
            input,
            output,
            fresh,
            freed,
            host,
        },
        thread::thread_idx_x() as usize,
        thread::rank(),
    )
}

#[inline(always)]
unsafe fn atomic<'a>(word: *mut u32) -> &'a Atomic<u32> {
    Atomic::from_ptr(word)
}
