use anyhow::Result;
use cpu::{check, data};
use warpsmith::Launch;

use super::nvcc::cuda;
use super::{Duel, Outcome, Sides, Work};

pub const LEN: usize = 1 << 26;
const A: f32 = 1.7;

pub fn run(duel: &Duel<'_>) -> Result<Outcome> {
    let device = &duel.rig.device;
    let (x, y) = (data::normal::<f32>(1, LEN), data::normal(2, LEN));
    let sides = Sides {
        work: Work::Bytes(3 * LEN * size_of::<f32>()),
        launch: Launch::over(LEN),
        kernels: duel.extra,
        output: device.upload(&y)?,
    };
    duel.run(
        sides,
        &device.upload(&x)?,
        |x, y| bench_kernels::parity::saxpy(A, x, y),
        // SAFETY: these are its parameters, and both buffers have this length.
        |x, y| unsafe { cuda!(saxpy(A => f32, x => *const f32, y => *mut f32, LEN as i32 => i32)) },
        |found| Ok(check::each(found, 0.0, |i| A.mul_add(x[i], y[i]).into())?),
    )
}
