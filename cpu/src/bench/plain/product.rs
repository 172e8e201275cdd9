use anyhow::Result;
use bench_kernels::twins::sgemm_shared_tiles_raw;
use cpu::check::Product;
use cpu::data;
use cuda_std::launch::Call;
use gpu::ladder::{coalesced, naive, shared_tiles};
use warpsmith::{Buffer, Launch};

use super::nvcc::cuda;
use super::{Duel, Outcome, Rival, Sides, Work};

pub const SIDE: usize = 2048;
const SHAPE: [usize; 2] = [SIDE; 2];
const N: u32 = SIDE as u32;

type Multiply = for<'a> fn(&'a [Buffer<f32>; 2], &'a mut Buffer<f32>) -> Call<'a>;

macro_rules! in_cuda {
    ($name:ident) => {
        // SAFETY: these are its parameters, all three matrices have this side, and so has the launch.
        |[a, b], c| unsafe {
            cuda!($name(a => *const f32, b => *const f32, c => *mut f32, N => u32, N => u32, N => u32))
        }
    };
}

pub fn naive(duel: &Duel<'_>) -> Result<Outcome> {
    let ours: Multiply = |[a, b], c| naive::sgemm_naive((a, SHAPE), (b, SHAPE), (c, SHAPE));
    run(duel, coalesced::BLOCK, ours, in_cuda!(naive_product))
}

pub fn tiled(duel: &Duel<'_>) -> Result<Outcome> {
    let ours: Multiply =
        |[a, b], c| shared_tiles::sgemm_shared_tiles((a, SHAPE), (b, SHAPE), (c, SHAPE));
    let rival: Multiply = match duel.rival {
        // SAFETY: all three matrices have this side, and so has the launch, in blocks of 32 × 32.
        Rival::Twin => |[a, b], c| unsafe { sgemm_shared_tiles_raw(a, b, c, N, N, N) },
        Rival::Nvcc => in_cuda!(tiled_product),
    };
    run(duel, [shared_tiles::SIDE; 2], ours, rival)
}

fn run(duel: &Duel<'_>, block: [usize; 2], ours: Multiply, rival: Multiply) -> Result<Outcome> {
    let (device, product) = (&duel.rig.device, Product::new(SIDE, SIDE, SIDE));
    let [a, b] = [1, 2].map(|seed| data::normal::<f32>(seed, SIDE * SIDE));
    let sides = Sides {
        work: Work::Operations(product.operations()),
        launch: Launch::over(SHAPE).block(block),
        kernels: &duel.rig.kernels,
        output: device.filled(f32::NAN, SIDE * SIDE)?,
    };
    let inputs = [device.upload(&a)?, device.upload(&b)?];
    duel.run(sides, &inputs, ours, rival, |c| {
        Ok(product.check(&a, &b, c).map(drop)?)
    })
}
