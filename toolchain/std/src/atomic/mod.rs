//! Atomic numbers of every width, scope and ordering.
//!
//! A kernel takes a buffer of them as `&[Atomic<T>]`, for which its launcher takes `&mut buffer`.
//!
//! ```
//! use cuda_std::atomic::{Atomic, Ordering::Relaxed};
//! use cuda_std::prelude::*;
//!
//! #[kernel]
//! pub fn count(bytes: &[u8], counts: &[Atomic<u32>]) {
//!     if let Some(&byte) = bytes.get(thread::rank()) {
//!         counts[byte as usize].fetch_add(1, Relaxed);
//!     }
//! }
//! ```
//!
//! The types of [`core::sync::atomic`] work in the same places, and have [`System`] scope.

pub mod mid;
mod raw;
mod value;

use core::cell::UnsafeCell;
use core::fmt;
use core::marker::PhantomData;
pub use core::sync::atomic::Ordering;

use raw::Raw;
pub use value::Number;

/// The threads that an atomic operation is atomic for, and orders memory for.
pub trait Scope: raw::ScopeCode + 'static {}

macro_rules! scopes {
    ($($(#[$doc:meta])* $name:ident = $code:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl Scope for $name {}

        impl raw::ScopeCode for $name {
            const CODE: u32 = $code;
        }
    )*};
}

scopes! {
    /// The threads of one block: the scope for shared memory.
    Block = 0;
    /// The threads of one cluster. Before `sm_90` it is the same as [`Device`].
    Cluster = if cfg!(target_feature = "compute_90") { 1 } else { 2 };
    /// All threads on the device.
    Device = 2;
    /// All threads on every device and on the host.
    System = 3;
}

/// Orders this thread's memory accesses for the threads in `S`. `Relaxed` does nothing.
#[inline(always)]
pub fn fence<S: Scope>(order: Ordering) {
    raw::fence::<S>(order);
}

/// A number that the threads in scope `S` can read and write at once.
///
/// The methods are those of [`core::sync::atomic`], and panic on the same orderings. They also run
/// on the host. On 32- and 64-bit integers each is one instruction, as is adding floats. Narrower
/// integers, and the minimum and maximum of floats, take a compare-and-swap loop.
#[repr(transparent)]
pub struct Atomic<T, S = Device>(UnsafeCell<T>, PhantomData<S>);

/// An atomic `f32` of [`Block`] scope.
pub type BlockAtomicF32 = Atomic<f32, Block>;
/// An atomic `f64` of [`Block`] scope.
pub type BlockAtomicF64 = Atomic<f64, Block>;
/// An atomic `f32` of [`Device`] scope.
pub type AtomicF32 = Atomic<f32>;
/// An atomic `f64` of [`Device`] scope.
pub type AtomicF64 = Atomic<f64>;
/// An atomic `f32` of [`System`] scope.
pub type SystemAtomicF32 = Atomic<f32, System>;
/// An atomic `f64` of [`System`] scope.
pub type SystemAtomicF64 = Atomic<f64, System>;

// SAFETY: every access through a shared reference is atomic, and any bits are a `Number`.
unsafe impl<T: Number, S: Scope> Sync for Atomic<T, S> {}

// SAFETY: it is laid out as a `T`.
unsafe impl<T: Number, S: Scope> bytemuck::Zeroable for Atomic<T, S> {}

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident = $method:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// Returns the value before.
        #[inline(always)]
        pub fn $name(&self, value: T, order: Ordering) -> T {
            <T as value::Arithmetic>::$method(self.raw(), value, order)
        }
    )*};
}

impl<T: Number, S: Scope> Atomic<T, S> {
    /// An atomic that holds `value`.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value), PhantomData)
    }

    /// Views a number as an atomic.
    ///
    /// # Safety
    ///
    /// For `'a` the pointer is aligned and valid for reads and writes, and every access that may
    /// overlap in time with one through the result is atomic too, from a thread in `S`.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(pointer: *mut T) -> &'a Self {
        // SAFETY: the caller's promise, and the two types have one layout.
        unsafe { &*pointer.cast() }
    }

    /// The address of the number.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        self.0.get()
    }

    /// The number, which no other thread can reach.
    #[inline(always)]
    pub const fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    /// The number.
    #[inline(always)]
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    #[inline(always)]
    fn raw(&self) -> Raw<'_, T, S> {
        Raw(self)
    }

    /// Reads the number.
    #[inline(always)]
    #[track_caller]
    pub fn load(&self, order: Ordering) -> T {
        self.raw().load(order)
    }

    /// Writes the number.
    #[inline(always)]
    #[track_caller]
    pub fn store(&self, value: T, order: Ordering) {
        self.raw().store(value, order);
    }

    updates! {
        /// Writes the number.
        swap = swap;
        /// Adds, and wraps integers. In global memory a GPU takes subnormal `f32` values for zero.
        fetch_add = add;
        /// Subtracts, as [`fetch_add`](Self::fetch_add) adds.
        fetch_sub = sub;
        /// Keeps the bits that `value` also has.
        fetch_and = and;
        /// Sets the bits that `value` has.
        fetch_or = or;
        /// Flips the bits that `value` has.
        fetch_xor = xor;
        /// Keeps the lesser number. A NaN loses to any other, and -0 is less than 0.
        fetch_min = min;
        /// Keeps the greater number. A NaN loses to any other, and -0 is less than 0.
        fetch_max = max;
    }

    /// Writes `new` if the number has the bits of `current`. `Ok` and `Err` hold the value before.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        self.raw().compare_exchange(current, new, success, failure)
    }

    /// Replaces the number with what `change` makes of it, calling it again whenever another thread
    /// came between. `None` stops with `Err`. `Ok` and `Err` hold the value before.
    #[inline(always)]
    #[track_caller]
    pub fn try_update(
        &self,
        set: Ordering,
        fetch: Ordering,
        mut change: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T> {
        let mut seen = self.load(fetch);
        loop {
            match self.compare_exchange(seen, change(seen).ok_or(seen)?, set, fetch) {
                Ok(before) => return Ok(before),
                Err(now) => seen = now,
            }
        }
    }
}

impl<T: Number, S: Scope> Default for Atomic<T, S> {
    fn default() -> Self {
        Self::new(T::zeroed())
    }
}

impl<T: Number, S: Scope> From<T> for Atomic<T, S> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Number + fmt::Debug, S: Scope> fmt::Debug for Atomic<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load(Ordering::Relaxed).fmt(f)
    }
}
