//! How blocks hand values to one another within a launch.
//!
//! The first word counts the tickets that were taken in its low half, and the launches in its high
//! half. A slot stores each 32 bits of its value in one word, beside a tag made of that launch count.
//! So a reader needs no fence, and no launch has to clear what the one before it left.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{block, unrolled, warp};
use crate::abi::{Parameter, Shape};
use crate::atomic::{Atomic, Ordering::Relaxed};
use crate::warp::lane_id;
use crate::{Plain, hint, shared, thread};

/// The counter has a cache line to itself.
const HEADER: usize = 16;
/// Old tags are erased after this many launches, which is before they come round again.
const SWEEP_PERIOD: u32 = 1 << 30;
/// The newest groups of 32 turns, whose values a prefix reads one by one.
const RECENT: u32 = 4;
/// Those, and the levels of a tree with 32 children to a node and 2^32 leaves.
const MAX_GROUPS: usize = RECENT as usize + 7;

/// An element of the buffer behind a [`Relay`].
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct RelayWord(u64);

// SAFETY: it is an integer.
unsafe impl Zeroable for RelayWord {}
// SAFETY: it is an integer.
unsafe impl Pod for RelayWord {}
// SAFETY: it is an integer.
unsafe impl Plain for RelayWord {}

/// A kernel parameter through which blocks hand values to one another.
///
/// Blocks take numbered turns. The holder of every earlier turn has already started, so waiting for
/// it cannot deadlock, however few blocks run at once.
///
/// The launcher takes `&mut buffer`, of [`Relay::words`] zeroed [`RelayWord`]s. A launch that runs to
/// its end leaves them ready for the next, even of another kernel. `Kernels::with_scratch` keeps
/// such a buffer.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Relay<'a>(&'a [Atomic<u64>]);

// SAFETY: it is a slice, and threads may share atomics.
unsafe impl Parameter for Relay<'_> {
    const SHAPE: Shape = Shape::slice::<u64>();
}

const fn words_of<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

impl<'a> Relay<'a> {
    /// The length of a buffer with so many slots for a `T`, or for so many blocks that call
    /// [`Turn::offer`].
    pub const fn words<T>(slots: usize) -> usize {
        HEADER + (slots + slots / 31) * words_of::<T>()
    }

    /// Asks for this block's turn. Every thread of the launch calls it once. Panics with 2^32 blocks
    /// or more.
    #[inline(always)]
    pub fn ticket(self) -> Ticket<'a> {
        let turns = thread::block_count();
        assert!(turns >> 32 == 0, "a relay serves fewer than 2^32 blocks");
        // At an address that it knows a warp to share, `ptxas` would wait for the answer at once.
        let rank = thread::rank_in_block() as usize;
        let counter = hint::opaque(rank);
        Ticket {
            relay: self,
            turns: turns as u32,
            count: match rank {
                0 => self.0[counter].fetch_add(1, Relaxed),
                _ => 0,
            },
        }
    }
}

/// A turn that has been asked for. Work that is done before [`turn`](Self::turn) hides the wait.
#[must_use = "the relay is left unusable unless each ticket becomes a turn"]
pub struct Ticket<'a> {
    relay: Relay<'a>,
    turns: u32,
    /// The counter's value, in the block's first thread.
    count: u64,
}

impl<'a> Ticket<'a> {
    /// Tells every thread of the block its turn. The whole block calls it.
    #[inline(always)]
    pub fn turn(self) -> Turn<'a> {
        let (words, turns, count) = (self.relay.0, self.turns, shared![u64]);
        let is_first = thread::rank_in_block() == 0;
        if is_first {
            count.set(self.count);
        }
        thread::sync_threads();
        let count = count.get();
        thread::sync_threads();

        let launch = (count >> 32) as u32;
        let turn = Turn {
            slots: &words[HEADER..],
            tag: launch | 1 << 31,
            number: count as u32,
            turns,
        };
        if is_first && turn.is_last() {
            words[0].fetch_add((1 << 32) - u64::from(turns), Relaxed);
            if launch % SWEEP_PERIOD == SWEEP_PERIOD - 1 {
                turn.sweep();
            }
        }
        turn
    }
}

/// A block's place among the turns of a [`Relay`], with access to the slots.
///
/// All slots of a launch hold one type. They order no other memory.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    slots: &'a [Atomic<u64>],
    tag: u32,
    number: u32,
    turns: u32,
}

