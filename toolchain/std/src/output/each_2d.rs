//! A matrix whose elements the threads of a launch share out.

use core::marker::PhantomData;

use super::walk::Walk;
use crate::abi::{Parameter, Shape};
use crate::matrix::{Layout, extents};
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
#[repr(C)]
pub struct Each2d<'a, T> {
    layout: Layout<T>,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it is a `Layout`, and each thread reaches different elements through it.
unsafe impl<T> Parameter for Each2d<'_, T> {
    const SHAPE: Shape = Shape::matrix::<T>();
}

impl<T> Each2d<'_, T> {
    extents!();
}

impl<'a, T> IntoIterator for Each2d<'a, T> {
    type Item = ((usize, usize), &'a mut T);
    type IntoIter = Each2dIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Each2dIter<'a, T> {
        let walk = Walk::new(self.layout, (1, 1), thread::thread_idx().into());
        Each2dIter { each: self, walk }
    }
}

/// The elements of an [`Each2d`] that one thread owns, each with its `(row, column)`.
pub struct Each2dIter<'a, T> {
    each: Each2d<'a, T>,
    walk: Walk,
}

impl<'a, T> Iterator for Each2dIter<'a, T> {
    type Item = ((usize, usize), &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let layout = self.each.layout;
        let (row, column) = self.walk.next(layout)?;
        let (row, column) = (row as usize, column as usize);
        // SAFETY: a walk stays inside the matrix, visits a position once, and meets no other thread's.
        Some(((row, column), unsafe { layout.at(row, column).as_mut() }))
    }
}
