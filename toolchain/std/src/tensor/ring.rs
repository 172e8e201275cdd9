//! The pipeline between the warps that fetch and the warps that multiply.

use super::{Barrier, sync_warp};
use crate::warp::lane_id;

/// `STAGES` buffers of type `S`, which producers fill and consumers read in turn.
///
/// One thread calls [`init`](Self::init), and the block or cluster passes a barrier. Each thread
/// then takes at most one [`producer`](Self::producer) or [`consumer`](Self::consumer), and all of
/// them step through the same number of stages.
#[repr(C)]
pub struct Ring<S, const STAGES: usize> {
    stages: [S; STAGES],
    full: [Barrier; STAGES],
    empty: [Barrier; STAGES],
}

/// A stage, and how many times the ring has come round to it.
#[derive(Clone, Copy, Default)]
struct Cursor<const STAGES: usize> {
    stage: u32,
    lap: u32,
}

impl<const STAGES: usize> Cursor<STAGES> {
    /// Moves on, and returns the stage and the lap that it was at.
    #[inline(always)]
    fn advance(&mut self) -> (usize, u32) {
        let Self { stage, lap } = *self;
        // SAFETY: it starts at 0, and wraps below.
        unsafe { core::hint::assert_unchecked((stage as usize) < STAGES) };
        let wraps = stage as usize + 1 == STAGES;
        self.stage = if wraps { 0 } else { stage + 1 };
        self.lap = lap ^ u32::from(wraps);
        (stage as usize, lap)
    }
}

impl<S, const STAGES: usize> Ring<S, STAGES> {
    /// A stage will be full after `fills` arrivals at its barrier, and free again once
    /// `consumer_warps` warps have released it, those of the cluster's other blocks included.
    ///
    /// # Safety
    ///
    /// The ring is in shared memory, and nothing else is using it.
    #[inline(always)]
    pub unsafe fn init(&self, fills: u32, consumer_warps: u32) {
        for stage in 0..STAGES {
            // SAFETY: the caller's promise.
            unsafe {
                self.full[stage].init(fills);
                self.empty[stage].init(consumer_warps);
            }
        }
        // SAFETY: only shows the barriers to the copy engine and to other blocks.
        unsafe { ptx!("fence.mbarrier_init.release.cluster;") }
    }

    /// This thread's handle for filling stages.
    ///
    /// # Safety
    ///
    /// The ring is used as its type describes, and each stage gets the arrivals that `init` named.
    #[inline(always)]
    pub unsafe fn producer(&self) -> Producer<'_, S, STAGES> {
        Producer {
            ring: self,
            next: Cursor::default(),
        }
    }

    /// This warp's handle for reading stages. `blocks` is 1, or the size of the cluster if its
    /// producers [load for each other](super::Tile::load_together).
    ///
    /// # Safety
    ///
    /// The ring is used as its type describes, and the whole warp uses the handle together.
    #[inline(always)]
    pub unsafe fn consumer(&self, blocks: u32) -> Consumer<'_, S, STAGES> {
        Consumer {
            ring: self,
            next: Cursor::default(),
            oldest: Cursor::default(),
            blocks,
        }
    }
}

/// Fills the stages of a [`Ring`].
pub struct Producer<'a, S, const STAGES: usize> {
    ring: &'a Ring<S, STAGES>,
    next: Cursor<STAGES>,
}

impl<'a, S, const STAGES: usize> Producer<'a, S, STAGES> {
    /// Waits until the next stage is free, and returns it with the barrier that says it is full.
    #[inline(always)]
    pub fn acquire(&mut self) -> (&'a S, &'a Barrier) {
        let (stage, lap) = self.next.advance();
        // SAFETY: the promise to `producer`.
        unsafe { self.ring.empty[stage].wait(lap ^ 1) };
        (&self.ring.stages[stage], &self.ring.full[stage])
    }

    /// Waits until every stage is free. In a cluster, this keeps the block running for as long as
    /// others may signal it.
    #[inline(always)]
    pub fn finish(mut self) {
        for _ in 0..STAGES {
            crate::hint::unroll_by::<1>();
            self.acquire();
        }
    }
}

/// Reads the stages of a [`Ring`]. It may hold several, and releases them oldest first.
pub struct Consumer<'a, S, const STAGES: usize> {
    ring: &'a Ring<S, STAGES>,
    next: Cursor<STAGES>,
    oldest: Cursor<STAGES>,
    blocks: u32,
}

impl<'a, S, const STAGES: usize> Consumer<'a, S, STAGES> {
    /// Waits until the next stage is full.
    #[inline(always)]
    pub fn acquire(&mut self) -> &'a S {
        let (stage, lap) = self.next.advance();
        // SAFETY: the promise to `consumer`.
        unsafe { self.ring.full[stage].wait(lap) };
        &self.ring.stages[stage]
    }

    /// Hands the oldest stage back to the producers.
    ///
    /// # Safety
    ///
    /// This warp holds a stage, and has finished reading it: its products have been waited for.
    #[inline(always)]
    pub unsafe fn release(&mut self) {
        let empty = &self.ring.empty[self.oldest.advance().0];
        // SAFETY: the promises to this function and to `consumer`.
        unsafe {
            sync_warp();
            if lane_id() < self.blocks {
                match self.blocks {
                    1 => empty.arrive(),
                    _ => empty.arrive_in(lane_id()),
                }
            }
        }
    }
}
