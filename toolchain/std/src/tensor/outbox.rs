//! Storing one tile's result while the next is being multiplied.

use super::{Accumulator, Element, Fragment, Origin, TensorMapMut, Tile};
use super::{fence_async, sync_warp, wait_for_stores};
use crate::HalfFloat;
use crate::hint::{unroll, unroll_by};
use crate::warp::lane_id;

/// The shared memory of one warp's [`Outbox`].
pub type Staging<T> = [Tile<T, 16, 64>; 2];

/// A warp's rounded 16 × `N` results, on their way to global memory. `N` is a multiple of 64.
///
/// [`post`](Self::post) only rounds, into half as many registers, so the tensor cores can start on
/// the next tile at once. Each [`send`](Self::send) between their steps then stores 64 columns.
pub struct Outbox<'a, T, const N: usize> {
    map: TensorMapMut<'a, T, 16>,
    staging: &'a [Tile<T, 16, 64>],
    /// Of the first unsent column.
    origin: Origin,
    fragments: [Fragment<T>; 16],
    /// A bit for the next 64 columns, and none once all are sent. From a count `ptxas` would make a
    /// jump table, whose first use waits for memory.
    next: u32,
    sent: u32,
}

impl<'a, T: Element + HalfFloat, const N: usize> Outbox<'a, T, N> {
    /// An empty outbox. Where shared memory is short, `staging` may be one tile of a [`Staging`].
    /// Each store then waits for the last.
    ///
    /// # Safety
    ///
    /// The whole warp uses it together, has `staging` in shared memory to itself, and ends with
    /// [`finish`](Self::finish). Nothing else in the launch uses the elements that it posts.
    #[inline(always)]
    pub unsafe fn new(map: TensorMapMut<'a, T, 16>, staging: &'a [Tile<T, 16, 64>]) -> Self {
        const { assert!(N.is_multiple_of(64), "the width must be a multiple of 64") };
        Self {
            map,
            staging,
            origin: Origin {
                batch: 0,
                row: 0,
                column: 0,
            },
            fragments: [Fragment::from_words([0; 4]); 16],
            next: 0,
            sent: 0,
        }
    }

    /// Sends what is left of the last results, and takes `sums`, which belong at `origin`.
    #[inline(always)]
    pub fn post(&mut self, sums: &Accumulator<N>, origin: Origin) {
        self.flush();
        for index in 0..N / 16 {
            unroll();
            self.fragments[index] = sums.fragment(index);
        }
        (self.origin, self.next) = (origin, 1 << (N / 64 - 1));
    }

    /// Starts to store the next 64 columns, if any are left.
    #[inline(always)]
    pub fn send(&mut self) {
        if self.next == 0 {
            return;
        }
        let tile = &self.staging[self.sent as usize % self.staging.len()];
        // SAFETY: the promise to `new`. Lane 0 made the store that last read this tile.
        unsafe {
            match self.staging.len() {
                1 => wait_for_stores::<0>(),
                _ => wait_for_stores::<1>(),
            }
            sync_warp();
            // Registers cannot be indexed, so each 64 columns have their own stores.
            for group in 0..N / 64 {
                unroll();
                if self.next >> (N / 64 - 1 - group) & 1 != 0 {
                    for index in 0..4 {
                        unroll();
                        self.fragments[4 * group + index].store(tile, 0, 16 * index as u32);
                    }
                }
            }
            fence_async();
            sync_warp();
            if lane_id() == 0 {
                tile.store(self.map, self.origin);
            }
        }
        self.origin.column += 64;
        self.next >>= 1;
        self.sent = self.sent.wrapping_add(1);
    }

    /// Sends what is left, and waits until the block may end.
    #[inline(always)]
    pub fn finish(mut self) {
        self.flush();
        wait_for_stores::<0>();
    }

    /// Starts to store all that is left.
    #[inline(always)]
    pub fn flush(&mut self) {
        while self.next != 0 {
            unroll_by::<1>();
            self.send();
        }
    }
}
