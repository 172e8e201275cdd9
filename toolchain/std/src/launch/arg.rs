//! Which host values may be passed for which kernel parameters.

use core::any::Any;
use core::sync::atomic;

use super::{Call, Misfit};
use crate::Plain;
use crate::atomic::{Atomic, Device, Number, System};

/// A run of elements in device memory.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    /// The device address of the first element. Aligned and not null, even with no elements.
    pub address: u64,
    /// The number of elements.
    pub len: usize,
    /// The size of all the elements.
    pub bytes: usize,
    /// The runtime's record of the allocation.
    pub owner: &'a dyn Any,
    /// Lets the runtime pass over that record in the usual case.
    pub sole_user: SoleUser<'a>,
}

/// The runtime's number for the stream that can use an allocation without waiting, or 0.
#[derive(Clone, Copy)]
pub struct SoleUser<'a>(&'a atomic::AtomicU64);

impl<'a> SoleUser<'a> {
    /// Lets others read a number, but not change it.
    #[inline]
    pub fn new(number: &'a atomic::AtomicU64) -> Self {
        Self(number)
    }

    /// The number as it is now.
    #[inline]
    pub fn get(self) -> u64 {
        self.0.load(atomic::Ordering::Relaxed)
    }
}

/// A borrow of device memory, such as `&Buffer<T>`.
///
/// # Safety
///
/// For `'a`, the region holds initialised `Item`s, and nothing else can queue a write to them.
pub unsafe trait Memory<'a> {
    /// The type of the elements.
    type Item: Plain;

    /// Whether the borrow is also a [`MemoryMut`].
    const EXCLUSIVE: bool = false;

    /// Where the elements are.
    fn region(self) -> Region<'a>;
}

/// An exclusive borrow of device memory, such as `&mut Buffer<T>`.
///
/// # Safety
///
/// For `'a`, nothing else can queue a read of the region either.
pub unsafe trait MemoryMut<'a>: Memory<'a> {}

/// A host value that can be passed for the kernel parameter `P` in `fn(P)`.
///
/// The parameter is wrapped in a function type so that its lifetimes need no names.
///
/// # Safety
///
/// `pass` appends what the kernel reads as a `P`, valid for the whole launch.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel parameter declared as in `{Signature}`",
    label = "wrong argument for this kernel",
    note = "`&[T]` takes `&buffer`, an output takes `&mut buffer`, and a value must be `Plain`"
)]
pub unsafe trait Arg<'a, Signature> {
    /// Appends this argument to `call`, unless its size is wrong.
    ///
    /// # Safety
    ///
    /// The kernel's next parameter is the one in `Signature`.
    unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit>;
}

// SAFETY: a `Plain` value means the same on the device.
unsafe impl<'a, T: Plain> Arg<'a, fn(T)> for T {
    #[inline(always)]
    unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit> {
        // SAFETY: the caller's promise.
        unsafe { call.push(self) };
        Ok(())
    }
}

// SAFETY: the elements are initialised, and `Plain` types have no interior mutability.
unsafe impl<'a, T: Plain, M: Memory<'a, Item = T>> Arg<'a, fn(&[T])> for M {
    #[inline(always)]
    unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit> {
        // SAFETY: the caller's promise.
        unsafe { call.push_slice(self.region(), false) };
        Ok(())
    }
}

macro_rules! pointer_arg {
    ($pointer:ty, $memory:ident, writes: $writes:literal) => {
        // SAFETY: only unsafe code can follow the pointer.
        unsafe impl<'a, T, M: $memory<'a, Item = T>> Arg<'a, fn($pointer)> for M {
            #[inline(always)]
            unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit> {
                let region = self.region();
                // SAFETY: the caller's promise.
                unsafe { call.push(region.address) };
                call.touch(region, $writes);
                Ok(())
            }
        }
    };
}

pointer_arg!(*const T, Memory, writes: false);
pointer_arg!(*mut T, MemoryMut, writes: true);

macro_rules! atomic_args {
    ($(impl$(<$generic:ident>)? for $atomic:ty: $item:ty),*) => {$(
        // SAFETY: the launch has the buffer to itself, the atomic is laid out as the item, and its
        // scope holds every thread.
        unsafe impl<'a, $($generic: Number,)? M> Arg<'a, fn(&[$atomic])> for M
        where
            M: MemoryMut<'a, Item = $item>,
        {
            #[inline(always)]
            unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit> {
                // SAFETY: the caller's promise.
                unsafe { call.push_slice(self.region(), true) };
                Ok(())
            }
        }
    )*};
}

atomic_args! {
    impl<T> for Atomic<T, Device>: T,
    impl<T> for Atomic<T, System>: T,
    impl for atomic::AtomicBool: bool,
    impl for atomic::AtomicU8: u8,
    impl for atomic::AtomicU16: u16,
    impl for atomic::AtomicU32: u32,
    impl for atomic::AtomicU64: u64,
    impl for atomic::AtomicUsize: usize,
    impl for atomic::AtomicI8: i8,
    impl for atomic::AtomicI16: i16,
    impl for atomic::AtomicI32: i32,
    impl for atomic::AtomicI64: i64,
    impl for atomic::AtomicIsize: isize
}
