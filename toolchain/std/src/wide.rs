//! 16-byte loads and stores.

use core::ops::{Deref, DerefMut};

use bytemuck::{AnyBitPattern, Pod, Zeroable};

use crate::Plain;

/// `N` elements that fill 16 aligned bytes, the most that one instruction moves.
///
/// ```
/// # use cuda_std::{Wide, prelude::*};
/// #[kernel]
/// pub fn double(input: &[Wide<f32, 4>], output: Each<Wide<f32, 4>>) {
///     for (i, out) in output {
///         out.set(input[i].get().map(|x| 2.0 * x));
///     }
/// }
/// ```
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wide<T, const N: usize>(pub [T; N]);

/// LLVM may split the copy of an array, but it moves a vector whole.
#[cfg_attr(target_os = "cuda", repr(simd))]
#[cfg_attr(not(target_os = "cuda"), repr(C, align(16)))]
#[derive(Clone, Copy)]
struct Vector([u32; 4]);

impl<T: Pod, const N: usize> Wide<T, N> {
    const FILLS: () = assert!(size_of::<[T; N]>() == 16, "the elements must fill 16 bytes");

    /// Reads the `N` elements at `source` with one instruction.
    ///
    /// # Safety
    ///
    /// `source` is aligned to 16 bytes and valid for reading 16.
    #[inline(always)]
    pub unsafe fn load(source: *const T) -> [T; N] {
        let () = Self::FILLS;
        // SAFETY: the caller's promise; and any 16 bytes are `N` elements of a `Pod` type.
        unsafe { core::mem::transmute_copy(&source.cast::<Vector>().read()) }
    }

    /// Writes `values` to `target` with one instruction.
    ///
    /// # Safety
    ///
    /// `target` is aligned to 16 bytes and valid for writing 16.
    #[inline(always)]
    pub unsafe fn store(target: *mut T, values: [T; N]) {
        let () = Self::FILLS;
        // SAFETY: the caller's promise; and a `Pod` type has no padding.
        unsafe {
            target
                .cast::<Vector>()
                .write(core::mem::transmute_copy(&Self(values)))
        }
    }

    /// Reads the elements with one instruction.
    #[inline(always)]
    pub fn get(&self) -> [T; N] {
        // SAFETY: `self` is aligned and readable.
        unsafe { Self::load(self.0.as_ptr()) }
    }

    /// Writes the elements with one instruction.
    #[inline(always)]
    pub fn set(&mut self, values: [T; N]) {
        // SAFETY: `self` is aligned and writable.
        unsafe { Self::store(self.0.as_mut_ptr(), values) }
    }
}

impl<T, const N: usize> Deref for Wide<T, N> {
    type Target = [T; N];

    #[inline(always)]
    fn deref(&self) -> &[T; N] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for Wide<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.0
    }
}

// SAFETY: it holds only its elements.
unsafe impl<T: Plain, const N: usize> Plain for Wide<T, N> {}
// SAFETY: it holds only its elements.
unsafe impl<T: Zeroable, const N: usize> Zeroable for Wide<T, N> {}
// SAFETY: it holds only its elements.
unsafe impl<T: AnyBitPattern, const N: usize> AnyBitPattern for Wide<T, N> {}
