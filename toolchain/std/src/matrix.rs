//! A buffer seen as rows and columns.

use core::marker::PhantomData;
use core::ops::Index;
use core::ptr::NonNull;

use crate::abi::{Parameter, Shape};

/// The most rows or columns. The sum of two positions then fits in 32 bits.
pub(crate) const MAX_EXTENT: u32 = i32::MAX as u32;

/// `rows * columns` elements, row after row.
#[repr(C)]
pub(crate) struct Layout<T> {
    start: NonNull<T>,
    pub(crate) rows: u32,
    pub(crate) columns: u32,
}

impl<T> Clone for Layout<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Layout<T> {}

impl<T> Layout<T> {
    #[inline(always)]
    pub(crate) fn contains(self, row: usize, column: usize) -> bool {
        (row < self.rows as usize) & (column < self.columns as usize)
    }

    /// # Safety
    ///
    /// The position is inside the matrix, or is the start of a row.
    #[inline(always)]
    pub(crate) unsafe fn at(self, row: usize, column: usize) -> NonNull<T> {
        // SAFETY: the caller's promise.
        unsafe { self.start.add(row * self.columns as usize).add(column) }
    }
}

/// Gives its size to a type that has a `Layout` at this path.
macro_rules! extents {
    ($($path:tt)*) => {
        /// The number of rows in the whole matrix.
        #[inline(always)]
        pub fn rows(&self) -> usize {
            self.$($path)*.rows as usize
        }

        /// The number of columns in the whole matrix.
        #[inline(always)]
        pub fn columns(&self) -> usize {
            self.$($path)*.columns as usize
        }
    };
}
pub(crate) use extents;

/// A kernel's input, stored row after row and indexed by `(row, column)`.
///
/// The launcher takes `(&buffer, [rows, columns])`. It panics if the buffer has another number of
/// elements, or if a side is 2^31 or more. [`Each2d`](crate::Each2d) has an example.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    layout: Layout<T>,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: it is a `Layout`, and only reads.
unsafe impl<T> Parameter for Matrix<'_, T> {
    const SHAPE: Shape = Shape::matrix::<T>();
}

impl<'a, T> Matrix<'a, T> {
    extents!(layout);

    /// An element, or `None` outside the matrix.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> Option<&'a T> {
        if !self.layout.contains(row, column) {
            return None;
        }
        // SAFETY: the position is inside, and the elements are borrowed for `'a`.
        Some(unsafe { self.layout.at(row, column).as_ref() })
    }

    /// An element, or `outside` for a position outside the matrix.
    #[inline(always)]
    pub fn get_or(&self, row: usize, column: usize, outside: T) -> T
    where
        T: Copy,
    {
        self.get(row, column).map_or(outside, |element| *element)
    }

    /// One row. Panics if there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, row: usize) -> &'a [T] {
        // A slice of nothing checks the index, and panics in the standard library's words.
        let () = [(); usize::MAX][..self.rows()][row];
        // SAFETY: the row exists, and the elements are borrowed for `'a`.
        unsafe { NonNull::slice_from_raw_parts(self.layout.at(row, 0), self.columns()).as_ref() }
    }
}

impl<T> Index<(usize, usize)> for Matrix<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.row(row)[column]
    }
}
