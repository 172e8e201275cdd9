//! Safe operations among the lanes of a warp.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::warp::{self, lane_id};

/// Some lanes of one warp, this thread among them, which exchange values.
///
/// Every member makes the same calls in the same order, and each call waits for the others. A member
/// that waits elsewhere instead hangs the warp: a bug that the simulator reports, but not undefined
/// behaviour. A shuffle from a lane that is no member gives `None`, and from a member that has since
/// returned, an unspecified value.
///
/// ```
/// # use cuda_std::prelude::*;
/// /// Gives the warp's first lane the sum of its lanes' values, in a block of any size.
/// fn sum(mut value: f32) -> f32 {
///     let warp = Warp::join();
///     for distance in [16, 8, 4, 2, 1] {
///         value += warp.shuffle_down(value, distance).unwrap_or(0.0);
///     }
///     value
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Warp {
    /// The lanes that an instruction waits for. It is a constant where it can be, which is faster.
    mask: u32,
    members: u32,
    /// An instruction is undefined in a lane outside its mask, so the value stays in its thread.
    stays: PhantomData<*const ()>,
}

impl Warp {
    /// Waits for the whole warp: all lanes that the block has, and that have not returned.
    #[inline(always)]
    pub fn join() -> Self {
        let all = Self::of(u32::MAX);
        Self {
            members: all.ballot(true),
            ..all
        }
    }

    /// The lanes that happen to be here together, for code that only some lanes reach.
    ///
    /// It waits for no other, so lanes that take one path may form several groups.
    #[inline(always)]
    pub fn active() -> Self {
        Self::of(warp::activemask())
    }

    /// The members whose `side` is the same as this thread's. The two groups can then part ways.
    #[inline(always)]
    pub fn split(self, side: bool) -> Self {
        let chosen = self.ballot(side);
        Self::of(if side { chosen } else { self.members & !chosen })
    }

    /// `lanes` includes this one.
    #[inline(always)]
    fn of(lanes: u32) -> Self {
        Self {
            mask: lanes,
            members: lanes,
            stays: PhantomData,
        }
    }

    /// This thread's number in the whole warp, below 32.
    #[inline(always)]
    pub fn lane(self) -> u32 {
        lane_id()
    }

    /// One bit for each member.
    #[inline(always)]
    pub fn members(self) -> u32 {
        self.members
    }

    /// The number of members in lower lanes. It is 0 in exactly one.
    #[inline(always)]
    pub fn rank(self) -> u32 {
        (self.members & !(u32::MAX << lane_id())).count_ones()
    }

    /// Waits for the members, and makes their writes visible to each other.
    #[inline(always)]
    pub fn sync(self) {
        // SAFETY: this lane is in the mask, and a missing one only makes it wait.
        unsafe { warp::sync_warp(self.mask) }
    }

    /// One bit for each member in which `predicate` holds.
    #[inline(always)]
    pub fn ballot(self, predicate: bool) -> u32 {
        // SAFETY: as for `sync`.
        unsafe { warp::warp_vote_ballot(self.mask, predicate) }
    }

    /// Whether `predicate` holds in every member.
    #[inline(always)]
    pub fn all(self, predicate: bool) -> bool {
        // SAFETY: as for `sync`.
        unsafe { warp::warp_vote_all(self.mask, predicate) }
    }

    /// Whether `predicate` holds in some member.
    #[inline(always)]
    pub fn any(self, predicate: bool) -> bool {
        // SAFETY: as for `sync`.
        unsafe { warp::warp_vote_any(self.mask, predicate) }
    }

    /// The `value` that `lane` passes, if that lane is a member.
    #[inline(always)]
    pub fn shuffle<T: Pod>(self, value: T, lane: u32) -> Option<T> {
        let is_member = self.members.unbounded_shr(lane) & 1 != 0;
        let source = if is_member { lane } else { lane_id() };
        // SAFETY: as for `sync`, and whatever bits arrive are a `T`.
        let (received, _) = unsafe { warp::warp_shuffle_idx(self.mask, value, source, 32) };
        is_member.then_some(received)
    }

    /// [`shuffle`](Self::shuffle) from the lane `distance` above this one.
    #[inline(always)]
    pub fn shuffle_down<T: Pod>(self, value: T, distance: u32) -> Option<T> {
        self.shuffle(value, lane_id().saturating_add(distance))
    }

    /// [`shuffle`](Self::shuffle) from the lane `distance` below this one.
    #[inline(always)]
    pub fn shuffle_up<T: Pod>(self, value: T, distance: u32) -> Option<T> {
        self.shuffle(value, lane_id().wrapping_sub(distance.min(32)))
    }

    /// [`shuffle`](Self::shuffle) from the lane `lane() ^ flip`.
    #[inline(always)]
    pub fn shuffle_xor<T: Pod>(self, value: T, flip: u32) -> Option<T> {
        self.shuffle(value, lane_id() ^ flip)
    }
}
