//! Lists the devices, and runs a kernel on the one with the most multiprocessors.

use anyhow::{Context, Result};
use warpsmith::Device;

/// Run with `cargo run --example devices`.
pub fn main() -> Result<()> {
    let listed = Device::list()?;
    for it in &listed {
        let (ordinal, name, gibibytes) = (it.ordinal, &it.name, it.memory >> 30);
        println!(
            "{ordinal}: {name}, {}, {} multiprocessors, {gibibytes} GiB",
            it.architecture, it.multiprocessors
        );
    }
    let largest = listed.iter().max_by_key(|it| it.multiprocessors);
    let device = Device::open_nth(largest.context("there is no device")?.ordinal)?;

    let (x, mut sum) = (device.upload(&[1.0, 2.0])?, device.zeroed(2)?);
    cpu::vector_add(&cpu::load(&device)?, &x, &x, &mut sum)?;
    assert_eq!(sum.to_vec()?, [2.0, 4.0]);
    println!("ran on {device:?}");
    Ok(())
}
