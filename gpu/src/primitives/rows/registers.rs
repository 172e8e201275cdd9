//! Short, aligned rows, which stay in registers and so take the fewest instructions.

use core::array::from_fn;

use cuda_std::Wide;
use cuda_std::prelude::*;
use cuda_std::run::Runs;

use super::Real;
use super::passes::Rows;
use crate::primitives::team::Team;

/// A thread's elements of a row.
pub(super) struct Values<const N: usize, const RUNS: usize> {
    team: Team,
    runs: [[f32; N]; RUNS],
    /// Where a run is missing, the row's first stands in for it.
    exists: [bool; RUNS],
}

impl<const N: usize, const RUNS: usize> Values<N, RUNS> {
    /// Replaces each element with `change` of it.
    #[inline(always)]
    pub(super) fn map(&mut self, change: impl Fn(f32) -> f32) {
        self.runs = self.runs.map(|run| run.map(&change));
    }

    /// The row's greatest element.
    #[inline(always)]
    pub(super) fn max(&self) -> f32 {
        let own = super::fold(self.runs, |x| x, f32::max);
        self.team.reduce(own.max(f32::MIN), f32::max)
    }

    /// The sum of `term` of each of the row's elements.
    #[inline(always)]
    pub(super) fn sum(&self, term: impl Fn(f32) -> f32) -> f32 {
        let of_run = |i: usize| {
            let sum = self.runs[i].into_iter().map(&term).sum();
            if self.exists[i] { sum } else { 0.0 }
        };
        self.team
            .reduce((0..RUNS).map(of_run).sum(), |a: f32, b| a + b)
    }
}

impl<T: Real> Rows<'_, T> {
    /// Gives each team one row, which `change` turns into its results.
    ///
    /// Panics unless every row, the weights and the biases consist of aligned runs, of which no thread
    /// gets more than `RUNS`.
    #[inline(always)]
    pub(super) fn in_registers<const N: usize, const RUNS: usize>(
        self,
        team: u32,
        change: impl Fn(&[T], &mut Values<N, RUNS>),
    ) {
        let (team, runs) = (Team::new(team), self.columns as u32 as usize / N);
        let start = team.number() * (runs * N);
        // A team beyond the last row takes the first, for the sake of its warp's shuffles.
        let is_real = start < self.input.len();
        let start = if is_real { start } else { 0 };
        let row = &self.input[start..][..runs * N];
        let (input, output) = (
            aligned::<T, N>(row, runs),
            Runs::<_, N>::new(&self.output[start..][..runs * N]),
        );
        let affine = self
            .affine
            .map(|each| each.map(|by_column| aligned::<T, N>(by_column, runs)));
        let fits = (runs * N == self.columns) & (runs <= RUNS * team.size());
        assert!(
            output.is_wide() && runs > 0 && fits,
            "the rows must be short and aligned"
        );

        let own = |rank: usize| {
            from_fn::<_, RUNS, _>(|i| {
                let run = (rank + i * team.size()) as u32 as usize;
                (run < runs).then_some(run)
            })
        };
        let mut values = Values {
            team,
            runs: own(team.rank())
                .map(|run| input[run.unwrap_or(0)].get())
                .map(T::widen),
            exists: own(team.rank()).map(|run| run.is_some()),
        };
        change(row, &mut values);

        // Places that were computed above would hold registers all the while.
        let own = own(hint::opaque(team.rank()));
        for (own, &values) in own.iter().zip(&values.runs) {
            hint::unroll();
            let run = own.unwrap_or(0);
            let factors = affine.map(|[weight, bias]| [weight[run].get(), bias[run].get()]);
            let results = super::finish(values, factors);
            if own.is_some() & is_real {
                output.set(run, results);
            }
        }
    }
}

/// The first so many runs.
#[inline(always)]
fn aligned<T: Real, const N: usize>(elements: &[T], runs: usize) -> &[Wide<T, N>] {
    let elements = &elements[..runs * N];
    let start = elements.as_ptr().cast::<Wide<T, N>>();
    assert!(start.is_aligned() && size_of::<[T; N]>() == size_of::<Wide<T, N>>());
    // SAFETY: the elements are aligned, and fill this many groups.
    unsafe { core::slice::from_raw_parts(start, runs) }
}
