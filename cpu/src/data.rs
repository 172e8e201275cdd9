//! Seeded random inputs.

use half::{bf16, f16};
use rayon::prelude::*;
use warpsmith::Plain;

/// A floating-point element of a buffer.
pub trait Float: Plain + Into<f64> + Send + Sync {
    /// The distance from 1 to the next value.
    const EPSILON: Self;
    /// What an output is filled with, so that an element which was never written shows.
    const NAN: Self;

    /// The nearest value.
    fn from_f32(value: f32) -> Self;
}

macro_rules! float {
    ($($ty:ty: $from_f32:expr),*) => {$(
        impl Float for $ty {
            const EPSILON: Self = <$ty>::EPSILON;
            const NAN: Self = <$ty>::NAN;

            fn from_f32(value: f32) -> Self {
                $from_f32(value)
            }
        }
    )*};
}

float!(f32: f32::from, f64: f64::from, f16: f16::from_f32, bf16: bf16::from_f32);

/// `len` values from `draw`, made on all cores. They depend on the seed alone.
pub fn random<T: Copy + Send + Sync>(
    seed: u64,
    len: usize,
    draw: impl Fn(&mut fastrand::Rng) -> T + Sync,
) -> Vec<T> {
    const CHUNK: usize = 1 << 16;
    let mut root = fastrand::Rng::with_seed(seed);
    let generators = Vec::from_iter((0..len.div_ceil(CHUNK)).map(|_| root.fork()));
    let mut values: Vec<T> = rayon::iter::repeat_n(draw(&mut root), len).collect();
    let chunks = values.par_chunks_mut(CHUNK).zip(generators);
    chunks.for_each(|(chunk, mut generator)| chunk.fill_with(|| draw(&mut generator)));
    values
}

/// `len` values from the standard normal distribution.
pub fn normal<T: Float>(seed: u64, len: usize) -> Vec<T> {
    random(seed, len, |generator| {
        let radius = (-2.0 * (1.0 - generator.f32()).ln()).sqrt();
        T::from_f32(radius * (std::f32::consts::TAU * generator.f32()).cos())
    })
}
