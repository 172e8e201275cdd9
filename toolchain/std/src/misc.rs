//! Timing and debugging.

/// The cycles that this multiprocessor has counted.
#[inline(always)]
pub fn clock() -> u64 {
    special_register!(reg64 "mov.u64 {}, %clock64;")
}

/// Stops in the debugger. Without one, it ends the launch with an error.
#[inline(always)]
pub fn breakpoint() {
    // SAFETY: changes no state of the program.
    on_device!({ unsafe { core::arch::asm!("brkpt;", options(nostack)) } })
}
