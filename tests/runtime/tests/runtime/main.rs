//! The runtime, through its public interface, on whichever device the machine has.

mod buffers;
mod choice;
mod foreign;
mod graphs;
mod host_memory;
mod launches;
mod modules;
mod panics;
mod plain_cust;
mod scratch;
mod streams;

use std::fmt::Debug;

use warpsmith::{Device, Image, Kernels, Launch, Result, Slice, SliceMut};

const IMAGE: Image = warpsmith::include_kernels!("runtime_kernels");

const LEN: u32 = 64;

fn open() -> Result<(Device, Kernels)> {
    let device = Device::open()?;
    let kernels = device.load(IMAGE)?;
    Ok((device, kernels))
}

fn count(len: u32) -> Vec<u32> {
    (0..len).collect()
}

/// The rounds that keep `slow_copy` busy for milliseconds on a GPU.
fn slow_rounds(device: &Device) -> u32 {
    if device.is_simulator() { 10 } else { 4_000_000 }
}

/// Queues a copy that, on a GPU, is still running when the next call is made.
fn copy_slowly<'a>(
    kernels: &Kernels,
    from: impl Into<Slice<'a, u32>>,
    to: impl Into<SliceMut<'a, u32>>,
) -> Result<()> {
    let rounds = slow_rounds(kernels.device());
    kernels.launch(
        Launch::over(LEN),
        runtime_kernels::slow_copy(rounds, from.into(), to.into()),
    )
}

/// Asserts that `result` is an error whose message has each of `parts`.
#[track_caller]
fn assert_says<T: Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.expect_err("this should fail").to_string();
    for part in parts {
        assert!(message.contains(part), "no {part:?} in: {message}");
    }
}
