//! Scans and selections of a whole slice, in one pass over it.

use core::array::from_fn;

use bytemuck::Pod;

use super::{Relay, Turn, block, unrolled, warp};
use crate::ptr::{AddressSpace, is_in_address_space};
use crate::run::{self, Runs, Split};
use crate::warp::{lane_id, sync_warp, warp_vote_ballot};
use crate::{Cell, Plain, async_copy, hint, shared, thread};

/// The elements in a run.
const RUN: usize = 4;
/// The bytes in a line of the L2 cache.
const LINE: usize = 128;

/// Which elements the result for an element covers.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// Those up to and including it.
    Inclusive,
    /// Those before it.
    Exclusive,
}

// SAFETY: it is an integer.
unsafe impl Plain for Prefix {}

/// Cuts a slice into tiles for blocks of `THREADS` threads, each of which holds `4 * RUNS` elements.
///
/// `THREADS` is a multiple of 32, and the launch must have [`tiles`](Self::tiles) blocks of that
/// size, or the kernel panics. A tile waits in static shared memory, so it has less than 48 KiB, and
/// an odd `RUNS` avoids bank conflicts.
///
/// ```
/// use cuda_std::collective::{Prefix, Relay, Tiling};
/// use cuda_std::prelude::*;
///
/// pub type Tiles = Tiling<256, 11>;
///
/// /// The relay needs `Relay::words::<f32>(Tiles::tiles(input.len()))`.
/// #[kernel]
/// pub fn running_max(input: &[f32], relay: Relay, output: Cells<f32>) {
///     Tiles::scan(relay, input, &output, Prefix::Inclusive, f32::NEG_INFINITY, f32::max);
/// }
/// ```
pub enum Tiling<const THREADS: usize, const RUNS: usize> {}

impl<const THREADS: usize, const RUNS: usize> Tiling<THREADS, RUNS> {
    /// The threads in a block.
    pub const THREADS: usize = THREADS;
    /// The elements in a tile.
    pub const TILE: usize = THREADS * RUNS * RUN;

    /// How many tiles, and so turns of the relay, a slice of `len` elements takes.
    pub const fn tiles(len: usize) -> usize {
        // The first tile starts early, so that runs are aligned.
        (len + RUN - 1).div_ceil(Self::TILE)
    }

    /// Sets each element of `output` to the combination, in order, of a prefix of `input`.
    ///
    /// The relay's slots hold a `T`. Panics if the two lengths differ.
    #[inline(always)]
    pub fn scan<T: Pod>(
        relay: Relay<'_>,
        input: &[T],
        output: &[Cell<T>],
        prefix: Prefix,
        identity: T,
        op: impl Fn(T, T) -> T,
    ) {
        assert!(
            input.len() == output.len(),
            "a scan's output must be as long as its input"
        );
        let stretch = Stretch::<T, THREADS, RUNS>::load(relay, input, identity);
        let (runs, lane) = (stretch.runs(), stretch.lane);

        // Each lane takes adjacent runs. It scans them in place while the totals are on their way.
        let mut own = identity;
        unrolled!(for r in RUNS => own = runs.get(lane * RUNS + r).into_iter().fold(own, &op));
        let lanes = warp::scan_of(32, own, identity, &op);
        let (warps, tile) = block::across_warps(THREADS as u32, lanes.total, &op);
        stretch.offer(tile, identity, &op);
        let mut own = lanes.exclusive;
        unrolled!(for r in RUNS => {
            let scanned = runs.get(lane * RUNS + r).map(|element| {
                let before = own;
                own = op(own, element);
                if prefix == Prefix::Inclusive { own } else { before }
            });
            runs.set(lane * RUNS + r, scanned);
        });
        let before = op(
            stretch.earlier_tiles(identity, &op),
            warps.unwrap_or(identity),
        );

        let output = &output[stretch.start..][..stretch.len];
        let output_runs = Runs::new(output);
        if stretch.len == stretch.stage.len() && output_runs.is_wide() {
            unrolled!(for r in RUNS => {
                let run = 32 * r + lane;
                output_runs.set(run, runs.get(run).map(|within| op(before, within)));
            });
        } else {
            copy_out(&stretch.stage[stretch.early..], output, |within| {
                op(before, within)
            });
        }
    }

