//! Untyped memory that keeps the work on it in order.

use std::any::Any;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use cuda_std::launch::{Region, SoleUser};
use cust::sys::{self, CUmemAttach_flags};
use parking_lot::Mutex;

use super::uses::{Span, Uses};
use crate::context::call;
use crate::driver::Status;
use crate::graph::capture;
use crate::stream::Queue;
use crate::{Error, Result, Stream};

/// The alignment of the driver's allocations, and the address of an empty one.
pub(super) const ALIGNMENT: usize = 256;

/// Where memory comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Pinned,
    Unified,
}

enum Owner {
    Driver(Kind),
    /// Another library's value, which keeps the memory allocated until it is dropped.
    Foreign {
        _keeper: Box<dyn Any + Send + Sync>,
    },
}

pub(crate) struct Allocation {
    pub(super) address: u64,
    bytes: usize,
    owner: Owner,
    /// Where copies are queued unless another stream is named.
    pub(super) home: Stream,
    /// The queue that may use all of the memory without a look at `uses`, or 0.
    ///
    /// A thread may act on a value that another is replacing. Their uses then do not conflict,
    /// and the record that covers the first one stays in `uses`.
    sole_user: AtomicU64,
    uses: Mutex<Uses<Queue>>,
    /// It was made during a capture, and the graph that initialises it has not been queued.
    pub(crate) awaits_replay: AtomicBool,
}

impl Allocation {
    pub(super) fn new(home: &Stream, kind: Kind, requested: u128) -> Result<Arc<Self>> {
        let context = home.context();
        let out_of_memory = || match kind {
            Kind::Device => Err(Error::OutOfMemory {
                requested,
                free: home.device().free_memory()?,
                total: context.properties.memory,
            }),
            Kind::Pinned | Kind::Unified => Err(Error::OutOfHostMemory { requested }),
        };
        let limit = match kind {
            Kind::Device => context.properties.memory,
            Kind::Pinned | Kind::Unified => isize::MAX as usize,
        };
        if requested > limit as u128 {
            return out_of_memory();
        }
        let (bytes, mut address) = (requested as usize, ALIGNMENT as u64);
        let everywhere = CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        let mapped = sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // An atomic on one byte reads its whole word, at which compute-sanitizer would stop.
        let padded = if context.simulated {
            bytes
        } else {
            bytes.next_multiple_of(4)
        };
        // SAFETY: each writes only `address`. The host and the device share one address space.
        let allocated = unsafe {
            match kind {
                _ if bytes == 0 => Ok(()),
                Kind::Device => call!(context, cuMemAlloc_v2(&mut address, padded)),
                Kind::Pinned => call!(
                    context,
                    cuMemHostAlloc((&raw mut address).cast(), padded, mapped)
                ),
                Kind::Unified => {
                    call!(context, cuMemAllocManaged(&mut address, padded, everywhere))
                }
            }
        };
        match allocated {
            Err(error) if error.status() == Some(Status::OUT_OF_MEMORY) => return out_of_memory(),
            result => result?,
        }
        let this = Self::at(home, address, bytes, Owner::Driver(kind));
        capture::note_made(&this);
        Ok(this)
    }

    /// Memory of another library, whose work on it is finished or queued on `home`.
    pub(super) fn foreign(
        home: &Stream,
        address: u64,
        bytes: usize,
        keeper: Box<dyn Any + Send + Sync>,
    ) -> Result<Arc<Self>> {
        let this = Self::at(home, address, bytes, Owner::Foreign { _keeper: keeper });
        this.hand_to(home, this.whole(true))?;
        Ok(this)
    }

    fn at(home: &Stream, address: u64, bytes: usize, owner: Owner) -> Arc<Self> {
        Arc::new(Self {
            address,
            bytes,
            owner,
            home: home.clone(),
            sole_user: AtomicU64::new(0),
            uses: Mutex::new(Uses::new(address..address + bytes as u64)),
            awaits_replay: AtomicBool::new(false),
        })
    }

    /// The allocation that holds `region`, if it is one of this crate's.
    #[inline]
    pub(crate) fn of<'a>(region: &Region<'a>) -> Option<&'a Arc<Self>> {
        region.owner.downcast_ref()
    }

    pub(crate) fn whole(&self, writes: bool) -> Span {
        let addresses = self.address..self.address + self.bytes as u64;
        Span { addresses, writes }
    }

    /// Checks that the memory can be used on `stream`.
    pub(crate) fn expect_device_of(&self, stream: &Stream) -> Result<()> {
        stream.context().accept("a buffer", self.home.context())
    }

    /// Checks that the memory has been given its first contents.
    pub(crate) fn expect_contents(&self) -> Result<()> {
        match self.awaits_replay.load(Relaxed) {
            true => Err(Error::NotYetReplayed),
            false => Ok(()),
        }
    }

    #[inline]
    pub(super) fn sole_user(&self) -> SoleUser<'_> {
        SoleUser::new(&self.sole_user)
    }

    /// Orders `stream` after all conflicting work on `region`, and records that it uses it next.
    pub(crate) fn acquire(stream: &Stream, region: &Region<'_>, writes: bool) -> Result<()> {
        match Self::of(region) {
            Some(this) if this.sole_user.load(Relaxed) != stream.queue().id && region.bytes > 0 => {
                this.expect_contents()?;
                this.hand_to(stream, Span::of(region, writes))
            }
            _ => Ok(()),
        }
    }

    /// As `acquire`, whether or not the memory has contents.
    pub(crate) fn hand_to(&self, stream: &Stream, span: Span) -> Result<()> {
        self.expect_device_of(stream)?;
        let queue = stream.queue();
        let mut uses = self.uses.lock();
        if uses.allows(queue, &span) {
            return Ok(());
        }
        for blocker in uses.blockers(queue, &span) {
            stream.follow(&blocker)?;
        }
        let is_alone = span.covers(&uses.whole) && !self.awaits_replay.load(Relaxed);
        let sole_user = if is_alone { queue.id } else { 0 };
        self.sole_user.store(sole_user, Relaxed);
        uses.record(queue, span);
        Ok(())
    }

    /// Waits until the host may read all of the memory, or write it if it has it to itself.
    pub(super) fn hand_to_host(&self, writes: bool) -> Result<()> {
        capture::refuse("the host's access to a buffer")?;
        let blockers = self.uses.lock().conflicting(&self.whole(writes));
        blockers.iter().try_for_each(|queue| queue.synchronize())?;
        // A stream that was dropped had no way to return its kernel's panic.
        self.home.queue().expect_no_fault()?;
        if writes {
            self.sole_user.store(0, Relaxed);
            *self.uses.lock() = Uses::new(self.whole(true).addresses);
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        for queue in self.uses.get_mut().queues() {
            queue.drain();
        }
        _ = self.home.context().bind();
        // SAFETY: the memory is ours, and all work on it has finished.
        unsafe {
            match self.owner {
                _ if self.bytes == 0 => {}
                Owner::Foreign { .. } => {}
                Owner::Driver(Kind::Pinned) => {
                    sys::cuMemFreeHost(ptr::with_exposed_provenance_mut(self.address as usize));
                }
                Owner::Driver(_) => _ = sys::cuMemFree_v2(self.address),
            }
        }
    }
}
