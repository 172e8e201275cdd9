use anyhow::Result;
use bench_kernels::twins::count_bytes_raw;
use cpu::{check, data};
use warpsmith::Launch;

use super::{Duel, Outcome, Sides, Work};

pub const LEN: usize = 1 << 27;

pub fn run(duel: &Duel<'_>) -> Result<Outcome> {
    let device = &duel.rig.device;
    let bytes = data::random(1, LEN, |random| random.u8(..));
    let mut counts = [0u32; 256];
    bytes.iter().for_each(|&byte| counts[byte as usize] += 1);
    let sides = Sides {
        work: Work::Bytes(LEN),
        launch: Launch::new(8 * device.properties().multiprocessors, 256),
        kernels: &duel.rig.kernels,
        output: device.zeroed(counts.len())?,
    };
    duel.run(
        sides,
        &device.upload(&bytes)?,
        |bytes, counts| gpu::count_bytes(bytes, counts),
        // SAFETY: there are 256 counts, and as many threads in a block.
        |bytes, counts| unsafe { count_bytes_raw(bytes, counts) },
        |found| Ok(check::each(found, 0.0, |bin| counts[bin].into())?),
    )
}
