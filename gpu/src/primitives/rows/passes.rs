//! The ways to give rows to threads, for any operation. Each takes a function that makes the
//! operation from a sample of the row.

use cuda_std::async_copy;
use cuda_std::collective::{Relay, Turn};
use cuda_std::prelude::*;

use super::share::Share;
use super::{Affine, Operation, Real, Sample, prefetch, sample};
use crate::primitives::team::Team;

/// The most threads in a block of whole rows.
pub const MAX_THREADS: usize = 512;
/// The threads in a block that takes part of a long row.
pub const LONG_THREADS: usize = 128;
/// The most runs of a long row that a thread holds.
pub const HELD: usize = 8;
/// The long rows of which a block holds a part at once.
pub const STAGES: u32 = 3;

/// A matrix, and where its results go.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, T> {
    pub(super) input: &'a [T],
    pub(super) columns: usize,
    pub(super) affine: Affine<'a, T>,
    pub(super) output: &'a [Cell<T>],
}

/// How whole rows are given to threads.
#[derive(Clone, Copy, Debug, Plain)]
pub struct Teams {
    /// The threads for a row.
    pub size: u32,
    /// A team fetches the input so many elements further on into the L2 cache, for a later block.
    pub ahead: u32,
}

/// How long rows are cut.
#[derive(Clone, Copy, Debug, Default, Plain)]
pub struct Parts {
    /// The elements in a part.
    pub len: usize,
    /// The parts in a row.
    pub per_row: u32,
}

impl<'a, T: Real> Rows<'a, T> {
    #[inline(always)]
    pub(super) fn plain(input: &'a [T], columns: usize, output: &'a [Cell<T>]) -> Self {
        Self {
            input,
            columns,
            affine: None,
            output,
        }
    }

    /// Rows as long as these weights and biases.
    #[inline(always)]
    pub(super) fn affine(input: &'a [T], affine: [&'a [T]; 2], output: &'a [Cell<T>]) -> Self {
        Self {
            affine: Some(affine),
            ..Self::plain(input, affine[0].len(), output)
        }
    }

    /// Gives each team one row. Dynamic shared memory holds as many runs for each thread as the
    /// busiest one has.
    #[inline(always)]
    pub(super) fn by_team<const N: usize, O: Operation>(
        self,
        teams: Teams,
        operation: impl Fn(Sample<T>) -> O,
    ) {
        let team = Team::new(teams.size);
        let start = team.number() * self.columns;
        // A team beyond the last row still takes part in its warp's shuffles.
        let row = self
            .input
            .get(start..start + self.columns)
            .unwrap_or_default();
        let share = Share::<T, N>::new(team, row, 0).with_hidden_rank();
        share.fetch();
        // Eight runs fill a line of the cache, and no thread has over twice as many.
        for line in [team.rank(), team.rank() + team.size()].map(|it| it * 8 * N) {
            hint::unroll();
            if line < self.columns {
                prefetch(self.input, start + teams.ahead as usize + line);
            }
        }
        let operation = operation(sample(row));
        let summary = team.reduce(share.summarise::<O, 0, 1>(operation, O::EMPTY), O::merge);
        if !row.is_empty() {
            share.write(
                &operation.finish(summary),
                self.affine,
                &self.output[start..],
            );
        }
    }

    /// Gives each block the same part of one row after another.
    ///
    /// The blocks are a multiple of the parts in a row. With several parts the launch is cooperative,
    /// and the relay has a slot for each part of each row. Dynamic shared memory holds [`STAGES`]
    /// times up to [`HELD`] runs for each thread, and a part that is longer than a stage is read twice.
    #[inline(always)]
    pub(super) fn by_part<const N: usize, O: Operation>(
        self,
        parts: Parts,
        relay: Relay<'a>,
        operation: impl Fn(Sample<T>) -> O,
    ) {
        let (block, blocks) = (thread::block_idx_x(), thread::grid_dim_x());
        let number = block % parts.per_row;
        let left = number as usize * parts.len;
        let part = Part::<T, N> {
            rows: self,
            turn: (parts.per_row > 1).then(|| relay.ticket().turn()),
            number,
            per_row: parts.per_row,
            left,
            len: parts.len.min(self.columns - left),
            first_row: block / parts.per_row,
            step: blocks / parts.per_row,
        };
        if parts.len <= shared::dynamic::<T>().len() / STAGES as usize {
            part.read_once(operation);
        } else {
            part.read_twice(operation);
        }
    }
}

/// A block's part of its rows.
struct Part<'a, T, const N: usize> {
    rows: Rows<'a, T>,
    /// `None` if the part is the whole row.
    turn: Option<Turn<'a>>,
    number: u32,
    per_row: u32,
    left: usize,
    len: usize,
    first_row: u32,
    step: u32,
}

