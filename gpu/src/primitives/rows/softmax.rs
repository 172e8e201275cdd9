//! `exp(x) / sum(exp(x))` along each row.

use core::ops::Add;

use cuda_std::bf16;
use cuda_std::collective::Relay;
use cuda_std::prelude::*;

use super::passes::{LONG_THREADS, MAX_THREADS, Parts, Rows, Teams};
use super::{Operation, Real, fold};

#[derive(Clone, Copy)]
struct Softmax;

impl Operation for Softmax {
    /// The greatest element, and the sum of `exp(x - greatest)`.
    type Summary = [f32; 2];
    /// The greatest stays finite, so that masked elements give `exp(-inf)`, and not NaN.
    const EMPTY: [f32; 2] = [f32::MIN, 0.0];

    #[inline(always)]
    fn add<const N: usize, const RUNS: usize>(
        self,
        [before, sum]: [f32; 2],
        runs: [[f32; N]; RUNS],
    ) -> [f32; 2] {
        let max = before.max(fold(runs, |x| x, f32::max));
        let terms = fold(runs, |x| (x - max).exp(), f32::add);
        [max, sum * (before - max).exp() + terms]
    }

    #[inline(always)]
    fn merge(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
        let (high, low) = if a[0] < b[0] { (b, a) } else { (a, b) };
        [high[0], high[1] + low[1] * (low[0] - high[0]).exp()]
    }

    #[inline(always)]
    fn finish(self, [max, sum]: [f32; 2]) -> impl Fn(f32) -> f32 {
        let scale = 1.0 / sum;
        move |x| (x - max).exp() * scale
    }
}

/// Softmax with a team to a row.
#[kernel(
    max_threads = MAX_THREADS,
    min_blocks = 2,
    fast_math,
    instances(softmax_f32 = <f32, 4>, softmax_bf16 = <bf16, 8>)
)]
pub fn softmax<T: Real, const N: usize>(
    input: &[T],
    columns: usize,
    teams: Teams,
    output: Cells<T>,
) {
    Rows::plain(input, columns, &output).by_team::<N, _>(teams, |_| Softmax);
}

/// Softmax for long rows. The relay's slots hold two `f32`.
#[kernel(
    max_threads = LONG_THREADS,
    min_blocks = 4,
    fast_math,
    instances(long_softmax_f32 = <f32, 4>, long_softmax_bf16 = <bf16, 8>)
)]
pub fn long_softmax<T: Real, const N: usize>(
    input: &[T],
    columns: usize,
    parts: Parts,
    relay: Relay,
    output: Cells<T>,
) {
    Rows::plain(input, columns, &output).by_part::<N, _>(parts, relay, |_| Softmax);
}
