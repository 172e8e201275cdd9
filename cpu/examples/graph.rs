//! Records twenty small launches once, then queues them all with one call for each new input.

use anyhow::Result;
use warpsmith::Device;

const LEN: usize = 256;

/// Run with `cargo run --example graph`.
pub fn main() -> Result<()> {
    let device = Device::open()?;
    let kernels = cpu::load(&device)?;
    let (mut step, mut total) = (device.zeroed(LEN)?, device.zeroed(LEN)?);

    let mut add_twenty_steps = device.capture(|| {
        let mut halfway = device.zeroed(LEN)?; // dropped in the capture, so the graph keeps it
        (0..10).try_for_each(|_| {
            cpu::vector_add(&kernels, &total, &step, &mut halfway)?;
            cpu::vector_add(&kernels, &halfway, &step, &mut total)
        })
    })?;

    for value in [1.0, 100.0] {
        step.fill(value)?;
        add_twenty_steps.replay((&step, &mut total))?;
    }
    assert_eq!(total.to_vec()?, [2020.0; LEN]);
    println!("two replays ran forty launches");
    Ok(())
}
