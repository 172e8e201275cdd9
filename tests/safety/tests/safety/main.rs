//! Safe kernels, on whichever device the machine has. `src/lib.rs` has what must not compile.

mod cells;
mod examples;
mod loops;
mod outputs;
mod warps;

use warpsmith::{Device, Error, Kernels, Result};

fn open() -> Result<(Device, Kernels)> {
    let device = Device::open()?;
    let kernels = device.load(warpsmith::include_kernels!("safety_kernels"))?;
    Ok((device, kernels))
}

/// The message of the panic that `run` causes in a kernel.
fn panic_of(run: impl FnOnce(&Device, &Kernels) -> Result<()>) -> String {
    let (device, kernels) = open().unwrap();
    match run(&device, &kernels).and_then(|()| device.synchronize()) {
        Err(Error::Panic(panic)) => panic.message,
        other => panic!("expected a kernel's panic, but got {other:?}"),
    }
}
