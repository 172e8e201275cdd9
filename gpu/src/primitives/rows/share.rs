//! One thread's work on a row.

use core::array::from_fn;

use cuda_std::prelude::*;
use cuda_std::run::{Runs, Split};
use cuda_std::{Wide, async_copy};

use super::{Affine, Factors, Operation, Real, finish};
use crate::primitives::team::Team;

/// A thread's share of a stretch of a row. Its runs wait in dynamic shared memory, where no other
/// thread looks at them, so all can be in flight at once and none takes a register.
#[derive(Clone, Copy)]
pub(super) struct Share<'a, T, const N: usize> {
    team: Team,
    rank: u32,
    elements: &'a [T],
    pub(super) input: Split<'a, T, N>,
    /// Where the first run waits. The others follow, a block's width apart.
    place: u32,
}

impl<'a, T: Real, const N: usize> Share<'a, T, N> {
    /// `elements` are part of a kernel's parameter, and wait from run `start` of shared memory on.
    #[inline(always)]
    pub(super) fn new(team: Team, elements: &'a [T], start: u32) -> Self {
        // Shared memory holds far less, so the limit only lets runs be counted in 32 bits.
        let elements = &elements[..elements.len().min(1 << 20)];
        Self {
            team,
            rank: team.rank() as u32,
            elements,
            input: Split::new(elements),
            place: start + thread::thread_idx_x(),
        }
    }

    /// Hides the thread's rank from LLVM, which otherwise spends registers on the runs' places.
    #[inline(always)]
    pub(super) fn with_hidden_rank(self) -> Self {
        let rank = hint::keep_here(self.rank as usize) as u32;
        Self { rank, ..self }
    }

    /// Starts to copy the runs, as one group that the caller waits for.
    #[inline(always)]
    pub(super) fn fetch(self) {
        let runs = self.elements[self.input.start(0)..].as_chunks::<N>().0;
        self.for_each_run(0, |run, place| {
            // SAFETY: the run is aligned and in global memory, and the place is an aligned cell in
            // shared memory.
            unsafe { async_copy::start::<T, N>(place.as_ptr().cast(), runs[run].as_ptr()) }
        });
        async_copy::commit();
    }

    /// The number of this thread's `i`th run, if it has so many.
    #[inline(always)]
    pub(super) fn run(self, i: u32) -> Option<usize> {
        let run = (self.rank + i * self.team.size() as u32) as usize;
        (run < self.input.runs()).then_some(run)
    }

    #[inline(always)]
    fn place(self, i: u32) -> &'static Cell<Wide<T, N>> {
        &shared::dynamic()[(self.place + i * thread::block_dim_x()) as usize]
    }

    /// Visits the runs from this thread's `i`th on.
    #[inline(always)]
    fn for_each_run(self, mut i: u32, mut visit: impl FnMut(usize, &Cell<Wide<T, N>>)) {
        while let Some(run) = self.run(i) {
            hint::unroll_by::<1>();
            visit(run, self.place(i));
            i += 1;
        }
    }

    #[inline(always)]
    fn edges(self) -> impl Iterator<Item = (usize, T)> {
        self.input.edges(self.rank as usize, self.team.size())
    }

    /// Adds this thread's elements to a summary, once all but `PENDING` fetches have landed.
    /// Taking a `BATCH` of runs at once is quicker, for a kernel that has the registers.
    #[inline(always)]
    pub(super) fn summarise<O: Operation, const PENDING: u32, const BATCH: usize>(
        self,
        operation: O,
        mut summary: O::Summary,
    ) -> O::Summary {
        for (_, value) in self.edges() {
            hint::unroll_by::<1>();
            summary = operation.add(summary, [T::widen([value])]);
        }
        async_copy::wait::<PENDING>();
        let mut done = 0;
        while BATCH > 1 && self.run(done + BATCH as u32 - 1).is_some() {
            hint::unroll_by::<1>();
            let runs: [_; BATCH] = from_fn(|i| T::widen(self.place(done + i as u32).get().0));
            summary = operation.add(summary, runs);
            done += BATCH as u32;
        }
        self.for_each_run(done, |_, place| {
            summary = operation.add(summary, [T::widen(place.get().0)]);
        });
        summary
    }

    /// The weights and the biases that go with the runs.
    #[inline(always)]
    pub(super) fn factors<'b>(self, affine: Affine<'b, T>) -> Option<[Runs<'b, T, N>; 2]> {
        affine.map(|each| each.map(|by_column| self.input.matching(by_column)))
    }

    /// Writes the results for this thread's elements, which have landed.
    #[inline(always)]
    pub(super) fn write(self, map: &impl Fn(f32) -> f32, affine: Affine<T>, output: &[Cell<T>]) {
        let (factors, runs) = (self.factors(affine), self.input.matching(output));
        self.for_each_run(0, |run, place| {
            let factors = factors
                .as_ref()
                .map(|[weight, bias]| [weight.get(run), bias.get(run)]);
            let results = results(place.get().0, map, factors);
            // The L1 cache is better spent on weights, if there are any.
            match affine {
                Some(_) => runs.stream(run, results),
                None => runs.set(run, results),
            }
        });
        self.write_edges(map, affine, output);
    }

    /// Like [`write`](Self::write), with the factors of all of this thread's runs at hand.
    #[inline(always)]
    pub(super) fn write_with<const RUNS: usize>(
        self,
        factors: &[[[T; N]; 2]; RUNS],
        map: &impl Fn(f32) -> f32,
        affine: Affine<T>,
        output: &[Cell<T>],
    ) {
        let runs = self.input.matching(output);
        for (i, &factors) in (0..).zip(factors) {
            hint::unroll();
            if let Some(run) = self.run(i) {
                runs.set(
                    run,
                    results(self.place(i).get().0, map, affine.and(Some(factors))),
                );
            }
        }
        self.write_edges(map, affine, output);
    }

    #[inline(always)]
    fn write_edges(self, map: &impl Fn(f32) -> f32, affine: Affine<T>, output: &[Cell<T>]) {
        for (at, value) in self.edges() {
            hint::unroll_by::<1>();
            let factors = affine.map(|each| each.map(|by_column| [by_column[at]]));
            output[at].set(results([value], map, factors)[0]);
        }
    }
}

#[inline(always)]
fn results<T: Real, const N: usize>(
    values: [T; N],
    map: impl Fn(f32) -> f32,
    factors: Factors<T, N>,
) -> [T; N] {
    finish(T::widen(values).map(map), factors)
}
