//! Softmax on rows that fit in registers.

use cuda_std::bf16;
use cuda_std::prelude::*;

use super::{max_threads, min_blocks};
use crate::primitives::rows::passes::Rows;
use crate::primitives::rows::{Real, Teams};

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
    Rows::plain(input, columns, &output).in_registers::<N, RUNS, EDGES>(teams, |_, values| {
        let max = values.max();
        values.map(|x| (x - max).exp());
        let scale = 1.0 / values.sum(|x| x);
        values.map(|x| x * scale);
    });
}
