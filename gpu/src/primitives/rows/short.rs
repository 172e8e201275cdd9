//! The kernels for rows that fit in registers.

use cuda_std::bf16;
use cuda_std::prelude::*;

use super::{Real, SHORT_THREADS, Teams, layer_norm, softmax};

/// The most threads in a block whose threads hold so many runs.
const fn max_threads(runs: usize) -> usize {
    if runs > 2 {
        SHORT_THREADS
    } else {
        SHORT_THREADS / 2
    }
}

/// With two runs each, more threads keep more bytes in flight. A multiprocessor of sm_75 has too few.
const fn min_blocks(runs: usize) -> usize {
    match runs {
        ..=2 if cfg!(target_feature = "compute_80") => 3,
        _ => 1,
    }
}

/// Softmax for short rows, of which no thread has over `RUNS` runs. Unaligned ones have two `EDGES`.
#[kernel(
    max_threads = max_threads(RUNS),
    min_blocks = min_blocks(RUNS),
    fast_math,
    instances(
        short_softmax_f32_2 = <f32, 4, 2, 0>,
        short_softmax_f32_4 = <f32, 4, 4, 0>,
        short_softmax_bf16_2 = <bf16, 8, 2, 0>,
        short_softmax_bf16_4 = <bf16, 8, 4, 0>,
        edged_softmax_f32_4 = <f32, 4, 4, 2>,
        edged_softmax_bf16_3 = <bf16, 8, 3, 2>,
        edged_softmax_bf16_4 = <bf16, 8, 4, 2>,
    )
)]
pub fn short_softmax<T: Real, const N: usize, const RUNS: usize, const EDGES: usize>(
    input: &[T],
    columns: usize,
    teams: Teams,
    output: Cells<T>,
) {
    softmax::rows(input, columns, &output).in_registers::<N, RUNS, EDGES>(teams, |_, values| {
        let max = values.max();
        values.map(|x| (x - max).exp());
        let scale = 1.0 / values.sum(|x| x);
        values.map(|x| x * scale);
    });
}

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
    layer_norm::rows(input, [weight, bias], &output).in_registers::<N, RUNS, EDGES>(
        teams,
        |sample, values| {
            let (origin, share) = (layer_norm::origin(sample), 1.0 / weight.len() as u32 as f32);
            values.map(|x| x - origin);
            let mean = values.sum(|x| x) * share;
            values.map(|x| x - mean);
            let scale = 1.0 / (values.sum(|x| x * x) * share + epsilon).sqrt();
            values.map(|x| x * scale);
        },
    );
}
