//! An output that the threads of a launch share out.

use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::abi::{Parameter, Shape};
use crate::hint::opaque;
use crate::thread;

/// A kernel's output buffer, of which each thread gets its own elements.
///
/// With `n` threads in the launch, the one of [`thread::rank`] `r` owns the elements `r`, `r + n`,
/// `r + 2n` and so on. Any launch shape therefore covers the whole buffer, each element once.
pub struct Each<'a, T> {
    start: NonNull<T>,
    len: usize,
    /// See [`COVERED`](crate::abi::COVERED). It is a constant in each copy of a kernel.
    pub(super) covered: bool,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it is a pointer and a length, and each thread reaches different elements through it.
unsafe impl<T> Parameter for Each<'_, T> {
    const SHAPE: Shape = Shape::slice::<T>();
    const FLAGS_AT: Option<usize> = Some(12);

    #[inline(always)]
    unsafe fn read(address: *const u8, covered: bool) -> Self {
        // SAFETY: the caller's promise.
        let (start, len) = unsafe {
            (
                address.cast::<NonNull<T>>().read(),
                address.cast::<usize>().add(1).read(),
            )
        };
        Self {
            start,
            len: if covered { len as u32 as usize } else { len },
            covered,
            borrow: PhantomData,
        }
    }
}

impl<T> Each<'_, T> {
    /// The length of the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the whole buffer is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// This thread's elements with their indices, for a kernel that visits them more than once.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> EachIter<'_, T> {
        Each { ..*self }.into_iter()
    }
}

impl<'a, T> IntoIterator for Each<'a, T> {
    type Item = (usize, &'a mut T);
    type IntoIter = EachIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> EachIter<'a, T> {
        let rank = match self.covered {
            true => thread::index_1d() as usize,
            false => opaque(thread::rank()),
        };
        // SAFETY: each thread has its own rank, below the count.
        unsafe { self.every(rank, thread::count()) }
    }
}

impl<'a, T> Each<'a, T> {
    /// The elements `first`, `first + stride` and so on.
    ///
    /// # Safety
    ///
    /// `stride` is from 1 to 2^63, and no other thread uses these elements.
    #[inline(always)]
    pub(super) unsafe fn every(self, first: usize, stride: usize) -> EachIter<'a, T> {
        EachIter {
            each: self,
            next: first,
            stride,
        }
    }
}

/// The elements of an [`Each`] that one thread owns, with their indices.
pub struct EachIter<'a, T> {
    each: Each<'a, T>,
    next: usize,
    stride: usize,
}

impl<T> EachIter<'_, T> {
    /// The next element's index and address.
    #[inline(always)]
    pub(super) fn step(&mut self) -> Option<(usize, NonNull<T>)> {
        let index = self.next;
        if index >= self.each.len {
            return None;
        }
        // A length and a number of threads are both below 2^63.
        self.next = match self.each.covered {
            true => usize::MAX,
            false => index + self.stride,
        };
        // SAFETY: the index is in bounds.
        Some((index, unsafe { self.each.start.add(index) }))
    }
}

impl<'a, T> Iterator for EachIter<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (index, mut element) = self.step()?;
        // SAFETY: the element is visited once, and belongs to no other thread. The iterator holds a
        // raw pointer, so it cannot be sent to another thread.
        Some((index, unsafe { element.as_mut() }))
    }
}
