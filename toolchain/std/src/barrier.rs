//! Barriers that also gather a predicate, the grid's barrier, and fences. [`thread`] exports them.

use crate::atomic::Ordering::{Acquire, Release, SeqCst};
use crate::atomic::{Atomic, Device, System, fence};
use crate::thread;

macro_rules! gathering_barriers {
    ($($(#[$doc:meta])* $name:ident = $instructions:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(predicate: u32) -> u32 {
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
    /// [`sync_threads`](thread::sync_threads), and the number of threads whose `predicate` is not 0.
    sync_threads_count = "barrier.red.popc.u32 {result}, 0, holds;";
    /// [`sync_threads`](thread::sync_threads), and 1 if no thread's `predicate` is 0, else 0.
    sync_threads_and = "barrier.red.and.pred holds, 0, holds; selp.u32 {result}, 1, 0, holds;";
    /// [`sync_threads`](thread::sync_threads), and 0 if every thread's `predicate` is 0, else 1.
    sync_threads_or = "barrier.red.or.pred holds, 0, holds; selp.u32 {result}, 1, 0, holds;";
}

/// Waits until every thread of the grid has called it, and makes their writes visible.
///
/// A barrier that some threads miss is a bug that can hang the grid.
///
/// # Panics
///
/// Unless the launch is cooperative, which is what makes all blocks run at once.
#[inline]
#[track_caller]
pub fn sync_grid() {
    let words = grid_words();
    assert!(
        words != 0,
        "`sync_grid` needs a cooperative launch: add `.cooperative()` to the `Launch`"
    );
    // SAFETY: the driver keeps the second word as a counter for this launch's barriers.
    let counter: &Atomic<u32> =
        unsafe { Atomic::from_ptr(core::ptr::with_exposed_provenance_mut(words + 4)) };

    thread::sync_threads();
    if thread::rank_in_block() == 0 {
        // The shares add up to the top bit, so the last block flips it and leaves the rest at zero.
        const PHASE: u32 = 1 << 31;
        let share = match thread::block_rank() {
            0 => PHASE - (thread::block_count() as u32 - 1),
            _ => 1,
        };
        let phase = counter.fetch_add(share, Release) & PHASE;
        while counter.load(Acquire) & PHASE == phase {}
    }
    thread::sync_threads();
}

/// The address of two words that the driver gives a cooperative launch, or 0.
#[inline(always)]
fn grid_words() -> usize {
    special_register!(reg64 "{{ .reg .b32 high, low; mov.u32 high, %envreg1; mov.u32 low, %envreg2; mov.b64 {}, {{low, high}}; }}")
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
