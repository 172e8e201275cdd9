//! Softmax and layer norm. Each gathers a summary of a row, then maps the row by it.
//!
//! In between, the row waits in registers or in shared memory, so it is read once. A long one is cut
//! into parts for several blocks, which exchange their summaries.

mod layer_norm;
mod passes;
mod registers;
mod share;
mod short;
mod softmax;
mod values;

use core::array::from_fn;

use cuda_std::Plain;
use cuda_std::bf16;
use cuda_std::bytemuck::{Pod, bytes_of, pod_read_unaligned};

pub use layer_norm::*;
pub use passes::{HELD, LONG_THREADS, MAX_THREADS, Parts, STAGES, Teams};
pub use registers::SHORT_THREADS;
pub use short::*;
pub use softmax::*;

/// A row's first three elements, where the first stands in for any that are missing.
type Sample<T> = [T; 3];

#[inline(always)]
fn sample<T: Real>(row: &[T]) -> Sample<T> {
    match *row {
        [a, b, c, ..] => [a, b, c],
        [first, ..] => [first; 3],
        [] => [T::zeroed(); 3],
    }
}

/// An element of the sample's row that is not an outlier.
#[inline(always)]
fn median<T: Real>(sample: Sample<T>) -> f32 {
    let [a, b, c] = sample.map(|x| T::widen([x])[0]);
    a.min(b).max(a.max(b).min(c))
}

/// Starts to bring an element into the L2 cache, if there is one.
#[inline(always)]
fn prefetch<T>(elements: &[T], at: usize) {
    elements.get(at).inspect(|it| cuda_std::hint::prefetch(*it));
}

/// An operation on one row.
trait Operation: Copy {
    /// What the result needs to know of some elements.
    type Summary: Pod;
    /// The summary of no elements.
    const EMPTY: Self::Summary;

    fn add<const N: usize, const RUNS: usize>(
        self,
        summary: Self::Summary,
        runs: [[f32; N]; RUNS],
    ) -> Self::Summary;
    fn merge(a: Self::Summary, b: Self::Summary) -> Self::Summary;
    /// The function that gives an element's result, from the whole row's summary.
    fn finish(self, summary: Self::Summary) -> impl Fn(f32) -> f32;
}

/// Combines `term` of all elements: within each run first, so that the runs do not wait for each other.
#[inline(always)]
fn fold<const N: usize, const RUNS: usize>(
    runs: [[f32; N]; RUNS],
    term: impl Fn(f32) -> f32,
    op: impl Fn(f32, f32) -> f32,
) -> f32 {
    let of_run = |run: [f32; N]| run.map(&term).into_iter().reduce(&op).unwrap_or_default();
    runs.map(of_run).into_iter().reduce(&op).unwrap_or_default()
}

/// A weight and a bias for each column, which are applied last.
type Affine<'a, T> = Option<[&'a [T]; 2]>;

/// The weights and the biases of one run.
type Factors<T, const N: usize> = Option<[[T; N]; 2]>;

/// Applies the factors to a run of results, and rounds them.
#[inline(always)]
fn finish<T: Real, const N: usize>(values: [f32; N], factors: Factors<T, N>) -> [T; N] {
    let scaled = |[weight, bias]: [[f32; N]; 2]| from_fn(|i| values[i] * weight[i] + bias[i]);
    factors
        .map_or(values, |factors| scaled(factors.map(T::widen)))
        .map(T::nearest)
}

/// `f32` or `bf16`. All arithmetic is in `f32`.
pub trait Real: Pod + Plain {
    /// The same values.
    fn widen<const N: usize>(run: [Self; N]) -> [f32; N];
    /// The nearest value.
    fn nearest(value: f32) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn widen<const N: usize>(run: [Self; N]) -> [f32; N] {
        run
    }

    #[inline(always)]
    fn nearest(value: f32) -> Self {
        value
    }
}

impl Real for bf16 {
    /// Under `fast_math` a conversion would flush, which takes a slow instruction.
    #[inline(always)]
    fn widen<const N: usize>(run: [Self; N]) -> [f32; N] {
        from_fn(|i| {
            let pair = bytes_of(&run).get(i / 2 * 4..i / 2 * 4 + 4);
            let word = pair.map_or(run[i].to_bits().into(), pod_read_unaligned::<u32>);
            f32::from_bits(if i % 2 == 0 {
                word << 16
            } else {
                word & 0xffff_0000
            })
        })
    }

    #[inline(always)]
    fn nearest(value: f32) -> Self {
        Self::from_f32(value)
    }
}
