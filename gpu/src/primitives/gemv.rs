//! A row-major matrix, or its transpose, times a vector.
//!
//! Where there are too few results to fill the device, each sum is cut into slices. The block with
//! the last slice adds up the others', in a fixed order.

use core::array::from_fn;

use cuda_std::collective::Relay;
use cuda_std::prelude::*;
use cuda_std::run::{Runs, Split};

use super::team::Team;

/// Four sums, on which a thread works together.
pub type Sums = [f32; 4];

/// The most threads in a block of [`gemv`].
pub const THREADS: usize = 128;
/// How many such blocks fit on a multiprocessor.
pub const BLOCKS: usize = 5;
/// The most threads in a block of [`gemv_transposed`].
pub const MAX_THREADS: usize = 512;
/// A team of [`gemv`] takes every fourth of this many rows. They have one alignment, whatever the
/// number of columns.
pub const BAND: usize = 16;
/// The rows that a thread of [`gemv_transposed`] loads before it uses the first.
pub const ROWS_IN_FLIGHT: usize = 4;

/// A matrix of up to this many elements is streamed, which spares it the writing back of what the L2
/// cache held before. On a larger one, streaming costs more than that saves.
pub const MAX_STREAMED: usize = 96 << 20;

/// How the terms of each sum are shared among blocks.
#[derive(Clone, Copy, Debug, Plain)]
pub struct Slices {
    /// The number of blocks that share a sum.
    pub count: u32,
    /// The terms in each block's slice.
    pub len: usize,
}

