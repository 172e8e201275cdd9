//! Times a naive product on the simulator beside the same loop run natively, best of five.
//! Its argument is the side of the matrices, 256 by default.

use std::num::NonZero;
use std::time::Instant;

use anyhow::{Result, ensure};
use simulator_kernels::right::{naive_product, native_product};
use warpsmith::sim::with_settings;
use warpsmith::{Device, Launch};

fn seconds(mut run: impl FnMut() -> warpsmith::Result<()>) -> Result<f64> {
    (0..5).try_fold(f64::MAX, |best, _| {
        let start = Instant::now();
        run()?;
        Ok(best.min(start.elapsed().as_secs_f64()))
    })
}

fn main() -> Result<()> {
    let n = std::env::args()
        .nth(1)
        .map_or(Ok(256), |side| side.parse())?;
    let device = Device::open()?;
    ensure!(
        device.is_simulator(),
        "this times the simulator: set WARPSMITH_DEVICE=sim"
    );
    let kernels = device.load(simulator_tests::IMAGE)?;
    let values: Vec<f32> = (0..n * n).map(|i| (i % 7) as f32).collect();
    let (mut expected, other) = (vec![0.0; n * n], values.clone());
    let native = seconds(|| {
        native_product(&values, &other, n, &mut expected);
        Ok(())
    })?;
    println!("{n}³, native: {:.1} ms", 1e3 * native);

    let (a, b, mut c) = (
        device.upload(&values)?,
        device.upload(&other)?,
        device.zeroed(n * n)?,
    );
    for threads in [NonZero::<usize>::MIN, std::thread::available_parallelism()?] {
        for checks in [false, true] {
            let launch = || kernels.launch(Launch::over(n * n), naive_product(&a, &b, n, &mut c));
            let time = with_settings(
                |settings| (settings.checks, settings.threads) = (checks, threads),
                || seconds(launch),
            )?;
            ensure!(c.to_vec()? == expected, "the product is wrong");
            println!(
                "{threads} threads, checks {checks}: {:.1} ms, {:.1} times native",
                1e3 * time,
                time / native
            );
        }
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    println!(
        "{}",
        status
            .lines()
            .find(|line| line.starts_with("VmHWM"))
            .unwrap_or_default()
    );
    Ok(())
}
