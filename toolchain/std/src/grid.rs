//! A barrier for all the threads of a launch.

use core::marker::PhantomData;

use crate::atomic::Atomic;
use crate::atomic::Ordering::{Acquire, Release};
use crate::thread;

/// A kernel parameter which shows that all of the launch's blocks run at once.
///
/// The launcher takes [`Cooperative`] for it. In PTX it is no parameter at all, and a loader other
/// than Warpsmith's must use `cuLaunchCooperativeKernel`.
///
/// ```
/// # use cuda_std::{Grid, prelude::*};
/// #[kernel]
/// pub fn reverse(grid: Grid, values: Cells<u32>) {
///     let value = values[thread::count() - 1 - thread::rank()].get();
///     grid.sync();
///     values[thread::rank()].set(value);
/// }
/// ```
// It is neither `Plain` nor `Send`, so no other launch can come by one.
#[derive(Clone, Copy)]
pub struct Grid(PhantomData<*const ()>);

/// The argument for a [`Grid`]. It makes the launch cooperative, which is refused if the device
/// cannot hold all its blocks.
#[derive(Clone, Copy, Debug)]
pub struct Cooperative;

#[cfg(not(target_os = "cuda"))]
// SAFETY: a `Grid` has no bytes, and the launch will be cooperative.
unsafe impl<'a> crate::launch::Arg<'a, fn(Grid)> for Cooperative {
    #[inline]
    unsafe fn pass(self, call: &mut crate::launch::Call<'a>) -> Result<(), crate::launch::Misfit> {
        call.make_cooperative();
        Ok(())
    }
}

impl Grid {
    /// Waits until every thread of the grid has called it, and makes their writes visible.
    ///
    /// A barrier that some threads miss is a bug that can hang the grid.
    #[inline]
    pub fn sync(self) {
        // The blocks' shares add up to this bit, so the last flips it and leaves the rest at zero.
        const PHASE: u32 = 1 << 31;

        thread::sync_threads();
        if thread::rank_in_block() == 0 {
            // SAFETY: the driver keeps the second word as a counter for this launch's barriers.
            let counter: &Atomic<u32> = unsafe { Atomic::from_ptr(self.words().add(1)) };
            let share = match thread::block_rank() {
                0 => PHASE - (thread::block_count() as u32 - 1),
                _ => 1,
            };
            let phase = counter.fetch_add(share, Release) & PHASE;
            while counter.load(Acquire) & PHASE == phase {}
        }
        thread::sync_threads();
    }

    /// What the driver gives a cooperative launch. In other launches it may be an earlier one's.
    #[inline(always)]
    fn words(self) -> *mut u32 {
        special_register!(reg64 "{{ .reg .b32 high, low;
            mov.u32 high, %envreg1;
            mov.u32 low, %envreg2;
            mov.b64 {}, {{low, high}}; }}")
    }
}
