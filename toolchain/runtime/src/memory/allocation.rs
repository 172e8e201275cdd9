//! Untyped device memory that keeps the work on it in order.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cuda_std::launch::Region;
use parking_lot::Mutex;

use super::uses::{Span, Uses};
use crate::context::call;
use crate::driver::Status;
use crate::stream::Queue;
use crate::{Error, Result, Stream};

/// The alignment of the driver's allocations, and the address of an empty one.
pub(super) const ALIGNMENT: usize = 256;

pub(crate) struct Allocation {
    pub(super) address: u64,
    bytes: usize,
    /// Where copies are queued unless another stream is named.
    pub(super) home: Stream,
    /// The queue that may use all of the memory without a look at `uses`, or 0.
    ///
    /// A thread may act on a value that another is replacing. Their uses then do not conflict,
    /// and the record that covers the first one stays in `uses`.
    sole_user: AtomicU64,
    uses: Mutex<Uses<Queue>>,
}

impl Allocation {
    pub(super) fn new(home: &Stream, requested: u128) -> Result<Self> {
        let context = home.context();
        let out_of_memory = || {
            let (free, total) = (home.device().free_memory()?, context.properties.memory);
            Err(Error::OutOfMemory {
                requested,
                free,
                total,
            })
        };
        if requested > context.properties.memory as u128 {
            return out_of_memory();
        }
        let (bytes, mut address) = (requested as usize, ALIGNMENT as u64);
        if bytes > 0 {
            // SAFETY: writes only `address`.
            match unsafe { call!(context, cuMemAlloc_v2(&mut address, bytes)) } {
                Err(error) if error.status() == Some(Status::OUT_OF_MEMORY) => {
                    return out_of_memory();
                }
                result => result?,
            }
        }
        let mut uses = Uses::new(address..address + bytes as u64);
        uses.record(home.queue(), uses.whole.clone());
        Ok(Self {
            address,
            bytes,
            home: home.clone(),
            sole_user: AtomicU64::new(home.queue().id),
            uses: Mutex::new(uses),
        })
    }

    /// Orders `stream` after all conflicting work on `region`, and records that it uses it next.
    #[inline]
    pub(crate) fn acquire(stream: &Stream, region: &Region<'_>, writes: bool) -> Result<()> {
        match region.owner.downcast_ref::<Self>() {
            Some(this) if this.sole_user.load(Relaxed) != stream.queue().id && region.bytes > 0 => {
                let addresses = region.address..region.address + region.bytes as u64;
                this.hand_to(stream, Span { addresses, writes })
            }
            _ => Ok(()),
        }
    }

    fn hand_to(&self, stream: &Stream, span: Span) -> Result<()> {
        stream.context().accept("a buffer", self.home.context())?;
        let queue = stream.queue();
        let mut uses = self.uses.lock();
        if uses.allows(queue, &span) {
            return Ok(());
        }
        for blocker in uses.blockers(queue, &span) {
            stream.follow(&blocker)?;
        }
        let sole_user = if span.covers(&uses.whole) {
            queue.id
        } else {
            0
        };
        self.sole_user.store(sole_user, Relaxed);
        uses.record(queue, span);
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.bytes == 0 {
            return;
        }
        for queue in self.uses.get_mut().queues() {
            queue.drain();
        }
        _ = self.home.context().bind();
        // SAFETY: the memory is ours, and all work on it has finished.
        unsafe { cust::sys::cuMemFree_v2(self.address) };
    }
}
