//! Among all the threads of a launch of any shape. [`Tiling`](super::Tiling) has the scans.
//!
//! ```
//! use cuda_std::collective::{Relay, grid};
//! use cuda_std::prelude::*;
//!
//! /// The least and the greatest value. The relay needs `Relay::words::<[f32; 2]>(blocks)`.
//! #[kernel]
//! pub fn bounds(input: &[f32], relay: Relay, output: Cells<[f32; 2]>) {
//!     let none = [f32::INFINITY, f32::NEG_INFINITY];
//!     let widen = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
//!     if let Some(bounds) = grid::map_reduce(relay, input, |_, x| [x, x], none, widen) {
//!         output[0].set(bounds);
//!     }
//! }
//! ```

use core::array::from_fn;

use bytemuck::Pod;

use super::{Relay, block, unrolled};
use crate::hint::{opaque, unroll_by};
use crate::run::Split;
use crate::thread;

/// How many runs a thread loads before it uses the first.
pub const RUNS_IN_FLIGHT: usize = 4;

/// Shares `input` out among all threads, and calls `visit(index, elements)` on this thread's pieces.
///
/// A piece is a [run](crate::run) of `N` elements, or one element from the edges.
#[inline(always)]
pub fn for_each_run<T: Pod, const N: usize>(input: &[T], mut visit: impl FnMut(usize, &[T])) {
    let input = Split::<T, N>::new(input);
    let (rank, threads) = (
        thread::rank_in_block() as usize,
        thread::block_size() as usize,
    );
    let mut first = opaque(thread::block_rank() * threads * RUNS_IN_FLIGHT + rank);
    let (threads, count) = (opaque(threads), opaque(thread::count()));
    let whole = input.runs().saturating_sub((RUNS_IN_FLIGHT - 1) * threads);
    while first < whole {
        unroll_by::<1>();
        let mut runs = [[T::zeroed(); N]; RUNS_IN_FLIGHT];
        unrolled!(for i in RUNS_IN_FLIGHT => {
            // SAFETY: the last of these runs exists.
            runs[i] = unsafe { input.get_unchecked(first + i * threads) };
        });
        unrolled!(for i in RUNS_IN_FLIGHT => visit(input.start(first + i * threads), &runs[i]));
        first += count * RUNS_IN_FLIGHT;
    }
    if first < input.runs() {
        let run = |i: usize| first + i * threads;
        let runs: [_; RUNS_IN_FLIGHT - 1] = from_fn(|i| input.get(run(i).min(input.runs() - 1)));
        unrolled!(for i in runs.len() => if run(i) < input.runs() {
            visit(input.start(run(i)), &runs[i]);
        });
    }
    for (index, element) in input.edges(opaque(thread::rank()), count) {
        unroll_by::<1>();
        visit(index, &[element]);
    }
}

/// Combines what `value` returns in each thread, in the order of [`thread::rank`], and gives one
/// thread the result. The relay needs a slot for each block.
#[inline(always)]
pub fn reduce<T: Pod>(
    relay: Relay<'_>,
    value: impl FnOnce() -> T,
    identity: T,
    op: impl Fn(T, T) -> T,
) -> Option<T> {
    let (blocks, is_first) = (thread::block_count(), thread::rank_in_block() == 0);
    let ticket = (blocks > 1).then(|| relay.ticket());
    let mut total = block::reduce(value(), &op);
    if let Some(ticket) = ticket {
        let turn = ticket.turn();
        if is_first {
            turn.publish(thread::block_rank(), total);
        }
        if !turn.is_last() {
            return None;
        }
        total = turn.combine(0..blocks, identity, &op);
    }
    is_first.then_some(total)
}

/// Combines `map(index, element)` over all of `input`, and gives one thread the result. The relay
/// needs a slot for each block.
///
/// The operator must commute. The order depends on the launch's shape and the input's alignment.
#[inline(always)]
pub fn map_reduce<T: Pod, U: Pod>(
    relay: Relay<'_>,
    input: &[T],
    map: impl Fn(usize, T) -> U,
    identity: U,
    op: impl Fn(U, U) -> U,
) -> Option<U> {
    let own = || {
        let mut total = identity;
        for_each_run::<T, 4>(
            input,
            #[inline(always)]
            |start, run| {
                let values = run.iter().enumerate().map(|(i, &x)| map(start + i, x));
                total = op(total, values.reduce(&op).unwrap_or(identity));
            },
        );
        total
    };
    reduce(relay, own, identity, &op)
}
