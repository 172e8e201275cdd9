//! Layer norm on rows that fit in registers.

use cuda_std::bf16;
use cuda_std::prelude::*;

use super::{max_threads, min_blocks};
use crate::primitives::rows::passes::Rows;
use crate::primitives::rows::{Real, Teams, median};

/// Layer norm for short rows, of which no thread has over `RUNS` runs. Unaligned ones have two `EDGES`.
#[kernel(
    max_threads = max_threads(RUNS),
    min_blocks = min_blocks(RUNS),
    fast_math,
    instances(
        short_layer_norm_f32_2 = <f32, 4, 2, 0>,
        short_layer_norm_f32_4 = <f32, 4, 4, 0>,
        short_layer_norm_f32_8 = <f32, 4, 8, 0>,
        short_layer_norm_bf16_2 = <bf16, 8, 2, 0>,
        short_layer_norm_bf16_4 = <bf16, 8, 4, 0>,
        edged_layer_norm_f32_4 = <f32, 4, 4, 2>,
        edged_layer_norm_f32_8 = <f32, 4, 8, 2>,
        edged_layer_norm_bf16_3 = <bf16, 8, 3, 2>,
        edged_layer_norm_bf16_4 = <bf16, 8, 4, 2>,
    )
)]
pub fn short_layer_norm<T: Real, const N: usize, const RUNS: usize, const EDGES: usize>(
    input: &[T],
    weight: &[T],
    bias: &[T],
    epsilon: f32,
    teams: Teams,
    output: Cells<T>,
) {
    Rows::affine(input, [weight, bias], &output).in_registers::<N, RUNS, EDGES>(
        teams,
        |sample, values| {
            let (origin, share) = (median(sample), 1.0 / weight.len() as u32 as f32);
            values.map(|x| x - origin);
            let mean = values.sum(|x| x) * share;
            values.map(|x| x - mean);
            let scale = 1.0 / (values.sum(|x| x * x) * share + epsilon).sqrt();
            values.map(|x| x * scale);
        },
    );
}