impl<'a, T: Real, const N: usize> Part<'a, T, N> {
    /// Fetches two rows ahead, and writes a row while the next one's summaries are on their way.
    /// Weights stay in registers, since loading them for each row would triple the L2 cache's reads.
    #[inline(always)]
    fn read_once<O: Operation>(&self, operation: impl Fn(Sample<T>) -> O) {
        let (team, stage) = (
            Team::block(),
            shared::dynamic::<[T; N]>().len() as u32 / STAGES,
        );
        let share = |round: u32, row: &'a [T]| {
            Share::<T, N>::new(team, &row[self.left..][..self.len], round % STAGES * stage)
        };
        let (mut factors, mut factors_head) = ([[[T::zeroed(); N]; 2]; HELD], usize::MAX);
        let (mut summarised, mut next) = (None, [T::zeroed(); 3]);
        for round in 0u32.. {
            hint::unroll_by::<1>();
            let previous = summarised.take();
            if let Some(round) = round.checked_sub(STAGES - 1)
                && let Some((number, row)) = self.row(round)
            {
                let operation = operation(next);
                let own = share(round, row).summarise::<O, { STAGES - 2 }, 4>(operation, O::EMPTY);
                summarised = Some((operation, self.offer::<O>(number, own)));
            }

            // The sample has a whole round to arrive.
            if let Some((_, row)) = round
                .checked_sub(STAGES - 2)
                .and_then(|round| self.row(round))
            {
                next = sample(row);
            }

            if let Some((operation, summary)) = previous
                && let Some((number, row)) = self.row(round - STAGES)
            {
                let (share, (affine, output)) = (share(round, row), self.target(number, self.left));
                // Rows of another alignment have other runs.
                if share.input.start(0) != factors_head {
                    factors_head = share.input.start(0);
                    let runs = share.factors(affine);
                    // Unrolled, this would not leave the factors their registers.
                    for i in 0..HELD as u32 {
                        hint::unroll_by::<1>();
                        let run = share.run(i).zip(runs.as_ref());
                        let last = run.map_or(factors[0], |(run, [weight, bias])| {
                            [weight.get(run), bias.get(run)]
                        });
                        factors = core::array::from_fn(|i| *factors.get(i + 1).unwrap_or(&last));
                    }
                }
                let map = operation.finish(self.gather::<O>(number, summary));
                share.write_with(&factors, &map, affine, output);
            }

            match self.row(round) {
                Some((_, row)) => share(round, row).fetch(),
                None if summarised.is_none() && round >= STAGES => return,
                None => async_copy::commit(),
            }
        }
    }

    /// Makes each pass in stretches that fill shared memory.
    #[inline(always)]
    fn read_twice<O: Operation>(&self, operation: impl Fn(Sample<T>) -> O) {
        let (held, right) = (shared::dynamic::<T>().len(), self.left + self.len);
        let mut round = 0;
        while let Some((number, row)) = self.row(round) {
            hint::unroll_by::<1>();
            let stretches = (self.left..right).step_by(held).map(|left| {
                let share =
                    Share::<T, N>::new(Team::block(), &row[left..right.min(left + held)], 0);
                share.fetch();
                (left, share)
            });
            let (operation, mut own) = (operation(sample(row)), O::EMPTY);
            for (_, share) in stretches.clone() {
                hint::unroll_by::<1>();
                own = share.summarise::<O, 0, 1>(operation, own);
            }
            let map = operation.finish(self.gather::<O>(number, self.offer::<O>(number, own)));
            for (left, share) in stretches {
                hint::unroll_by::<1>();
                let (affine, output) = self.target(number, left);
                async_copy::wait::<0>();
                share.write(&map, affine, output);
            }
            round += 1;
        }
    }

    /// The number and the elements of the block's row in a round.
    #[inline(always)]
    fn row(&self, round: u32) -> Option<(usize, &'a [T])> {
        let number = self.first_row as usize + round as usize * self.step as usize;
        let rest = self.rows.input.get(number * self.rows.columns..)?;
        Some((number, rest.get(..self.rows.columns)?))
    }

    /// The factors and the output of a row, from the column `left` on.
    #[inline(always)]
    fn target(&self, row: usize, left: usize) -> (Affine<'a, T>, &'a [Cell<T>]) {
        let affine = self
            .rows
            .affine
            .map(|each| each.map(|by_column| &by_column[left..]));
        (affine, &self.rows.output[row * self.rows.columns + left..])
    }

    /// The part's summary, from each thread's. It is sent to the row's other blocks.
    #[inline(always)]
    fn offer<O: Operation>(&self, row: usize, own: O::Summary) -> O::Summary {
        let summary = Team::block().reduce(own, O::merge);
        if let Some(turn) = self.turn.filter(|_| thread::thread_idx_x() == 0) {
            turn.publish(row * self.per_row as usize + self.number as usize, summary);
        }
        summary
    }

    /// The row's summary, given the part's.
    #[inline(always)]
    fn gather<O: Operation>(&self, row: usize, part: O::Summary) -> O::Summary {
        let slots = row * self.per_row as usize..(row + 1) * self.per_row as usize;
        self.turn
            .map_or(part, |turn| turn.combine(slots, O::EMPTY, O::merge))
    }
}
