//! Hints to the optimiser. None changes a result.

/// Unrolls all of the loop that it is called in, whose trip count must be a constant.
///
/// An array stays in registers only if every index into it is a constant, which takes unrolling.
///
/// ```
/// # let (mut out, sums) = ([0.0; 128], [1.0; 128]);
/// for i in 0..128 {
///     cuda_std::hint::unroll();
///     out[i] = sums[i];
/// }
/// ```
#[inline(always)]
pub fn unroll() {
    unroll_by::<0>();
}

/// Unrolls the loop that it is called in `N` times. 1 prevents unrolling, and 0 is [`unroll`].
#[inline(always)]
pub fn unroll_by<const N: u32>() {
    #[cfg(target_os = "cuda")]
    {
        unsafe extern "C" {
            /// The builder turns this call into metadata on the loop.
            safe fn __warpsmith_unroll(factor: u32);
        }
        __warpsmith_unroll(N);
    }
}

/// Starts to bring the memory of `value` into the L2 cache, for a load that comes later.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let _ = value;
    // SAFETY: changes no memory, and does nothing for an address outside global memory.
    #[cfg(target_os = "cuda")]
    unsafe {
        core::arch::asm!("prefetch.L2 [{}];", in(reg64) value, options(readonly, nostack));
    }
}

/// Returns `value`, but keeps what is computed from it at this place in the code.
///
/// LLVM moves all that it can out of a loop, even if the results then do not fit in registers.
#[inline(always)]
pub fn keep_here(value: usize) -> usize {
    #[cfg(target_os = "cuda")]
    let value = {
        let copy;
        // SAFETY: copies a register.
        unsafe {
            core::arch::asm!("mov.b64 {}, {};", out(reg64) copy, in(reg64) value, options(nomem, nostack));
        }
        copy
    };
    value
}

/// Hides how `value` was computed, so that LLVM does not spread the computation over a loop.
///
/// ```
/// assert_eq!(cuda_std::hint::opaque(7), 7);
/// ```
#[inline(always)]
pub fn opaque(value: usize) -> usize {
    #[cfg(target_os = "cuda")]
    let value = {
        let copy;
        // SAFETY: copies a register.
        unsafe {
            core::arch::asm!("mov.b64 {}, {};", out(reg64) copy, in(reg64) value, options(pure, nomem, nostack));
        }
        copy
    };
    value
}

/// Keeps LLVM from moving a memory access past this point. It is no instruction.
#[inline(always)]
pub(crate) fn keep_apart() {
    // SAFETY: does nothing.
    #[cfg(target_os = "cuda")]
    unsafe {
        core::arch::asm!("", options(nostack));
    }
}
