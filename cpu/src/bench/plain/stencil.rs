use anyhow::Result;
use bench_kernels::twins::stencil_raw;
use cpu::{check, data};
use warpsmith::Launch;

use super::nvcc::cuda;
use super::{Duel, Outcome, Rival, Sides, Work};

const SIDE: usize = 8192;
pub const SHAPE: [usize; 2] = [SIDE; 2];

pub fn run(duel: &Duel<'_>) -> Result<Outcome> {
    let (device, side) = (&duel.rig.device, SIDE as u32);
    let input = data::normal::<f32>(1, SIDE * SIDE);
    let sides = Sides {
        work: Work::Bytes(2 * size_of_val(&input[..])),
        launch: Launch::over(SHAPE),
        kernels: &duel.rig.kernels,
        output: device.filled(f32::NAN, input.len())?,
    };
    duel.run(
        sides,
        &device.upload(&input)?,
        |input, output| gpu::stencil((input, SHAPE), (output, SHAPE)),
        // SAFETY: these are its parameters, both buffers have this shape, and so has the launch.
        |input, output| unsafe {
            match duel.rival {
                Rival::Twin => stencil_raw(input, output, side, side),
                Rival::Nvcc => cuda!(stencil(input => *const f32, output => *mut f32, side => u32, side => u32)),
            }
        },
        |found| Ok(check::stencil(&input, SIDE, found)?),
    )
}
