//! The program behind `cargo xtask run` and `cargo xtask bench`.

use anyhow::Result;
use warpsmith::timing::Timer;
use warpsmith::{Kernels, Launch};

fn main() -> Result<()> {
    let kernels = cpu::load()?;
    println!("on {}", kernels.device().properties().name);
    match std::env::args().nth(1).as_deref() {
        Some("bench") => bench(&kernels),
        _ => run(&kernels),
    }
}

fn run(kernels: &Kernels) -> Result<()> {
    let y = cpu::saxpy(kernels, 2.0, &[1.0, 2.0, 3.0], &[10.0, 20.0, 30.0])?;
    println!("2 * [1, 2, 3] + [10, 20, 30] = {y:?}");
    Ok(())
}

fn bench(kernels: &Kernels) -> Result<()> {
    let (device, len) = (kernels.device(), 50_000_000);
    let mut timer = Timer::new(device)?;
    let (x, mut y) = (device.filled(0.5, len)?, device.filled(1.5, len)?);
    let saxpy = |_| kernels.launch(Launch::over(len), gpu::saxpy(2.0, &x, &mut y));
    println!("saxpy of {len}: {}", timer.measure(1, saxpy)?[0]);
    Ok(())
}