    /// Copies the elements for which `keep(index, element)` holds to the start of `output`, in
    /// order, and sets `count` to their number.
    ///
    /// The relay's slots hold a `usize`. Panics if `output` is too short.
    #[inline(always)]
    pub fn select<T: Pod>(
        relay: Relay<'_>,
        input: &[T],
        output: &[Cell<T>],
        count: &Cell<usize>,
        keep: impl Fn(usize, T) -> bool,
    ) {
        let stretch = Stretch::<T, THREADS, RUNS>::load(relay, input, T::zeroed());
        let (lane, stage) = (stretch.lane, stretch.stage);

        // The warp packs what it keeps in place, since no element moves up.
        let (mut total, lower_lanes) = (0, !(u32::MAX << lane));
        let mut pack = |step: usize, element: T, is_full: bool| {
            let at = (32 * step + lane).wrapping_sub(stretch.early);
            let is_kept =
                (is_full || at < stretch.len) && keep(stretch.start.wrapping_add(at), element);
            // SAFETY: the full mask waits for every lane that is alive. Each earlier step added at
            // most 32 to the total, so the place is at most this element's own.
            unsafe {
                let kept = warp_vote_ballot(u32::MAX, is_kept);
                if is_kept {
                    stage
                        .get_unchecked((total + (kept & lower_lanes).count_ones()) as usize)
                        .set(element);
                }
                total += kept.count_ones();
            }
        };
        for first in (0..RUN * RUNS).step_by(RUNS) {
            hint::unroll_by::<1>();
            let batch: [T; RUNS] = from_fn(|i| stage[32 * (first + i) + lane].get());
            join_lanes();
            if stretch.len == stage.len() {
                unrolled!(for i in RUNS => pack(first + i, batch[i], true));
            } else {
                unrolled!(for i in RUNS => pack(first + i, batch[i], false));
            }
        }
        let (warps, tile) = block::across_warps(THREADS as u32, total, &u32::wrapping_add);
        stretch.offer(tile as usize, 0, &usize::wrapping_add);
        let before = stretch.earlier_tiles(0, &usize::wrapping_add) + warps.unwrap_or(0) as usize;
        let is_last = stretch.turn.is_none_or(|turn| turn.is_last());
        if is_last && thread::rank_in_block() as usize == THREADS - 1 {
            count.set(before + total as usize);
        }
        copy_out(stage, &output[before..][..total as usize], |element| {
            element
        });
    }
}

/// Fills `output`, which has any alignment, from the start of a warp's stage.
#[inline(always)]
fn copy_out<T: Pod>(stage: &[Cell<T>], output: &[Cell<T>], map: impl Fn(T) -> T) {
    const BATCH: usize = 8;
    let len = output.len() as u32 as usize;
    let (stage, output) = (&stage[..len], &output[..len]);
    // After a short first step, each store of the warp fills one aligned line.
    let (lane, head) = (
        lane_id(),
        (output.as_ptr().addr() / size_of::<T>()).wrapping_neg() as u32 % 32,
    );
    if (lane as usize) < len.min(head as usize) {
        output[lane as usize].set(map(stage[lane as usize].get()));
    }
    let mut first = head + lane;
    while (first as usize) < len {
        hint::unroll_by::<1>();
        let left = (len as u32 - first) as usize;
        let (stage, output) = (
            &stage[first as usize..][..left],
            &output[first as usize..][..left],
        );
        let mut values = [T::zeroed(); BATCH];
        unrolled!(for i in BATCH => stage.get(32 * i).inspect(|cell| values[i] = cell.get()));
        unrolled!(for i in BATCH => output.get(32 * i).inspect(|out| out.set(map(values[i]))));
        first += 32 * BATCH as u32;
    }
}

/// One warp's stretch of a tile, in shared memory.
struct Stretch<'a, T: 'static, const THREADS: usize, const RUNS: usize> {
    /// `None` if there is only one tile.
    turn: Option<Turn<'a>>,
    stage: &'static [Cell<T>],
    lane: usize,
    /// The part of the slice that is in the stage.
    start: usize,
    len: usize,
    /// The places in the stage before the slice's first element.
    early: usize,
}

impl<'a, T: Pod, const THREADS: usize, const RUNS: usize> Stretch<'a, T, THREADS, RUNS> {
    const LEN: usize = 32 * RUNS * RUN;

