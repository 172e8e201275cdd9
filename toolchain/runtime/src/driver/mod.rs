//! The seam between a program and the CUDA driver.
//!
//! This crate defines every `cu*` function that `cust` calls, and forwards each to a
//! `libcuda.so.1` opened at run time, or to the simulator. A program therefore starts on a machine
//! without CUDA, and everything above the seam is the same code on both devices.
//!
//! The simulator is chosen only where no driver is installed. `WARPSMITH_DEVICE=gpu` or `sim`
//! forces the choice, which holds for the whole process.

mod forward;
pub(crate) mod functions;
mod hooks;
mod library;
pub(crate) mod mailbox;
mod status;

use std::ffi::c_void;

pub use library::Unavailable;
pub(crate) use library::{Driver, driver};
pub(crate) use status::Status;

use crate::{Error, Result};

/// Finds a driver function by its exported name, for those that are newer than `cust::sys`.
///
/// Call it through [`Device::call`](crate::Device::call), and declare its result as `u32`.
pub fn function(name: &str) -> Result<*const c_void> {
    driver()?
        .symbol(name)
        .ok_or_else(|| Error::MissingFunction { name: name.into() })
}
