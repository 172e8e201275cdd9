//! The tensor-core device API, on the simulator or on a GPU of sm_90.

mod clusters;
mod copies;
mod planted;
mod products;

use warpsmith::{Device, Kernels, Result};

fn open() -> Result<(Device, Kernels)> {
    let device = Device::open()?;
    let kernels = device.load(warpsmith::include_kernels!("tensor_kernels"))?;
    Ok((device, kernels))
}