impl Turn<'_> {
    /// How many turns were taken before this one.
    #[inline(always)]
    pub fn number(&self) -> usize {
        self.number as usize
    }

    /// Whether no turn comes after this one.
    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.number == self.turns.wrapping_sub(1)
    }

    /// Fills a slot, which one thread does once in a launch.
    #[inline(always)]
    pub fn publish<T: Pod>(&self, slot: usize, mut value: T) {
        let words = self.slot::<T>(slot);
        unrolled!(for i in words_of::<T>() => {
            let (mut bits, part) = ([0; 4], part(&mut value, i));
            bits[..part.len()].copy_from_slice(part);
            let tagged = u64::from(self.tag) << 32 | u64::from(u32::from_le_bytes(bits));
            words[i].store(tagged, Relaxed);
        });
    }

    /// Waits for the value of a slot that this turn or an earlier one fills. In a cooperative launch,
    /// any turn may fill it.
    #[inline(always)]
    pub fn wait<T: Pod>(&self, slot: usize) -> T {
        let (words, mut value) = (self.slot::<T>(slot), T::zeroed());
        loop {
            let mut is_filled = true;
            unrolled!(for i in words_of::<T>() => {
                let (word, part) = (words[i].load(Relaxed), part(&mut value, i));
                part.copy_from_slice(&word.to_le_bytes()[..part.len()]);
                is_filled &= self.is_current(word);
            });
            if is_filled {
                return value;
            }
        }
    }

    /// Waits for some slots, and gives every thread their values combined in order. The whole block
    /// calls it.
    #[inline(always)]
    pub fn combine<T: Pod>(&self, slots: Range<usize>, identity: T, op: impl Fn(T, T) -> T) -> T {
        assert!(
            slots.len() >> 32 == 0,
            "there must be fewer than 2^32 slots"
        );
        let (len, threads) = (slots.len() as u32, thread::block_size());
        if len <= 32 && threads.is_multiple_of(32) {
            return self.before(slots.end, len, identity, &op);
        }
        let share = len.div_ceil(threads) as usize;
        let first = slots.start + thread::rank_in_block() as usize * share;
        let mut own = identity;
        for slot in first..slots.end.min(first + share) {
            hint::unroll_by::<1>();
            own = op(own, self.wait(slot));
        }
        block::reduce(own, op)
    }

    /// Contributes `value` to the [`prefix`](Self::prefix) of later turns. Every thread of every turn
    /// calls it, with one value for the block, and it takes all the slots.
    ///
    /// Panics unless the block consists of whole warps.
    #[inline(always)]
    pub fn offer<T: Pod>(&self, mut value: T, identity: T, op: impl Fn(T, T) -> T) {
        // The turns are the leaves of a tree with 32 children to a node, and a node's last leaf
        // publishes its total. No turn waits for another's prefix, so waits form no chain, and timing
        // cannot change the order in which values are combined.
        assert!(
            thread::block_size().is_multiple_of(32),
            "the block must consist of whole warps"
        );
        if thread::rank_in_block() >= 32 {
            return;
        }
        for level in 0.. {
            hint::unroll_by::<1>();
            let (siblings, slot) = self.ancestor(self.number, level);
            if lane_id() == 0 {
                self.publish(slot, value);
            }
            if siblings < 31 {
                return;
            }
            value = op(self.before(slot, siblings, identity, &op), value);
        }
    }

    /// What all earlier turns [offered](Self::offer), combined in order. The whole block calls it.
    #[inline(always)]
    pub fn prefix<T: Pod>(&self, identity: T, op: impl Fn(T, T) -> T) -> T {
        // What comes before a leaf is the earlier siblings of its ancestors, and a warp fetches those
        // of one level. The newest totals would take a second trip, so their leaves are read instead.
        let recent = (self.number / 32).min(RECENT);
        let leaf = self.number - 32 * recent;
        let groups = recent + (leaf | 1).bit_width().div_ceil(5);
        let totals = shared![T; MAX_GROUPS];
        let mut group = thread::rank_in_block() / 32;
        while group < groups {
            hint::unroll_by::<1>();
            let (count, slot) = match group.checked_sub(recent) {
                None => (32, (self.number - 32 * group) as usize),
                Some(level) => self.ancestor(leaf, level),
            };
            let total = self.before(slot, count, identity, &op);
            if lane_id() == 0 {
                totals[group as usize].set(total);
            }
            group += thread::block_size() / 32;
        }
        thread::sync_threads();
        let mut prefix = identity;
        for total in &totals[..groups as usize] {
            hint::unroll_by::<1>();
            prefix = op(total.get(), prefix);
        }
        thread::sync_threads();
        prefix
    }

    /// A leaf's ancestor at a level: how many earlier siblings it has, and its slot.
    #[inline(always)]
    fn ancestor(&self, leaf: u32, level: u32) -> (u32, usize) {
        let (mut node, mut nodes, mut first_slot) = (leaf, self.turns, 0);
        for _ in 0..level {
            hint::unroll_by::<1>();
            (node, nodes, first_slot) = (node / 32, nodes / 32, first_slot + nodes as usize);
        }
        (node % 32, first_slot + node as usize)
    }

    /// Gives a warp the combination of the `count` slots before `slot`.
    #[inline(always)]
    fn before<T: Pod>(&self, slot: usize, count: u32, identity: T, op: &impl Fn(T, T) -> T) -> T {
        let lane = lane_id();
        let value = match lane < count {
            true => self.wait(slot - (count - lane) as usize),
            false => identity,
        };
        warp::of_lane(31, warp::inclusive(32, lane, value, op))
    }

    #[inline(always)]
    fn slot<T>(&self, slot: usize) -> &[Atomic<u64>] {
        let start = slot * words_of::<T>();
        let words = self.slots.get(start..start + words_of::<T>());
        words.expect("the relay's buffer is shorter than `Relay::words`")
    }

    #[inline(always)]
    fn is_current(&self, word: u64) -> bool {
        (word >> 32) as u32 == self.tag
    }

    /// Erases what earlier launches left, while this one's blocks go on publishing.
    #[inline(always)]
    fn sweep(&self) {
        for word in self.slots {
            hint::unroll_by::<1>();
            let seen = word.load(Relaxed);
            if !self.is_current(seen) {
                _ = word.compare_exchange(seen, 0, Relaxed, Relaxed);
            }
        }
    }
}

/// The bytes of `value` that travel in word `i` of its slot.
#[inline(always)]
fn part<T: Pod>(value: &mut T, i: usize) -> &mut [u8] {
    &mut bytemuck::bytes_of_mut(value)[4 * i..size_of::<T>().min(4 * i + 4)]
}
