//! A parameter that stays where the launch put it.

use core::ops::Deref;

use crate::abi::{Parameter, Shape};

/// A kernel parameter that all threads read in place, however they index it or pass it on.
///
/// An ordinary by-value parameter is copied to each thread's stack once its address is needed. The
/// launcher takes the value itself.
///
/// ```
/// # use cuda_std::{GridConstant, prelude::*};
/// #[kernel]
/// pub fn translate(table: GridConstant<[u8; 256]>, bytes: Each<u8>) {
///     for (_, byte) in bytes {
///         *byte = table[usize::from(*byte)];
///     }
/// }
/// ```
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct GridConstant<'a, T>(&'a T);

impl<T> Deref for GridConstant<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

// SAFETY: it is the address of the parameter, and a `Plain` type has no interior mutability.
unsafe impl<T: crate::Plain> Parameter for GridConstant<'_, T> {
    const SHAPE: Shape = Shape::in_place::<T>();
}

#[cfg(not(target_os = "cuda"))]
// SAFETY: the parameter is the bytes of a `T`, which mean the same on the device.
unsafe impl<'a, T: crate::Plain> crate::launch::Arg<'a, fn(GridConstant<T>)> for T {
    #[inline]
    unsafe fn pass(self, call: &mut crate::launch::Call<'a>) -> Result<(), crate::launch::Misfit> {
        // SAFETY: the caller's promise.
        unsafe { call.push(self) };
        Ok(())
    }
}
