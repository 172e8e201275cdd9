//! Lets occupancy choose a launch's size, whatever the length of the data.

use anyhow::{Context, Result};
use warpsmith::{Device, Launch};

const LEN: usize = 100_000;

/// Run with `cargo run --example occupancy`.
pub fn main() -> Result<()> {
    let device = Device::open()?;
    let kernels = cpu::load(&device)?;
    let (x, mut sum) = (device.filled(1.0, LEN)?, device.zeroed(LEN)?);

    // The kernel's `Each` shares the elements out among however many threads there are.
    let (launch, call) = (Launch::by_occupancy(), gpu::vector_add(&x, &x, &mut sum));
    let (grid, block) = kernels.shape(launch, &call)?.context("no block fits")?;
    kernels.launch(launch, call)?;

    assert_eq!(sum.to_vec()?, vec![2.0; LEN]);
    println!("{grid} blocks of {block} threads fill the device");
    Ok(())
}