#[inline(always)]
fn add(a: Sums, b: Sums) -> Sums {
    from_fn(|i| a[i] + b[i])
}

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
    let turn = (slices.count > 1).then(|| relay.ticket().turn());
    let (quad, slice) = turn.map_or((team.number(), 0), |turn| {
        let number = turn.number() as u32;
        ((number / slices.count) as usize, number % slices.count)
    });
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
    if let Some(turn) = turn {
        if team.rank() == 0 {
            turn.publish(turn.number(), sums);
        }
        if slice + 1 < slices.count {
            return;
        }
        sums = turn.combine(
            turn.number() - slice as usize..turn.number() + 1,
            [0.0; 4],
            add,
        );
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

/// `y = aᵀ · x`. A block has a strip of four columns for each thread along x, and a slice of the
/// rows, which its threads along y share. Both of its sides are powers of two.
///
/// With several slices, the relay needs a [`Sums`] for each block and thread along x.
#[kernel(max_threads = MAX_THREADS, min_blocks = 2, fuse)]
pub fn gemv_transposed(a: &[f32], x: &[f32], slices: Slices, relay: Relay, y: Cells<f32>) {
    let (across, down) = (
        thread::thread_idx_x() as usize,
        thread::thread_idx_y() as usize,
    );
    let (width, height) = (
        thread::block_dim_x() as usize,
        thread::block_dim_y() as usize,
    );
    let turn = (slices.count > 1).then(|| relay.ticket().turn());
    let number = turn.map_or(thread::block_idx_x(), |turn| turn.number() as u32);
    let strips = thread::grid_dim_x() / slices.count;
    let (slice, strip) = ((number / strips) as usize, (number % strips) as usize);
    let (top, columns, is_streamed) = (slice * slices.len, y.len(), a.len() <= MAX_STREAMED);
    let x = &x[top..x.len().min(top + slices.len)];
    let len = x.len().checked_mul(columns).filter(|_| columns > 0);
    let a = &a[top * columns..][..len.expect("`y` must not be empty")];

    // Where all rows are aligned a thread takes a run, and elsewhere one column in each quarter of the
    // strip. Beyond the matrix it takes the last columns again, and its sums are dropped.
    let (runs, left) = (Split::<f32, 4>::new(a), 4 * strip * width);
    let is_aligned = columns.is_multiple_of(4) && runs.start(0) == 0;
    let (own, step) = match is_aligned {
        true => (left + 4 * across, 1),
        false => (left + across, width),
    };
    let mut sums = if is_aligned {
        let own = own.min(columns - 4) / 4;
        // SAFETY: the row exists and has this run, and a kernel's input is in global memory.
        unsafe {
            match is_streamed {
                true => sum_rows(x, columns / 4, |row| runs.stream_unchecked(row + own)),
                false => sum_rows(x, columns / 4, |row| runs.get_unchecked(row + own)),
            }
        }
    } else {
        let own: [_; 4] = from_fn(|i| (own + i * step).min(columns - 1));
        sum_rows(x, columns, |row| {
            // SAFETY: the row exists, and has these columns.
            own.map(|at| unsafe { *a.get_unchecked(row + at) })
        })
    };

    sums = sum_down(sums);
    if let Some(turn) = turn {
        let slot = |slice: usize| (slice * strips as usize + strip) * width + across;
        if down == 0 {
            turn.publish(slot(slice), sums);
        }
        if slice + 1 < slices.count as usize {
            return;
        }
        let (mut total, mut other) = ([0.0; 4], down);
        while other <= slice {
            total = add(total, turn.wait(slot(other)));
            other += height;
        }
        sums = sum_down(total);
    }
    if down == 0 {
        store(&y, own, step, sums);
    }
}

/// The sum of `x[row] * load(row * pitch)` over this thread's rows.
#[inline(always)]
fn sum_rows(x: &[f32], pitch: usize, load: impl Fn(usize) -> Sums) -> Sums {
    let (first, step) = (
        thread::thread_idx_y() as usize,
        thread::block_dim_y() as usize,
    );
    let (mut at, jump) = (first * pitch, hint::opaque(step * pitch));
    let (mut x, mut sums) = (x.get(first..).unwrap_or_default(), [0.0; 4]);
    while x.len() > (ROWS_IN_FLIGHT - 1) * step {
        hint::unroll_by::<1>();
        let a: [_; ROWS_IN_FLIGHT] = from_fn(|_| {
            let row = load(at);
            at = hint::opaque(at + jump);
            row
        });
        for (i, a) in a.iter().enumerate() {
            hint::unroll();
            // SAFETY: the last of these rows exists.
            sums = add(sums, a.map(|a| a * unsafe { x.get_unchecked(i * step) }));
        }
        x = x.get(ROWS_IN_FLIGHT * step..).unwrap_or_default();
    }
    while let Some(factor) = x.first() {
        hint::unroll_by::<1>();
        sums = add(sums, load(at).map(|a| a * factor));
        (x, at) = (x.get(step..).unwrap_or_default(), at + jump);
    }
    sums
}

/// Adds up the block's sums along y, for the threads at y = 0.
#[inline(always)]
fn sum_down(mut sums: Sums) -> Sums {
    let (rank, width) = (thread::rank_in_block(), thread::block_dim_x());
    let mut distance = 16;
    while distance >= width {
        sums = add(
            sums,
            Warp::join().shuffle_xor(sums, distance).unwrap_or_default(),
        );
        distance /= 2;
    }
    let stage = shared![cuda_std::Wide<f32, 4>; MAX_THREADS];
    stage[rank as usize].set(cuda_std::Wide(sums));
    thread::sync_threads();
    if rank < width {
        let mut other = rank + width.max(32);
        while other < thread::block_size() {
            sums = add(sums, stage[other as usize].get().0);
            other += width.max(32);
        }
    }
    thread::sync_threads();
    sums
}

/// Writes the sums to every `step`th place from `first` on, as far as `y` goes.
#[inline(always)]
fn store(y: &[Cell<f32>], first: usize, step: usize, sums: Sums) {
    for (i, &sum) in sums.iter().enumerate() {
        hint::unroll();
        y.get(first + i * step).inspect(|y| y.set(sum));
    }
}
