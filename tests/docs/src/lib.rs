//! The code of the README and the manual. It passes by compiling: see `build.rs`.

#![allow(unused, clippy::all, clippy::undocumented_unsafe_blocks)]

use cuda_std::prelude::*;
use warpsmith::{Buffer, Device, Kernels, Launch};

/// Stands for a value that a block takes for granted.
fn given<T>() -> T {
    panic!("the blocks are compiled, never run")
}

include!(concat!(env!("OUT_DIR"), "/blocks.rs"));
