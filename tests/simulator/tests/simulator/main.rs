//! The simulator, through the runtime and through the bare driver API.

mod device;
mod instructions;
mod malformed;
mod nvcc;
mod planted;
mod raw;
mod right;

use warpsmith::{Device, Kernels};

fn kernels() -> Kernels {
    Device::open()
        .unwrap()
        .load(simulator_tests::IMAGE)
        .unwrap()
}
