//! Statics that the host can set and read.

use core::cell::UnsafeCell;
use core::ops::Deref;

use crate::Plain;
use crate::atomic::{Atomic, Number, Scope};

/// A static that is marked [`#[constant]`](crate::constant) or [`#[global]`](crate::global).
///
/// In a kernel it derefs to its value. The host passes it to `Kernels::set` and `Kernels::get`, and
/// its own deref gives the host's copy, which those leave alone.
// The cell keeps rustc from folding the first value into the code.
#[cfg_attr(target_os = "cuda", repr(transparent))]
pub struct Variable<T> {
    value: UnsafeCell<T>,
    #[cfg(not(target_os = "cuda"))]
    symbol: &'static str,
}

// SAFETY: kernels get only `&T`, and the host writes only between launches.
unsafe impl<T: Sync> Sync for Variable<T> {}

impl<T: Mirrored> Variable<T> {
    /// # Safety
    ///
    /// On the device, `symbol` is this static, or does not exist.
    #[doc(hidden)]
    pub const unsafe fn new(symbol: &'static str, value: T) -> Self {
        _ = symbol;
        Self {
            value: UnsafeCell::new(value),
            #[cfg(not(target_os = "cuda"))]
            symbol,
        }
    }

    /// Its name in the PTX.
    #[cfg(not(target_os = "cuda"))]
    pub fn symbol(&self) -> &'static str {
        self.symbol
    }
}

impl<T> Deref for Variable<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: nothing replaces the value while a kernel runs, nor ever the host's copy.
        unsafe { &*self.value.get() }
    }
}

/// What a [`Variable`] can hold: a [`Plain`](trait@Plain) value, an [`Atomic`] or an array of atomics.
///
/// # Safety
///
/// `Self` and `Host` have the same layout and the same valid bits.
#[diagnostic::on_unimplemented(
    message = "the host cannot set or read a static of type `{Self}`",
    note = "use a `Plain` type, an `Atomic`, or an array of `Atomic`"
)]
pub unsafe trait Mirrored {
    /// The value as the host sets and reads it.
    type Host: Plain;
}

// SAFETY: it is the same type.
#[diagnostic::do_not_recommend]
unsafe impl<T: Plain> Mirrored for T {
    type Host = T;
}

// SAFETY: an atomic is laid out as its number.
unsafe impl<T: Number, S: Scope> Mirrored for Atomic<T, S> {
    type Host = T;
}

// SAFETY: as for one atomic.
unsafe impl<T: Number, S: Scope, const N: usize> Mirrored for [Atomic<T, S>; N] {
    type Host = [T; N];
}
