//! `(x - mean) / sqrt(variance + epsilon) * weight + bias` along each row.

use core::ops::Add;

use cuda_std::bf16;
use cuda_std::collective::Relay;
use cuda_std::prelude::*;

use super::passes::{LONG_THREADS, MAX_THREADS, Parts, Rows, Teams};
use super::{Operation, Real, Sample, fold, median};

#[derive(Clone, Copy)]
struct Normalise {
    epsilon: f32,
    /// A typical element of the row. Values are measured from it, so a large mean costs no precision.
    origin: f32,
}

impl Normalise {
    #[inline(always)]
    fn new<T: Real>(sample: Sample<T>, epsilon: f32) -> Self {
        let origin = median(sample);
        Self { epsilon, origin }
    }
}

impl Operation for Normalise {
    /// The number of elements, their mean, and the sum of their squared distances from it.
    type Summary = [f32; 3];
    const EMPTY: [f32; 3] = [0.0; 3];

    #[inline(always)]
    fn add<const N: usize, const RUNS: usize>(
        self,
        summary: [f32; 3],
        runs: [[f32; N]; RUNS],
    ) -> [f32; 3] {
        let (count, runs) = (
            (N * RUNS) as f32,
            runs.map(|run| run.map(|x| x - self.origin)),
        );
        let mean = fold(runs, |x| x, f32::add) * (1.0 / count);
        let squares = fold(runs, |x| (x - mean) * (x - mean), f32::add);
        Self::merge(summary, [count, mean, squares])
    }

    #[inline(always)]
    fn merge(
        [a_count, a_mean, a_squares]: [f32; 3],
        [b_count, b_mean, b_squares]: [f32; 3],
    ) -> [f32; 3] {
        let (count, distance) = (a_count + b_count, b_mean - a_mean);
        let shift = distance * (b_count / count.max(1.0));
        [
            count,
            a_mean + shift,
            a_squares + b_squares + shift * (distance * a_count),
        ]
    }

    #[inline(always)]
    fn finish(self, [count, mean, squares]: [f32; 3]) -> impl Fn(f32) -> f32 {
        let scale = 1.0 / (squares / count + self.epsilon).sqrt();
        move |x| (x - self.origin - mean) * scale
    }
}

/// Layer norm with a team to a row, which is as long as `weight`.
#[kernel(
    max_threads = MAX_THREADS,
    min_blocks = 2,
    fast_math,
    instances(layer_norm_f32 = <f32, 4>, layer_norm_bf16 = <bf16, 8>)
)]
pub fn layer_norm<T: Real, const N: usize>(
    input: &[T],
    weight: &[T],
    bias: &[T],
    epsilon: f32,
    teams: Teams,
    output: Cells<T>,
) {
    Rows::affine(input, [weight, bias], &output)
        .by_team::<N, _>(teams, |sample| Normalise::new(sample, epsilon));
}

/// Layer norm for long rows. The relay's slots hold three `f32`.
#[kernel(
    max_threads = LONG_THREADS,
    min_blocks = 3,
    fast_math,
    instances(long_layer_norm_f32 = <f32, 4>, long_layer_norm_bf16 = <bf16, 8>)
)]
pub fn long_layer_norm<T: Real, const N: usize>(
    input: &[T],
    weight: &[T],
    bias: &[T],
    epsilon: f32,
    parts: Parts,
    relay: Relay,
    output: Cells<T>,
) {
    Rows::affine(input, [weight, bias], &output)
        .by_part::<N, _>(parts, relay, |sample| Normalise::new(sample, epsilon));
}
