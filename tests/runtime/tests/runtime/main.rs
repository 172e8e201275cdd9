//! The runtime, through its public interface, on whichever device the machine has.

mod buffers;
mod choice;
mod launches;
mod modules;
mod panics;
mod plain_cust;
mod scratch;
mod streams;

use std::fmt::Debug;

use warpsmith::{Device, Image, Kernels, Result};

const IMAGE: Image = warpsmith::include_kernels!("runtime_kernels");

fn open() -> Result<(Device, Kernels)> {
    let device = Device::open()?;
    let kernels = device.load(IMAGE)?;
    Ok((device, kernels))
}

fn count(len: u32) -> Vec<u32> {
    (0..len).collect()
}

/// Asserts that `result` is an error whose message has each of `parts`.
#[track_caller]
fn assert_says<T: Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.expect_err("this should fail").to_string();
    for part in parts {
        assert!(message.contains(part), "no {part:?} in: {message}");
    }
}
