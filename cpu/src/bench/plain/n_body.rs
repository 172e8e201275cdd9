use anyhow::Result;
use cpu::{check, data};
use cuda_std::glam::{DVec3, Vec4};
use warpsmith::Launch;

use super::nvcc::cuda;
use super::{Duel, Outcome, Sides, Work};

pub const BODIES: usize = 1 << 17;

/// One body in this many has its pull recomputed.
const SAMPLING: usize = 257;

pub fn run(duel: &Duel<'_>) -> Result<Outcome> {
    let device = &duel.rig.device;
    let bodies = data::random(1, BODIES, |random| {
        Vec4::from([(); 4].map(|()| random.f32()))
    });
    let sides = Sides {
        // By custom a pair counts as 20 operations.
        work: Work::Operations(20.0 * (BODIES * BODIES) as f64),
        launch: Launch::over(BODIES),
        kernels: duel.extra,
        output: device.filled(Vec4::NAN, BODIES)?,
    };
    let pull = |own: Vec4| -> DVec3 {
        let from = |other: &Vec4| {
            let apart = (other.as_dvec4() - own.as_dvec4()).truncate();
            let square = apart.length_squared() + 0.01;
            apart * f64::from(other.w) / (square * square.sqrt())
        };
        bodies.iter().map(from).sum()
    };
    duel.run(
        sides,
        &device.upload(&bodies)?,
        |bodies, pulls| bench_kernels::parity::n_body(bodies, pulls),
        // SAFETY: these are its parameters, and both buffers have this length.
        |bodies, pulls| unsafe {
            cuda!(n_body(bodies => *const Vec4, pulls => *mut Vec4, BODIES as i32 => i32))
        },
        |found| {
            let sample = found
                .iter()
                .step_by(SAMPLING)
                .flat_map(|it| it.truncate().to_array());
            let expected = |i: usize| pull(bodies[i / 3 * SAMPLING])[i % 3];
            Ok(check::each(
                &Vec::from_iter(sample),
                1e-4 * BODIES as f64,
                expected,
            )?)
        },
    )
}
