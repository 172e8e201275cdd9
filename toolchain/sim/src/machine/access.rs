//! The one way from a generic address to bytes, with every check on the way.

use std::ptr::null_mut;

use super::{Cx, Mask, Row, Stop, first, lanes, lanes_where};
use crate::check::shadow::{Access, Accessor, PAGE, STRONG, WRITE};
use crate::isa::lanes::vectorized;
use crate::memory::{LOCAL_WINDOW, Origin, PARAM_WINDOW, SHARED_WINDOW};

/// A shared address has 0 in its bits from here up for the thread's own block, else 1 + a rank.
const RANK_SHIFT: u32 = 24;

#[inline]
pub(super) fn window(address: u64) -> u64 {
    address >> 32 << 32
}

#[inline]
pub fn is_global(address: u64) -> bool {
    !matches!(window(address), SHARED_WINDOW | LOCAL_WINDOW | PARAM_WINDOW)
}

#[derive(Clone, Copy)]
pub struct Intent {
    /// A power of two, which is also the alignment.
    pub size: usize,
    /// Those of [`crate::check::shadow`].
    pub flags: u8,
    /// The asynchronous agent that makes the access in the thread's stead, knowing what it knows.
    pub agent: Option<u16>,
    /// The lane whose thread makes every lane's access, as for the pieces of a bulk copy.
    pub issuer: Option<usize>,
}

impl Intent {
    pub fn new(size: usize, flags: u8) -> Self {
        Self {
            size,
            flags,
            agent: None,
            issuer: None,
        }
    }
}

/// Where each lane's bytes are. The pointers hold until the operation ends.
pub struct Places {
    pub data: [*mut u8; 32],
    /// For the lanes of `tracked`: one flag for each byte, 1 if something wrote it.
    pub written: [*mut u8; 32],
    pub tracked: Mask,
}

/// A variable or an allocation.
pub(super) struct Region {
    pub base: u64,
    pub len: u64,
    pub data: *mut u8,
    pub written: Option<*mut u8>,
    /// The distance between lanes' copies, for local memory.
    pub stride: usize,
    owner: Owner,
}

#[derive(Clone, Copy)]
enum Owner {
    Thread,
    Block(usize),
    /// An index into `Common::recent`.
    Device(usize),
}

