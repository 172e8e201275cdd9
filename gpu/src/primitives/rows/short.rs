//! The kernels for rows that fit in registers.

use cuda_std::bf16;
use cuda_std::prelude::*;

use super::passes::MAX_THREADS;
use super::{Real, layer_norm, softmax};

/// Softmax for short, aligned rows, with `team` threads to each, of which none has over `RUNS` runs.
#[kernel(
    max_threads = MAX_THREADS,
    min_blocks = 2,
    fast_math,
    instances(
        short_softmax_f32_2 = <f32, 4, 2>,
        short_softmax_f32_4 = <f32, 4, 4>,
        short_softmax_bf16_2 = <bf16, 8, 2>,
        short_softmax_bf16_4 = <bf16, 8, 4>,
    )
)]
pub fn short_softmax<T: Real, const N: usize, const RUNS: usize>(
    input: &[T],
    columns: usize,
    team: u32,
    output: Cells<T>,
) {
    softmax::rows(input, columns, &output).in_registers::<N, RUNS>(team, |_, values| {
        let max = values.max();
        values.map(|x| (x - max).exp());
        let scale = 1.0 / values.sum(|x| x);
        values.map(|x| x * scale);
    });
}

/// Layer norm for short, aligned rows, with `team` threads to each, of which none has over `RUNS` runs.
#[kernel(
    max_threads = MAX_THREADS,
    min_blocks = 2,
    fast_math,
    instances(
        short_layer_norm_f32_2 = <f32, 4, 2>,
        short_layer_norm_f32_4 = <f32, 4, 4>,
        short_layer_norm_f32_8 = <f32, 4, 8>,
        short_layer_norm_bf16_2 = <bf16, 8, 2>,
        short_layer_norm_bf16_4 = <bf16, 8, 4>,
    )
)]
pub fn short_layer_norm<T: Real, const N: usize, const RUNS: usize>(
    input: &[T],
    weight: &[T],
    bias: &[T],
    epsilon: f32,
    team: u32,
    output: Cells<T>,
) {
    layer_norm::rows(input, [weight, bias], &output).in_registers::<N, RUNS>(
        team,
        |row, values| {
            let (origin, share) = (layer_norm::typical(row), 1.0 / row.len() as f32);
            values.map(|x| x - origin);
            let mean = values.sum(|x| x) * share;
            values.map(|x| x - mean);
            let scale = 1.0 / (values.sum(|x| x * x) * share + epsilon).sqrt();
            values.map(|x| x * scale);
        },
    );
}
