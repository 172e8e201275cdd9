//! The product with the matrix's transpose.

use core::array::from_fn;

use cuda_std::collective::Relay;
use cuda_std::prelude::*;
use cuda_std::run::Split;

use super::{MAX_STREAMED, Slices, Sums, store};
use crate::{add, hidden_zero};

/// The most threads in a block of [`gemv_transposed`].
pub const MAX_THREADS: usize = 512;
/// The rows that a thread of [`gemv_transposed`] loads before it uses the first.
pub const ROWS_IN_FLIGHT: usize = 16;

/// `y = aᵀ · x`. A block has a strip of four columns for each thread along x, and a slice of the
/// rows, which its threads along y share. Both of its sides are powers of two.
///
/// With several slices, the relay needs a [`Sums`] for each block and thread along x.
#[kernel(max_threads = MAX_THREADS, min_blocks = 1, fuse)]
pub fn gemv_transposed(a: &[f32], x: &[f32], slices: Slices, relay: Relay, y: Cells<f32>) {
    let (across, down) = (
        thread::thread_idx_x() as usize,
        thread::thread_idx_y() as usize,
    );
    let (width, height) = (
        thread::block_dim_x() as usize,
        thread::block_dim_y() as usize,
    );
    let ticket = (slices.count > 1).then(|| relay.ticket());
    let (block, strips) = (thread::block_idx_x(), thread::grid_dim_x() / slices.count);
    let (slice, strip) = ((block / strips) as usize, (block % strips) as usize);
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
    if let Some(ticket) = ticket {
        let turn = ticket.turn();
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
    assert!(x.len() >> 31 == 0, "a slice must have fewer than 2^31 rows");
    let (mut row, step) = (thread::thread_idx_y(), thread::block_dim_y());
    let (mut at, jump) = (row as usize * pitch, hint::opaque(step as usize * pitch));
    let zero = hidden_zero();
    let (mut terms, mut sums) = ([([zero; 4], zero); ROWS_IN_FLIGHT], [0.0; 4]);
    // A round adds what the last one loaded. Within one, `ptxas` would stagger the loads.
    loop {
        hint::unroll_by::<1>();
        for &(a, factor) in &terms {
            hint::unroll();
            sums = add(sums, a.map(|a| a * factor));
        }
        if row >= x.len() as u32 {
            return sums;
        }
        for term in &mut terms {
            hint::unroll();
            *term = ([zero; 4], zero);
            if row < x.len() as u32 {
                *term = (load(at), x[row as usize]);
            }
            (row, at) = (row + step, hint::opaque(at + jump));
        }
    }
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
