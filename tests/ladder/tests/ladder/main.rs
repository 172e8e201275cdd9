//! The ladder's steps, and each plan of the product on CUDA cores, on either device.

mod plans;
mod profile;
mod steps;

use std::sync::LazyLock;

use warpsmith::{Device, Kernels};

static KERNELS: LazyLock<Kernels> = LazyLock::new(|| cpu::load(&Device::open().unwrap()).unwrap());
