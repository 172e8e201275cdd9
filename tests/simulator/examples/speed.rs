//! Times a naive product on the simulator beside the same loop run natively, best of five.
//! Its argument is the side of the matrices, 256 by default.

use std::num::NonZero;
use std::time::Duration;

use anyhow::{Result, ensure};
use rustix::time::{ClockId, clock_gettime};
use simulator_kernels::right::{look_back, naive_product, native_product};
use warpsmith::sim::with_settings;
use warpsmith::{Device, Launch};

const ONE: NonZero<usize> = NonZero::<usize>::MIN;

/// The least time that `run` takes. On one thread that is CPU time, which other programs disturb less.
fn seconds(threads: NonZero<usize>, mut run: impl FnMut() -> warpsmith::Result<()>) -> Result<f64> {
    let clock = if threads == ONE {
        ClockId::ThreadCPUTime
    } else {
        ClockId::Monotonic
    };
    (0..5).try_fold(f64::MAX, |best, _| {
        let start = clock_gettime(clock);
        with_settings(|settings| settings.threads = threads, &mut run)?;
        let time = Duration::try_from(clock_gettime(clock) - start)?;
        Ok(best.min(time.as_secs_f64()))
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
    let native = seconds(ONE, || {
        native_product(&values, &other, n, &mut expected);
        Ok(())
    })?;
    println!("{n}³, native: {:.1} ms", 1e3 * native);

    let (a, b, mut c) = (
        device.upload(&values)?,
        device.upload(&other)?,
        device.zeroed(n * n)?,
    );
    for threads in [ONE, std::thread::available_parallelism()?] {
        for checks in [false, true] {
            let launch = || kernels.launch(Launch::over(n * n), naive_product(&a, &b, n, &mut c));
            let time = with_settings(
                |settings| settings.checks = checks,
                || seconds(threads, launch),
            )?;
            ensure!(c.to_vec()? == expected, "the product is wrong");
            println!(
                "{threads} threads, checks {checks}: {:.1} ms, {:.1} times native",
                1e3 * time,
                time / native
            );
        }
    }
    // Each block of this scan acquires all that the earlier ones did, the worst case for the checks.
    let blocks = (n * n * n / 1024).max(1);
    let (mut ones, mut sums) = (device.filled(1u32, blocks)?, device.zeroed::<u32>(blocks)?);
    let time = seconds(ONE, || {
        let mut state = device.zeroed::<u32>(blocks + 1)?;
        // SAFETY: it has one thread and one value for each block, and zeroed flags.
        kernels.launch(Launch::new(blocks, 1), unsafe {
            look_back(&mut ones, &mut sums, &mut state)
        })
    })?;
    println!("a look-back scan of {blocks} blocks: {:.1} ms", 1e3 * time);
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
