//! Host functions for the kernels in `gpu`.

use warpsmith::{Device, Kernels, Launch, Result};

/// Loads the kernels onto the GPU or, on a machine without one, onto the simulator.
pub fn load() -> Result<Kernels> {
    Device::open()?.load(warpsmith::include_kernels!("gpu"))
}

/// `a * x + y`, element by element.
pub fn saxpy(kernels: &Kernels, a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    let device = kernels.device();
    let (x, mut y) = (device.upload(x)?, device.upload(y)?);
    kernels.launch(Launch::over(y.len()), gpu::saxpy(a, &x, &mut y))?;
    y.to_vec()
}