    /// Takes the next tile, and reads this warp's stretch. A place beyond the slice gets `outside`.
    #[inline(always)]
    fn load(relay: Relay<'a>, input: &[T], outside: T) -> Self {
        const {
            assert!(
                THREADS.is_multiple_of(32),
                "a block must consist of whole warps"
            )
        };
        let (tiles, tile) = (
            Tiling::<THREADS, RUNS>::tiles(input.len()),
            THREADS * RUNS * RUN,
        );
        assert!(
            thread::block_size() as usize == THREADS,
            "the launch's blocks must have the tiling's number of threads"
        );
        assert!(
            thread::block_count() == tiles,
            "the launch must have a block for each tile"
        );
        let ticket = (tiles > 1).then(|| relay.ticket());
        // Blocks take turns almost in order, so some block is about to want this tile.
        let (rank, step) = (
            thread::rank_in_block() as usize % THREADS,
            (LINE / size_of::<T>()).max(1),
        );
        unrolled!(for i in tile.div_ceil(step * THREADS) => if (i * THREADS + rank) * step < tile {
            let line = input.get(thread::block_rank() * tile + (i * THREADS + rank) * step);
            line.inspect(|line| hint::prefetch(*line));
        });
        let turn = ticket.map(|ticket| ticket.turn());

        let (warp, lane) = (rank / 32, lane_id() as usize % 32);
        let first = turn.map_or(0, |turn| turn.number()) * tile + warp * Self::LEN;
        let early = Split::<T, RUN>::new(input).start(0).wrapping_neg() % RUN;
        let [start, end] =
            [first, first + Self::LEN].map(|at| at.saturating_sub(early).min(input.len()));
        let (input, early) = (&input[start..end], if first == 0 { early } else { 0 });
        let stage = shared::storage::<[[[T; RUN]; RUNS]; THREADS], _>(|| ()).cast::<Cell<T>>();
        // SAFETY: cells need no initialisation, and the memory holds a stretch for each warp.
        let stage = unsafe { core::slice::from_raw_parts(stage.add(warp * Self::LEN), Self::LEN) };

        fill::<T, RUNS>(stage, early, input, outside);
        async_copy::wait::<0>();
        join_lanes();
        Self {
            turn,
            stage,
            lane,
            start,
            len: input.len(),
            early,
        }
    }

    #[inline(always)]
    fn runs(&self) -> Runs<'static, Cell<T>, RUN> {
        // SAFETY: shared memory starts aligned, and so does each stretch of it.
        unsafe { Runs::aligned(self.stage) }
    }

    /// Offers the tile's total to later tiles.
    #[inline(always)]
    fn offer<U: Pod>(&self, total: U, identity: U, op: &impl Fn(U, U) -> U) {
        if let Some(turn) = self.turn {
            turn.offer(total, identity, op);
        }
    }

    /// What the earlier tiles offered. It also makes the warp's writes visible to all its lanes.
    #[inline(always)]
    fn earlier_tiles<U: Pod>(&self, identity: U, op: &impl Fn(U, U) -> U) -> U {
        join_lanes();
        self.turn.map_or(identity, |turn| turn.prefix(identity, op))
    }
}

/// Starts to fill a warp's stage with `early` of `outside`, then `input`, then more of `outside`.
#[inline(always)]
fn fill<T: Pod, const RUNS: usize>(stage: &[Cell<T>], early: usize, input: &[T], outside: T) {
    let (lane, pieces) = (lane_id() as usize % 32, run::pieces::<T, RUN>());
    let (to, from) = (stage[0].as_ptr(), input.as_ptr().wrapping_sub(early));
    // SAFETY: the slice has an element.
    let is_global =
        !input.is_empty() && unsafe { is_in_address_space(input.as_ptr(), AddressSpace::Global) };
    let can_copy = is_global && pieces > 0 && from.addr().is_multiple_of(16);
    // SAFETY: the callers below name aligned pieces inside both the input and the stage.
    let copy = |piece: usize| unsafe {
        async_copy::start::<u32, 4>(
            to.cast::<u32>().add(4 * piece),
            from.cast::<u32>().wrapping_add(4 * piece),
        );
    };
    if can_copy && input.len() == stage.len() {
        unrolled!(for i in RUNS * pieces => copy(32 * i + lane));
    } else {
        for r in 0..RUNS {
            hint::unroll_by::<1>();
            let run = 32 * r + lane;
            if can_copy && early <= run * RUN && (run + 1) * RUN <= early + input.len() {
                unrolled!(for i in pieces => copy(run * pieces + i));
            } else {
                let element = |i: usize| {
                    input
                        .get((run * RUN + i).wrapping_sub(early))
                        .map_or(outside, |&x| x)
                };
                let values: [T; RUN] = from_fn(element);
                unrolled!(for i in RUN => stage[run * RUN + i].set(values[i]));
            }
        }
    }
    async_copy::commit();
}

#[inline(always)]
fn join_lanes() {
    // SAFETY: the full mask waits for every lane that is alive.
    unsafe { sync_warp(u32::MAX) };
}
