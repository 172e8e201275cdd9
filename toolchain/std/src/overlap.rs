//! Lets a launch start while the one ahead of it in its stream is ending, which saves the gap of a
//! microsecond or two between them.
//!
//! The later launch asks for this with `Launch::overlapping`. Before sm_90 launches never overlap,
//! and these functions do nothing.

/// Lets the next launch start, once every block of this one has called it or ended.
#[inline(always)]
pub fn allow_next() {
    #[cfg(target_feature = "compute_90")]
    // SAFETY: only signals.
    unsafe {
        core::arch::asm!("griddepcontrol.launch_dependents;", options(nomem, nostack));
    }
}

/// Waits until the launch ahead has ended, and its writes are visible.
#[inline(always)]
pub fn wait_for_previous() {
    #[cfg(target_feature = "compute_90")]
    // SAFETY: only waits.
    unsafe {
        core::arch::asm!("griddepcontrol.wait;", options(nostack));
    }
}