impl Cx<'_> {
    /// Checks an access by the lanes of `mask`, and records it. A write must then set `written`.
    pub fn access(&mut self, addresses: &Row, mask: Mask, intent: Intent) -> Result<Places, Stop> {
        let mut places = Places {
            data: [null_mut(); 32],
            written: [null_mut(); 32],
            tracked: 0,
        };
        self.access_into(&mut places, addresses, mask, intent)?;
        Ok(places)
    }

    /// Like [`access`](Self::access), keeping the places of lanes outside `mask`.
    pub fn access_into(
        &mut self,
        places: &mut Places,
        addresses: &Row,
        mask: Mask,
        intent: Intent,
    ) -> Result<(), Stop> {
        if let (Some(profile), None, None) = (&self.launch.profile, intent.agent, intent.issuer) {
            self.count_access(profile, addresses, mask, intent.size);
        }
        let (mut rest, size) = (mask, intent.size as u64);
        while rest != 0 {
            let lane = first(rest);
            let region = self
                .region(addresses[lane], intent)
                .map(|mut region| {
                    // An atomic on a byte or two is made of atomics on the word around them.
                    if intent.flags & STRONG != 0
                        && size == 4
                        && !matches!(region.owner, Owner::Thread)
                    {
                        region.len = region.len.next_multiple_of(4);
                    }
                    region
                })
                .filter(|region| region.len >= size);
            let Some(region) = region else {
                return Err(self.bad_address(lane, addresses[lane], intent).into());
            };
            let inside = vectorized(
                #[inline(always)]
                || {
                    region.place(
                        addresses,
                        rest,
                        rest == self.mask && mask == self.mask,
                        size,
                        places,
                    )
                },
            );
            if inside >> lane & 1 == 0 {
                return Err(self.bad_address(lane, addresses[lane], intent).into());
            }
            if self.launch.checks {
                self.record(&region, addresses, inside, intent)?;
            }
            self.common.changes +=
                u64::from(intent.flags == WRITE && !matches!(region.owner, Owner::Thread));
            rest &= !inside;
        }
        Ok(())
    }

    /// The rank of the block that a generic shared address is in, and the offset there.
    #[inline]
    pub fn shared_owner(&self, address: u64) -> (usize, u32) {
        let rank = (address as u32 >> RANK_SHIFT)
            .checked_sub(1)
            .map_or(self.warp.rank, |rank| rank as usize);
        (rank, address as u32 % (1 << RANK_SHIFT))
    }

    /// The form of a generic address that is the same for all blocks of the cluster.
    pub fn canonical(&self, address: u64) -> u64 {
        if window(address) != SHARED_WINDOW {
            return address;
        }
        Self::in_block(address, self.shared_owner(address).0 as u64)
    }

    /// The same shared address in the cluster's block of this rank.
    pub fn in_block(address: u64, rank: u64) -> u64 {
        window(address) | (rank.min(254) + 1) << RANK_SHIFT | (address % (1 << RANK_SHIFT))
    }

    /// The offset and size of the last shared variable that starts at or before `offset`, and whether
    /// it is the dynamic one.
    #[inline]
    pub(super) fn shared_variable(&self, offset: u32) -> (u32, u32, bool) {
        let kernel = self.launch.kernel;
        let after = kernel
            .shared_variables
            .partition_point(|&at| kernel.shared_offsets[at] <= offset);
        match kernel.shared_variables.get(after.saturating_sub(1)) {
            Some(&at) if offset < kernel.dynamic_offset => {
                let size = kernel.module.shared[at].size;
                (kernel.shared_offsets[at], size.unwrap_or(0), false)
            }
            _ => (
                kernel.dynamic_offset,
                self.launch.shape.dynamic_shared,
                true,
            ),
        }
    }

    #[inline]
    pub(super) fn region(&mut self, address: u64, intent: Intent) -> Option<Region> {
        let writes = intent.flags & WRITE != 0;
        let private = |base, len, data, stride| Region {
            base,
            len,
            data,
            written: None,
            stride,
            owner: Owner::Thread,
        };
        Some(match window(address) {
            LOCAL_WINDOW => private(
                LOCAL_WINDOW,
                self.frame.end.into(),
                self.warp.local.as_mut_ptr(),
                self.warp.local_stride(),
            ),
            PARAM_WINDOW if writes => return None,
            PARAM_WINDOW => {
                let parameters = self.launch.parameters;
                private(
                    PARAM_WINDOW,
                    parameters.len() as u64,
                    parameters.as_ptr().cast_mut(),
                    0,
                )
            }
            SHARED_WINDOW => {
                let (rank, offset) = self.shared_owner(address);
                let (start, len, _) = self.shared_variable(offset);
                let block = self.blocks.get_mut(rank)?;
                Region {
                    base: address - u64::from(offset) + u64::from(start),
                    len: len.into(),
                    data: block.shared.as_mut_ptr().wrapping_add(start as usize),
                    written: self
                        .launch
                        .checks
                        .then(|| block.written.as_mut_ptr().wrapping_add(start as usize)),
                    stride: 0,
                    owner: Owner::Block(rank),
                }
            }
            _ => {
                let at = self.find_recent(address)?;
                let allocation = &self.common.recent[at].allocation;
                if writes && matches!(allocation.origin, Origin::Constant(_)) {
                    return None;
                }
                if writes && !self.launch.checks {
                    allocation.set_all_written();
                }
                let written = allocation.written().filter(|_| self.launch.checks);
                let owner = Owner::Device(at);
                Region {
                    base: allocation.base,
                    len: allocation.len,
                    data: allocation.data,
                    written,
                    stride: 0,
                    owner,
                }
            }
        })
    }

    /// Looks for races.
    #[inline]
    pub(super) fn record(
        &mut self,
        region: &Region,
        addresses: &Row,
        mask: Mask,
        intent: Intent,
    ) -> Result<(), Stop> {
        match region.owner {
            Owner::Thread => return Ok(()),
            Owner::Device(at) if !self.common.recent[at].needs_record(intent.flags == 0)? => {
                return Ok(());
            }
            _ => {}
        }
        let (block, order, first_thread) = (self.block(), &self.warp.order, self.thread(0));
        let access = Access {
            block: block.number,
            time: self.common.time,
            site: self.site(),
            thread: 0,
            flags: intent.flags,
        };
        // Of neighbouring lanes that read one address and know the same, the outer two stand for all.
        let mask = if intent.flags == 0 && intent.agent.is_none() && order.is_uniform() {
            let repeats = mask
                & mask << 1
                & vectorized(
                    #[inline(always)]
                    || lanes_where(|lane| addresses[lane] == addresses[lane.saturating_sub(1)]),
                );
            mask & !(repeats & repeats >> 1)
        } else {
            mask
        };
        let (block_floor, warp_floor) = (block.floor, order.floor);
        let accessor = |lane: usize| {
            let lane = intent.issuer.unwrap_or(lane);
            let thread = first_thread + lane as u16;
            let access = Access {
                thread: intent.agent.unwrap_or(thread),
                ..access
            };
            Accessor {
                access,
                thread,
                block_floor,
                warp_floor,
                view: order.view(lane),
            }
        };
        let race = match region.owner {
            Owner::Thread => Ok(()),
            Owner::Block(rank) => {
                let pages = &mut self.blocks[rank].pages[..];
                lanes(mask).try_for_each(|lane| {
                    let offset = addresses[lane] as usize % (1 << RANK_SHIFT);
                    let page = &mut pages[offset / PAGE];
                    page.record(offset % PAGE, intent.size, &accessor(lane))
                        .map_err(|earlier| (lane, earlier))
                })
            }
            Owner::Device(at) => {
                let (watched, mut held) = (&self.common.recent[at], None);
                lanes(mask).try_for_each(|lane| {
                    let page = watched.page_of(addresses[lane]);
                    held.take_if(|(locked, _)| *locked != page);
                    let (_, shadow) = held.get_or_insert_with(|| {
                        (page, watched.lock(page, intent.flags & WRITE != 0))
                    });
                    let offset = addresses[lane] as usize % PAGE;
                    shadow
                        .page
                        .record(offset, intent.size, &accessor(lane))
                        .map_err(|earlier| (lane, earlier))
                })
            }
        };
        race.map_err(|(lane, earlier)| self.race(lane, addresses[lane], intent, earlier).into())
    }
}

impl Region {
    /// Fills in the lanes of `mask` whose access is aligned and within the region, and returns them.
    #[inline(always)]
    fn place(
        &self,
        addresses: &Row,
        mask: Mask,
        is_first: bool,
        size: u64,
        places: &mut Places,
    ) -> Mask {
        let offset = |lane: usize| addresses[lane].wrapping_sub(self.base);
        let inside = mask
            & lanes_where(|lane| {
                (offset(lane) <= self.len - size) & (addresses[lane] & (size - 1) == 0)
            });
        // The first region may fill in every lane, since the others' lanes are filled in after it.
        let fill = |pointers: &mut [*mut u8; 32], start: *mut u8| {
            if is_first && self.stride == 0 {
                *pointers = std::array::from_fn(|lane| start.wrapping_add(offset(lane) as usize));
            } else {
                for lane in lanes(inside) {
                    pointers[lane] = start.wrapping_add(offset(lane) as usize + lane * self.stride);
                }
            }
        };
        fill(&mut places.data, self.data);
        if let Some(written) = self.written {
            fill(&mut places.written, written);
            places.tracked |= inside;
        }
        inside
    }
}
