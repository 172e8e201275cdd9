//! The host and a kernel take turns on the same memory, with no copy between them.

use anyhow::Result;
use warpsmith::Device;

/// Run with `cargo run --example unified`.
pub fn main() -> Result<()> {
    let device = Device::open()?;
    let kernels = cpu::load(&device)?;
    let (mut x, mut sum) = (device.unified(1.0, 1000)?, device.unified(0.0, 1000)?);

    for value in [10.0, 20.0] {
        x.host_mut()?[0] = value;
        x.prefetch()?; // optional: moves the pages before the kernel asks for them
        cpu::vector_add(&kernels, &x, &x, &mut sum)?;
        let first = &sum.host()?[..2]; // waits for the kernel
        assert_eq!(first, [2.0 * value, 2.0]);
        println!("{first:?}");
    }
    Ok(())
}
