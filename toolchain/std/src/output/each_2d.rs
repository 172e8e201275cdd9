//! A matrix whose elements the threads of a launch share out.

use super::walk::{Shared, Walk};
use crate::abi::{Parameter, Shape};
use crate::matrix::extents;
use crate::thread;

/// A kernel's output matrix, of which each thread gets its own elements.
///
/// A thread owns the element whose column is its x in the grid and whose row is its y. A grid smaller
/// than the matrix is repeated, so any launch shape covers each element once. Threads with a z other
/// than 0 own nothing. In a kernel with barriers, use [`Tiles`](crate::Tiles).
///
/// The launcher takes `(&mut buffer, [rows, columns])`, and checks it as for a
/// [`Matrix`](crate::Matrix). `Launch::over((columns, rows))` gives each element a thread.
///
/// ```
/// # use cuda_std::prelude::*;
/// #[kernel]
/// pub fn transpose(input: Matrix<f32>, output: Each2d<f32>) {
///     for ((row, column), out) in output {
///         *out = input[(column, row)];
///     }
/// }
/// ```
pub struct Each2d<'a, T>(Shared<'a, T>);

// SAFETY: it is a `Layout`, and each thread reaches different elements through it.
unsafe impl<T> Parameter for Each2d<'_, T> {
    const SHAPE: Shape = Shape::matrix::<T>();
    const FLAGS_AT: Option<usize> = Shared::<T>::FLAGS_AT;

    #[inline(always)]
    unsafe fn read(address: *const u8, covered: bool) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Shared::read(address, covered) })
    }
}

impl<T> Each2d<'_, T> {
    extents!(0.layout);
}

impl<'a, T> IntoIterator for Each2d<'a, T> {
    type Item = ((usize, usize), &'a mut T);
    type IntoIter = Each2dIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Each2dIter<'a, T> {
        Each2dIter(self.0.walk((1, 1), thread::thread_idx().into()))
    }
}

/// The elements of an [`Each2d`] that one thread owns, each with its `(row, column)`.
pub struct Each2dIter<'a, T>(Walk<'a, T>);

impl<'a, T> Iterator for Each2dIter<'a, T> {
    type Item = ((usize, usize), &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let layout = self.0.matrix.layout;
        let (row, column) = self.0.next()?;
        let (row, column) = (row as usize, column as usize);
        // SAFETY: a walk stays inside the matrix, visits a position once, and meets no other thread's.
        Some(((row, column), unsafe { layout.at(row, column).as_mut() }))
    }
}
