//! Doubles a long vector in chunks on several streams, so that uploads, kernels and downloads overlap.

use anyhow::Result;
use warpsmith::Device;

const STREAMS: usize = 3;
const CHUNK: usize = 1 << 15;
const LEN: usize = 8 * CHUNK;

/// Run with `cargo run --example overlap`.
pub fn main() -> Result<()> {
    let device = Device::open()?;
    let kernels = cpu::load(&device)?;
    // Only a copy to or from pinned memory leaves the host free to queue the next.
    let (mut input, mut output) = (device.pinned(0.0, LEN)?, device.pinned(0.0, LEN)?);
    input
        .host_mut()?
        .copy_from_slice(&cpu::data::normal(1, LEN));

    let mut lanes = Vec::new();
    for _ in 0..STREAMS {
        let stream = device.new_stream()?;
        // A buffer's copies are queued on the stream of the handle that made it.
        let (x, sum) = (
            stream.device().zeroed(CHUNK)?,
            stream.device().zeroed(CHUNK)?,
        );
        lanes.push((stream, x, sum));
    }
    for (turn, start) in (0..LEN).step_by(CHUNK).enumerate() {
        let ((stream, x, sum), chunk) = (&mut lanes[turn % STREAMS], start..start + CHUNK);
        x.copy_from(input.slice(chunk.clone()))?;
        cpu::vector_add(&kernels.on(stream), &*x, &*x, &mut *sum)?;
        output.slice_mut(chunk).on(stream).copy_from(&*sum)?;
    }

    // This is the first call that waits, and it waits for all three streams.
    let (doubled, input) = (output.host()?, input.host()?);
    cpu::check::sum(input, input, doubled)?;
    println!("doubled {LEN} numbers on {STREAMS} streams");
    Ok(())
}
