//! Short rows, which stay in registers and so take the fewest instructions.

use core::array::from_fn;
use core::ops::Range;

use cuda_std::prelude::*;
use cuda_std::run::Runs;

use super::passes::{Rows, Teams};
use super::values::{Groups, Places, Values};
use super::{Affine, Real, Sample, finish, prefetch, sample};
use crate::primitives::team::Team;

/// The most threads that share a short row.
pub const SHORT_THREADS: usize = 1024;

/// A thread's part of its team's row.
struct Part<'a, T, const N: usize, const RUNS: usize, const EDGES: usize> {
    input: &'a [T],
    output: &'a [Cell<T>],
    /// The elements that form aligned runs.
    middle: Range<usize>,
    runs: Places<RUNS>,
    edges: Places<EDGES>,
    /// A team beyond the last row reads the first, for the sake of its warp's shuffles.
    is_real: bool,
}

impl<'a, T: Real, const N: usize, const RUNS: usize, const EDGES: usize>
    Part<'a, T, N, RUNS, EDGES>
{
    /// For the thread of this `rank` in the team whose row would begin at `start`.
    ///
    /// # Safety
    ///
    /// The rows [fit](Rows::fit).
    #[inline(always)]
    unsafe fn new(rows: Rows<'a, T>, team: Team, start: usize, rank: usize) -> Self {
        let columns = rows.columns as u32 as usize;
        let is_real = start <= rows.input.len() - columns;
        let start = if is_real { start } else { 0 };
        let row = start..start + columns;
        // SAFETY: the row is in the input, and the output is as long.
        let (input, output) = unsafe {
            (
                rows.input.get_unchecked(row.clone()),
                rows.output.get_unchecked(row),
            )
        };
        let head = match EDGES {
            0 => 0,
            _ => (input.as_ptr().addr() / size_of::<T>()).wrapping_neg() % N,
        };
        let runs = (columns - head) as u32 as usize / N;
        let below = |at: usize, end: usize| {
            let (at, end) = (at as u32, end as u32);
            (if at < end { at as usize } else { 0 }, at < end)
        };
        Self {
            input,
            output,
            middle: head..head + runs * N,
            runs: from_fn(|i| below(rank + i * team.size(), runs)),
            edges: from_fn(|side| match side {
                0 => below(rank, head),
                _ => below(head + runs * N + rank, columns),
            }),
            is_real,
        }
    }

    #[inline(always)]
    fn load(&self, team: Team) -> Values<N, RUNS, EDGES> {
        // SAFETY: the middle is aligned, and every place is in the row.
        unsafe {
            let runs = Runs::<T, N>::aligned(self.input.get_unchecked(self.middle.clone()));
            Values {
                team,
                runs: Groups::load(self.runs, |at| runs.get_unchecked(at)),
                edges: Groups::load(self.edges, |at| [*self.input.get_unchecked(at)]),
            }
        }
    }

    /// # Safety
    ///
    /// `affine` is that of the rows.
    #[inline(always)]
    unsafe fn store(&self, values: &Values<N, RUNS, EDGES>, affine: Affine<T>) {
        // SAFETY: as for `load`; the output is aligned alike, and with no edges so are the factors.
        unsafe {
            let output = Runs::<_, N>::aligned(self.output.get_unchecked(self.middle.clone()));
            let factors = |by_column: &[T], at| {
                let by_column = by_column.get_unchecked(self.middle.clone());
                match EDGES {
                    0 => Runs::<T, N>::aligned(by_column).get_unchecked(at),
                    _ => Runs::<T, N>::unaligned(by_column).get_unchecked(at),
                }
            };
            for (&(at, exists), &values) in self.runs.iter().zip(&values.runs.values) {
                hint::unroll();
                let results = finish(values, affine.map(|each| each.map(|it| factors(it, at))));
                if exists & self.is_real {
                    output.set_unchecked(at, results);
                }
            }
            for (&(at, exists), &value) in self.edges.iter().zip(&values.edges.values) {
                hint::unroll();
                let factors = affine.map(|each| each.map(|it| [*it.get_unchecked(at)]));
                let [result] = finish(value, factors);
                if exists & self.is_real {
                    self.output.get_unchecked(at).set(result);
                }
            }
        }
    }
}

impl<T: Real> Rows<'_, T> {
    /// Gives each team one row, which `change` turns into its results.
    ///
    /// Panics unless no thread gets more than `RUNS` runs, and the output is aligned as the input is.
    /// `EDGES` is 0 if all rows and factors consist of aligned runs. Otherwise it is 2, a row is as
    /// long as two runs, and a team has at least `N` threads.
    #[inline(always)]
    pub(super) fn in_registers<const N: usize, const RUNS: usize, const EDGES: usize>(
        self,
        teams: Teams,
        change: impl Fn(Sample<T>, &mut Values<N, RUNS, EDGES>),
    ) {
        const { assert!(size_of::<[T; N]>() == 16 && align_of::<T>() == size_of::<T>()) };
        let team = Team::new(teams.size);
        // After a check whose outcome differs between threads, `ptxas` makes slower code. So this one
        // covers all that follows.
        assert!(
            self.fit::<N, RUNS, EDGES>(team),
            "the rows must suit the kernel"
        );
        let start = team.number() * (self.columns as u32 as usize);
        // SAFETY: the rows fit.
        let part = |start, rank| unsafe { Part::new(self, team, start, rank) };
        let own = part(start, team.rank());
        let mut values = own.load(team);

        let line = team.rank() * RUNS * N;
        prefetch(self.input, start + teams.ahead as usize + line);
        // A small launch would otherwise wait for memory a second time.
        if let Some([weight, bias]) = self.affine.filter(|_| RUNS == 2 && start == 0) {
            prefetch(weight, line);
            prefetch(bias, line);
        }
        change(sample(own.input), &mut values);

        // What was computed above would hold registers all the while.
        let own = part(hint::opaque(start), hint::opaque(team.rank()));
        // SAFETY: these are the rows' own factors.
        unsafe { own.store(&values, self.affine) };
    }

    /// Whether the rows are as [`in_registers`](Self::in_registers) needs them.
    #[inline(always)]
    fn fit<const N: usize, const RUNS: usize, const EDGES: usize>(self, team: Team) -> bool {
        let Self {
            input,
            columns,
            output,
            ..
        } = self;
        let start = input.as_ptr().addr();
        let [weight, bias] = self.affine.unwrap_or([input; 2]);
        let factors = weight.as_ptr().addr() | bias.as_ptr().addr();
        let has_runs = match EDGES {
            0 => (start | factors | (columns * size_of::<T>())).is_multiple_of(16) & (columns > 0),
            _ => (columns >= 2 * N) & (team.size() >= N),
        };
        has_runs
            & (columns >> 31 == 0)
            & (columns / N <= RUNS * team.size())
            & (columns <= input.len().min(weight.len()).min(bias.len()))
            & (output.len() == input.len())
            & (start ^ output.as_ptr().addr()).is_multiple_of(16)
            & thread::block_size().is_multiple_of(32)
    }
}
