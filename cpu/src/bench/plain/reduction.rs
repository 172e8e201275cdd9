use anyhow::Result;
use bench_kernels::twins::row_sums_raw;
use cpu::{check, data};
use warpsmith::Launch;

use super::nvcc::cuda;
use super::{Duel, Outcome, Rival, Sides, Work};

const ROWS: usize = 16384;
const COLUMNS: usize = 4096;
pub const SHAPE: [usize; 2] = [ROWS, COLUMNS];

pub fn run(duel: &Duel<'_>) -> Result<Outcome> {
    let (device, columns) = (&duel.rig.device, COLUMNS as u32);
    let input = data::normal::<f32>(1, ROWS * COLUMNS);
    let sides = Sides {
        work: Work::Bytes(size_of_val(&input[..])),
        launch: Launch::new(ROWS, gpu::ROW_SUMS_THREADS),
        kernels: &duel.rig.kernels,
        output: device.filled(f32::NAN, ROWS)?,
    };
    let sum = |row: usize| {
        input[row * COLUMNS..][..COLUMNS]
            .iter()
            .map(|&x| f64::from(x))
            .sum()
    };
    duel.run(
        sides,
        &device.upload(&input)?,
        |input, sums| gpu::row_sums((input, SHAPE), sums),
        // SAFETY: these are its parameters, and each row has a block of 256 threads.
        |input, sums| unsafe {
            match duel.rival {
                Rival::Twin => row_sums_raw(input, sums, columns),
                Rival::Nvcc => {
                    cuda!(reduction(input => *const f32, sums => *mut f32, columns => u32))
                }
            }
        },
        |found| Ok(check::each(found, 1e-3, sum)?),
    )
}
