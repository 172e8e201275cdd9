//! Barriers in shared memory that count arrivals and bytes: `mbarrier`.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;

use super::address_of;

/// A barrier at which arriving and waiting are separate steps.
///
/// It goes through phases. One ends when its arrivals are all in and every byte that was announced
/// has landed. What a thread wrote before it arrived is visible to those who then wait.
///
/// # Safety
///
/// Its methods need it to be in shared memory, and all but [`init`](Self::init) need a barrier of
/// the block or cluster to have passed since `init`. No phase may get more than its arrivals.
#[repr(transparent)]
pub struct Barrier(UnsafeCell<MaybeUninit<u64>>);

#[allow(clippy::missing_safety_doc, reason = "the type states it once")]
impl Barrier {
    #[inline(always)]
    pub(super) fn address(&self) -> u32 {
        address_of(self)
    }

    /// Starts phase 0, and sets how many arrivals end a phase. One thread calls it.
    #[inline(always)]
    pub unsafe fn init(&self, arrivals: u32) {
        // SAFETY: the caller's promise.
        unsafe {
            ptx!(
                "mbarrier.init.shared::cta.b64 [{}], {};",
                in(reg32) self.address(), in(reg32) arrivals
            )
        }
    }

    /// Counts one arrival.
    #[inline(always)]
    pub unsafe fn arrive(&self) {
        // SAFETY: the caller's promise.
        unsafe { ptx!("mbarrier.arrive.shared::cta.b64 _, [{}];", in(reg32) self.address()) }
    }

    /// Counts one arrival, and announces `bytes` that [tile loads](super::Tile::load) will bring.
    #[inline(always)]
    pub unsafe fn arrive_expecting(&self, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            ptx!(
                "mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};",
                in(reg32) self.address(), in(reg32) bytes as u32
            )
        }
    }

    /// Counts one arrival once this thread's [asynchronous copies](crate::async_copy) so far have
    /// landed. The thread does not wait.
    #[inline(always)]
    pub unsafe fn arrive_after_copies(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            ptx!("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [{}];", in(reg32) self.address())
        }
    }

    /// Counts one arrival at this barrier's twin in the block of the cluster that has this
    /// [`rank`](super::cluster::rank) and is still running. It says that this thread is done with
    /// something, and publishes no writes to that block.
    #[inline(always)]
    pub unsafe fn arrive_in(&self, rank: u32) {
        // SAFETY: the caller's promise.
        unsafe {
            ptx!(
                "mapa.shared::cluster.u32 {twin}, {}, {};",
                "mbarrier.arrive.shared::cluster.b64 _, [{twin}];",
                in(reg32) self.address(), in(reg32) rank, twin = out(reg32) _
            )
        }
    }

    /// Waits for the end of `phase`, which is the current phase or the one before. Only its lowest
    /// bit counts, so on a new barrier an odd phase has already ended.
    #[inline(always)]
    pub unsafe fn wait(&self, phase: u32) {
        let mut ended = 0u32;
        while ended == 0 {
            // SAFETY: the caller's promise.
            unsafe {
                ptx!(
                    "{{ .reg .pred ended;",
                    "mbarrier.try_wait.parity.shared::cta.b64 ended, [{}], {};",
                    "selp.u32 {}, 1, 0, ended; }}",
                    in(reg32) self.address(), in(reg32) phase & 1, lateout(reg32) ended
                )
            }
        }
    }
}
