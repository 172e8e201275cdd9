//! Who touched each byte, for finding races.
//!
//! A page remembers, for each cell, its last plain write and two other accesses. Cells are as large
//! as the smallest access that the page has seen.

use super::view::{FIRST_AGENT, View};

pub const PAGE: usize = 4096;

pub const WRITE: u8 = 1;
/// Atomic with respect to the other strong accesses in its scope.
pub const STRONG: u8 = 2;
/// Strong within its block only.
pub const BLOCK_SCOPE: u8 = 4;
/// A volatile write with no fence before it: a fine flag for readers, but not for a second writer.
pub const UNFENCED: u8 = 8;

#[derive(Clone, Copy, Default)]
pub struct Access {
    pub block: u32,
    /// 0 if there was no access.
    pub time: u32,
    pub site: u32,
    pub thread: u16,
    pub flags: u8,
}

impl Access {
    fn writes(&self) -> bool {
        self.flags & WRITE != 0
    }

    #[inline]
    fn conflicts(&self, other: &Self) -> bool {
        let (both, either) = (self.flags & other.flags, self.flags | other.flags);
        let in_scope = either & BLOCK_SCOPE == 0 || self.block == other.block;
        either & WRITE != 0 && !(both & STRONG != 0 && in_scope && both & UNFENCED == 0)
    }

    /// How far apart two accesses' threads are. The further, the fewer barriers order them.
    #[inline]
    fn distance(&self, other: &Self) -> u16 {
        if self.block == other.block {
            self.thread ^ other.thread
        } else {
            u16::MAX
        }
    }
}

/// An access that is being made, and what its thread knows.
pub struct Accessor<'a> {
    pub access: Access,
    /// The thread that makes it, or that started the agent that does.
    pub thread: u16,
    pub block_floor: u32,
    pub warp_floor: u32,
    pub view: Option<&'a View>,
}

impl Accessor<'_> {
    #[inline]
    fn follows(&self, earlier: &Access) -> bool {
        let by_floor = || {
            let same_warp = earlier.thread / 32 == self.thread / 32;
            earlier.thread == self.thread
                || earlier.time < self.block_floor && earlier.thread < FIRST_AGENT
                || earlier.time < self.warp_floor && same_warp
        };
        earlier.time == 0
            || earlier.block == self.access.block && by_floor()
            || self
                .view
                .is_some_and(|view| view.knows(earlier.block, earlier.thread, earlier.time))
    }

    #[inline]
    fn check(&self, earlier: &Access) -> Result<(), Access> {
        if self.access.conflicts(earlier) && !self.follows(earlier) {
            Err(*earlier)
        } else {
            Ok(())
        }
    }

    /// Keeps the two accesses that a later one is most likely to race with.
    #[inline]
    fn remember(&self, [first, second]: &mut [Access; 2]) {
        let new = self.access;
        let may_replace = |old: &Access| new.writes() || !old.writes();
        if may_replace(first) && self.follows(first) {
            *first = new;
        } else if may_replace(second)
            && (first.distance(&new) > first.distance(second)
                || new.flags != second.flags && new.flags != first.flags
                || self.follows(second))
            || first.writes() && second.writes() && !new.writes()
        {
            *second = new;
        } else if !first.writes() && second.writes() {
            *first = new;
        }
    }
}

#[derive(Default)]
pub struct Page {
    /// The log of the cells' size, once there are cells.
    shift: u32,
    writes: Vec<Access>,
    /// Plain reads and strong accesses. Empty until there is one.
    others: Vec<[Access; 2]>,
}

impl Page {
    pub fn clear(&mut self) {
        self.writes.clear();
        self.others.clear();
    }

    /// Records an aligned access of at most a page, or returns the earlier one that it races with.
    #[inline]
    pub fn record(
        &mut self,
        offset: usize,
        size: usize,
        accessor: &Accessor,
    ) -> Result<(), Access> {
        let is_plain_write = accessor.access.flags == WRITE;
        if self.writes.is_empty()
            || size >> self.shift == 0
            || !is_plain_write && self.others.is_empty()
        {
            self.prepare(size, is_plain_write);
        }
        for cell in offset >> self.shift..(offset + size) >> self.shift {
            accessor.check(&self.writes[cell])?;
            if let Some(others) = self.others.get_mut(cell) {
                accessor.check(&others[0])?;
                accessor.check(&others[1])?;
                if is_plain_write {
                    *others = Default::default();
                } else {
                    accessor.remember(others);
                }
            }
            if is_plain_write {
                self.writes[cell] = accessor.access;
            }
        }
        Ok(())
    }

    #[cold]
    fn prepare(&mut self, size: usize, is_plain_write: bool) {
        fn split<T: Copy>(cells: &mut Vec<T>, parts: usize) {
            *cells = cells
                .iter()
                .flat_map(|&cell| std::iter::repeat_n(cell, parts))
                .collect();
        }
        let shift = size.ilog2();
        if self.writes.is_empty() {
            self.shift = shift;
            self.writes.resize(PAGE >> shift, Access::default());
        } else if shift < self.shift {
            split(&mut self.writes, 1 << (self.shift - shift));
            split(&mut self.others, 1 << (self.shift - shift));
            self.shift = shift;
        }
        if !is_plain_write {
            self.others.resize(self.writes.len(), Default::default());
        }
    }

    pub fn was_written(&self, offset: usize) -> bool {
        let cell = offset >> self.shift;
        self.writes.get(cell).is_some_and(Access::writes)
            || self
                .others
                .get(cell)
                .is_some_and(|others| others.iter().any(Access::writes))
    }
}
