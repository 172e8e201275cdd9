//! Barriers that also gather a predicate, and fences. [`crate::thread`] exports them.

use crate::atomic::Ordering::SeqCst;
use crate::atomic::{Device, System, fence};

/// Repair: after some lanes of a warp have spun on an atomic, `ptxas` 13.0's code for an unaligned
/// barrier can let one lane through without the others. A warp that has not diverged pays one `NOP`.
#[inline(always)]
pub(crate) fn gather_lanes() {
    // SAFETY: the full mask waits for every lane that is alive.
    unsafe { crate::warp::sync_warp(u32::MAX) }
}

macro_rules! gathering_barriers {
    ($($(#[$doc:meta])* $name:ident = $instructions:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(predicate: u32) -> u32 {
            gather_lanes();
            on_device!(uses(predicate) {
                let result;
                // SAFETY: as for `sync_threads`.
                unsafe {
                    core::arch::asm!(
                        "{{ .reg .pred holds; setp.ne.u32 holds, {predicate}, 0;",
                        $instructions,
                        "}}",
                        predicate = in(reg32) predicate,
                        result = lateout(reg32) result,
                        options(nostack),
                    );
                }
                result
            })
        }
    )*};
}

gathering_barriers! {
    /// [`sync_threads`](crate::thread::sync_threads), and the number of threads whose `predicate` is not 0.
    sync_threads_count = "barrier.red.popc.u32 {result}, 0, holds;";
    /// [`sync_threads`](crate::thread::sync_threads), and 1 if no thread's `predicate` is 0, else 0.
    sync_threads_and = "barrier.red.and.pred holds, 0, holds; selp.u32 {result}, 1, 0, holds;";
    /// [`sync_threads`](crate::thread::sync_threads), and 0 if every thread's `predicate` is 0, else 1.
    sync_threads_or = "barrier.red.or.pred holds, 0, holds; selp.u32 {result}, 1, 0, holds;";
}

/// The same as [`device_fence`], since a grid's blocks are all over the device.
#[inline(always)]
pub fn grid_fence() {
    device_fence();
}

/// Every thread on the device sees this thread's earlier accesses before its later ones.
#[inline(always)]
pub fn device_fence() {
    fence::<Device>(SeqCst);
}

/// As [`device_fence`], for the host and other devices too.
#[inline(always)]
pub fn system_fence() {
    fence::<System>(SeqCst);
}
