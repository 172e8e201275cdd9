use anyhow::Result;
use cpu::{check, data};
use cuda_std::glam::Vec2;
use warpsmith::Launch;

use super::nvcc::cuda;
use super::{Duel, Outcome, Sides, Work};

pub const LEN: usize = 1 << 24;
const RATE: f32 = 0.02;
const VOLATILITY: f32 = 0.3;

pub fn run(duel: &Duel<'_>) -> Result<Outcome> {
    let device = &duel.rig.device;
    let between =
        |seed, low, high: f32| data::random(seed, LEN, |random| low + (high - low) * random.f32());
    let (spots, strikes, years) = (
        between(1, 5.0, 30.0),
        between(2, 1.0, 100.0),
        between(3, 0.25, 10.0),
    );
    let sides = Sides {
        work: Work::Bytes(5 * LEN * size_of::<f32>()),
        launch: Launch::over(LEN),
        kernels: duel.extra,
        output: device.filled(Vec2::NAN, LEN)?,
    };
    let price = |i: usize| {
        prices(
            spots[i / 2].into(),
            strikes[i / 2].into(),
            years[i / 2].into(),
        )[i % 2]
    };
    duel.run(
        sides,
        &[
            device.upload(&spots)?,
            device.upload(&strikes)?,
            device.upload(&years)?,
        ],
        |[spots, strikes, years], prices| {
            bench_kernels::parity::black_scholes(RATE, VOLATILITY, spots, strikes, years, prices)
        },
        // SAFETY: these are its parameters, and all buffers have this length.
        |[spots, strikes, years], prices| unsafe {
            cuda!(black_scholes(
                RATE => f32, VOLATILITY => f32, spots => *const f32, strikes => *const f32,
                years => *const f32, prices => *mut Vec2, LEN as i32 => i32
            ))
        },
        |found| {
            Ok(check::each(
                cuda_std::bytemuck::cast_slice::<_, f32>(found),
                1e-4,
                price,
            )?)
        },
    )
}

/// The call and the put, from the true normal distribution.
fn prices(spot: f64, strike: f64, years: f64) -> [f64; 2] {
    let normal = |d: f64| 0.5 * libm::erfc(-d / std::f64::consts::SQRT_2);
    let discounted = strike * (-f64::from(RATE) * years).exp();
    let spread = f64::from(VOLATILITY) * years.sqrt();
    let d = (spot / discounted).ln() / spread + 0.5 * spread;
    let call = spot * normal(d) - discounted * normal(d - spread);
    [call, call + discounted - spot]
}
