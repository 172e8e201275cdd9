//! The CUDA driver API, implemented by the simulator.

use std::ffi::c_void;

use crate::Report;

/// Finds a driver function by its exported name, as `dlsym` does in `libcuda`.
pub fn symbol(_name: &str) -> Option<*const c_void> {
    None
}

/// Runs `f`, and returns the first fault of a driver call that it made on this thread instead of
/// printing it.
pub fn with_report<T>(f: impl FnOnce() -> T) -> (T, Option<Report>) {
    (f(), None)
}
