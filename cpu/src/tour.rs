//! The tour: allocate, copy, launch and copy back, for each kernel.

use std::time::{Duration, Instant};

use anyhow::Result;
use cpu::check::{self, Product};
use cpu::data;
use cpu::ladder::{self, Shape, Step};
use warpsmith::timing::Timer;
use warpsmith::{Device, Kernels};

use crate::bench::Work;

pub fn run() -> Result<()> {
    let device = Device::open()?;
    let properties = device.properties();
    println!(
        "{}: {}, {} multiprocessors, {} MiB",
        properties.name,
        properties.architecture,
        properties.multiprocessors,
        properties.memory >> 20
    );
    let kernels = cpu::load(&device)?;
    vector_add(&kernels)?;
    matrix_ladder(&kernels)
}

fn vector_add(kernels: &Kernels) -> Result<()> {
    let device = kernels.device();
    let len = if device.is_simulator() {
        100_000
    } else {
        50_000_000
    };
    println!("\nAdding two vectors of {len} elements");

    let (host_a, host_b) = (data::normal(1, len), data::normal(2, len));
    let (a, b) = (device.upload(&host_a)?, device.upload(&host_b)?);
    let mut sum = device.filled(f32::NAN, len)?;
    let work = Work::Bytes(3 * size_of_val(&host_a[..]));
    let time = time(device, work, || cpu::vector_add(kernels, &a, &b, &mut sum))?;
    check::sum(&host_a, &host_b, &sum.to_vec()?)?;

    println!("  {:<22}{time}   exact", "vector_add");
    Ok(())
}

fn matrix_ladder(kernels: &Kernels) -> Result<()> {
    let device = kernels.device();
    let [m, n, k] = if device.is_simulator() {
        [100, 90, 80]
    } else {
        [2048; 3]
    };
    println!("\nMultiplying {m} × {k} by {k} × {n}, one idea a step");

    let product = Product::new(m, n, k);
    let (host_a, host_b) = (data::normal::<f32>(1, m * k), data::normal(2, k * n));
    let (a, b) = (device.upload(&host_a)?, device.upload(&host_b)?);
    for step in Step::ALL {
        let mut c = device.filled(f32::NAN, m * n)?;
        let multiply = || ladder::multiply(kernels, step, Shape { m, n, k }, &a, &b, &mut c);
        let time = time(device, Work::Operations(product.operations()), multiply)?;
        let error = product.check(&host_a, &host_b, &c.to_vec()?)?;
        println!("  {:<22}{time}   error {error:.1e}", step.name());
    }
    Ok(())
}

/// Runs `launch`, and describes how long it takes. The simulator runs it once and has no rate.
fn time(
    device: &Device,
    work: Work,
    mut launch: impl FnMut() -> cpu::Result<()>,
) -> Result<String> {
    if device.is_simulator() {
        let start = Instant::now();
        launch()?;
        return Ok(format!(
            "simulated in {:>7.1} ms",
            start.elapsed().as_secs_f64() * 1e3
        ));
    }
    let mut timer = Timer::new(device)?.budget(Duration::from_millis(50));
    let timing = timer.measure(1, |_| launch())?[0];
    Ok(format!("{timing:>17} {:>14}", work.describe(timing.median)))
}
