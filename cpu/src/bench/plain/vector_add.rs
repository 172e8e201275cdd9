use anyhow::Result;
use bench_kernels::twins::vector_add_raw;
use cpu::{check, data};
use warpsmith::Launch;

use super::{Duel, Outcome, Sides, Work};

pub const LEN: usize = 1 << 26;

pub fn run(duel: &Duel<'_>) -> Result<Outcome> {
    let device = &duel.rig.device;
    let (a, b) = (data::normal(1, LEN), data::normal(2, LEN));
    let sides = Sides {
        work: Work::Bytes(3 * LEN * size_of::<f32>()),
        launch: Launch::over(LEN),
        kernels: &duel.rig.kernels,
        output: device.filled(f32::NAN, LEN)?,
    };
    duel.run(
        sides,
        &(device.upload(&a)?, device.upload(&b)?),
        |(a, b), sum| gpu::vector_add(a, b, sum),
        // SAFETY: the lengths agree, and the launch is along x.
        |(a, b), sum| unsafe { vector_add_raw(a, b, sum) },
        |sum| Ok(check::sum(&a, &b, sum)?),
    )
}
