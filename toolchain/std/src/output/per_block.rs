//! An output that the blocks of a launch share out.

use super::{Each, EachIter};
use crate::abi::{Parameter, Shape};
use crate::hint::opaque;
use crate::thread;

/// A kernel's output buffer, of which each block gets its own elements.
///
/// With `n` blocks, the one of [`thread::block_rank`] `b` owns the elements `b`, `b + n` and so on.
/// All threads of a block go round the loop together, so it may hold barriers. Each of them gets the
/// index, and the first also gets the element.
///
/// ```
/// # use cuda_std::prelude::*;
/// /// The first value of each row.
/// #[kernel]
/// pub fn heads(input: Matrix<f32>, output: PerBlock<f32>) {
///     for (row, out) in output {
///         if let Some(out) = out {
///             *out = input[(row, 0)];
///         }
///     }
/// }
/// ```
pub struct PerBlock<'a, T>(Each<'a, T>);

// SAFETY: it is a pointer and a length, and each thread reaches different elements through it.
unsafe impl<T> Parameter for PerBlock<'_, T> {
    const SHAPE: Shape = Each::<T>::SHAPE;
    const FLAGS_AT: Option<usize> = Each::<T>::FLAGS_AT;

    #[inline(always)]
    unsafe fn read(address: *const u8, covered: bool) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Each::read(address, covered) })
    }
}

impl<T> PerBlock<'_, T> {
    /// The length of the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the whole buffer is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a, T> IntoIterator for PerBlock<'a, T> {
    type Item = (usize, Option<&'a mut T>);
    type IntoIter = PerBlockIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> PerBlockIter<'a, T> {
        let rank = match self.0.covered {
            true => thread::block_idx_x() as usize,
            false => opaque(thread::block_rank()),
        };
        // SAFETY: each block has its own rank, below the count, and one thread uses its elements.
        PerBlockIter(unsafe { self.0.every(rank, opaque(thread::block_count())) })
    }
}

/// The indices of a [`PerBlock`] that one block owns, with the elements for its first thread.
pub struct PerBlockIter<'a, T>(EachIter<'a, T>);

impl<'a, T> Iterator for PerBlockIter<'a, T> {
    type Item = (usize, Option<&'a mut T>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (index, mut element) = self.0.step()?;
        if thread::thread_idx_x() | thread::thread_idx_y() | thread::thread_idx_z() != 0 {
            return Some((index, None));
        }
        // SAFETY: the element is visited once, by this block alone, and only one thread borrows it.
        Some((index, Some(unsafe { element.as_mut() })))
    }
}
