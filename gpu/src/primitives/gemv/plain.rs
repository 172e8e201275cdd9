//! The product for rows of any length, which threads read where they are.

use core::array::from_fn;

use cuda_std::collective::Relay;
use cuda_std::prelude::*;
use cuda_std::run::{Runs, Split};

use super::{Slices, Sums, store};
use crate::add;
use crate::primitives::team::Team;

/// The most threads in a block of [`gemv`].
pub const THREADS: usize = 128;
/// How many such blocks fit on a multiprocessor.
pub const BLOCKS: usize = 5;
/// A team of [`gemv`] takes every fourth of this many rows. They have one alignment, whatever the
/// number of columns.
pub const BAND: usize = 16;

/// `y = a · x`, with `team` threads for four rows, or for a slice of them.
///
/// With several slices a team is a block, and the relay needs a [`Sums`] for each.
#[kernel(max_threads = THREADS, min_blocks = BLOCKS, fuse, instances(gemv_streamed = <true>, gemv_cached = <false>))]
pub fn gemv<const STREAMED: bool>(
    a: &[f32],
    x: &[f32],
    team: u32,
    slices: Slices,
    relay: Relay,
    y: Cells<f32>,
) {
    let (team, columns) = (Team::new(team), x.len());
    let ticket = (slices.count > 1).then(|| relay.ticket());
    let block = thread::block_idx_x();
    let (quad, slice) = match ticket {
        Some(_) => ((block / slices.count) as usize, block % slices.count),
        None => (team.number(), 0),
    };
    let (top, left) = (quad / 4 * BAND + quad % 4, slice as usize * slices.len);
    let x = &x[left..columns.min(left + slices.len)];

    let mut sums = [0.0; 4];
    if top < y.len() {
        assert!(
            y.len().checked_mul(columns) == Some(a.len()),
            "`a` must have a row for each of `y`"
        );
        let a = &a[top * columns + left..];
        let (row, rows) = (Split::<f32, 4>::new(&a[..x.len()]), Split::<f32, 4>::new(a));
        // How many runs each row is after the first, which stands in for those that are missing.
        let offsets: [_; 4] = from_fn(|i| {
            if top + 4 * i < y.len() {
                i * columns
            } else {
                0
            }
        });
        let x_runs = row.matching(x);
        // SAFETY: `sum_runs` names runs of the first row, each other row of the matrix has them too,
        // and a kernel's input is in global memory.
        let load = |run| unsafe {
            if STREAMED {
                rows.stream_unchecked(run)
            } else {
                rows.get_unchecked(run)
            }
        };
        sums = sum_runs(team, row.runs(), &x_runs, |at| {
            offsets.map(|row| load(at + row))
        });
        for (at, _) in row.edges(team.rank(), team.size()) {
            hint::unroll_by::<1>();
            sums = add(sums, offsets.map(|offset| a[at + 4 * offset] * x[at]));
        }
    }

    sums = team.reduce(sums, add);
    if let Some(ticket) = ticket {
        let (turn, block) = (ticket.turn(), block as usize);
        if team.rank() == 0 {
            turn.publish(block, sums);
        }
        if slice + 1 < slices.count {
            return;
        }
        sums = turn.combine(block - slice as usize..block + 1, [0.0; 4], add);
    }
    if team.rank() == 0 {
        store(&y, top, 4, sums);
    }
}

/// The sums of `load(run)[row] · x[run]` over this thread's share of so many runs.
#[inline(always)]
fn sum_runs(
    team: Team,
    runs: usize,
    x: &Runs<f32, 4>,
    load: impl Fn(usize) -> [[f32; 4]; 4],
) -> Sums {
    let dots = |a: [[f32; 4]; 4], at: usize| {
        let x = x.get(at);
        a.map(|a| a[0] * x[0] + a[1] * x[1] + a[2] * x[2] + a[3] * x[3])
    };
    let (mut at, mut sums) = (hint::opaque(team.rank()), [0.0; 4]);
    while at + team.size() < runs {
        hint::unroll_by::<1>();
        let (first, second) = (load(at), load(at + team.size()));
        sums = add(sums, add(dots(first, at), dots(second, at + team.size())));
        at += 2 * team.size();
    }
    if at < runs {
        sums = add(sums, dots(load(at), at));
    }
    sums
}
