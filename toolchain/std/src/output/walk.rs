//! The positions that a thread or a block visits in a matrix.

use core::marker::PhantomData;

use crate::abi::COVERED;
use crate::matrix::{Layout, MAX_EXTENT};
use crate::thread;

/// A matrix that the threads of a launch share out.
pub(super) struct Shared<'a, T> {
    pub(super) layout: Layout<T>,
    /// See [`COVERED`]. It is a constant in each copy of a kernel.
    pub(super) covered: bool,
    pub(super) borrow: PhantomData<&'a mut [T]>,
}

/// The positions `first + (i * stride.0, j * stride.1)` that lie inside a matrix, row after row.
pub(super) struct Walk<'a, T> {
    pub(super) matrix: Shared<'a, T>,
    /// Whether this thread has positions left, provided that `row` is inside.
    goes_on: bool,
    row: u32,
    column: u32,
    first_column: u32,
    stride: (u32, u32),
}

impl<'a, T> Shared<'a, T> {
    /// Where the rows are.
    pub(super) const FLAGS_AT: Option<usize> = Some(8);

    /// # Safety
    ///
    /// As for [`Parameter::read`](crate::abi::Parameter::read).
    #[inline(always)]
    pub(super) unsafe fn read(address: *const u8, covered: bool) -> Self {
        // SAFETY: the caller's promise.
        let mut layout = unsafe { address.cast::<Layout<T>>().read() };
        layout.rows &= !COVERED;
        Self {
            layout,
            covered,
            borrow: PhantomData,
        }
    }

    /// Covers the matrix with copies of the grid, in which a thread stands for `tile` elements, and
    /// visits the position of thread `within` of this block in each copy.
    ///
    /// Only x and y place a thread, so for one with a z other than 0 the walk is empty.
    #[inline(always)]
    pub(super) fn walk(self, tile: (u32, u32), within: (u32, u32, u32)) -> Walk<'a, T> {
        let place = |block: u32, threads: u32, thread: u32, tile: u32| {
            let exact =
                (u64::from(block) * u64::from(threads) + u64::from(thread)) * u64::from(tile);
            match self.covered {
                // The mask changes no position, and shows that sums with it stay in 32 bits.
                true => exact as u32 & MAX_EXTENT,
                // Every position from here on is outside any matrix.
                false => exact.min(MAX_EXTENT.into()) as u32,
            }
        };
        let (block, threads, grid) = (thread::block_idx(), thread::block_dim(), thread::grid_dim());
        let (x, y, z) = within;
        let row = place(block.y, threads.y, y, tile.0);
        let column = place(block.x, threads.x, x, tile.1);
        let goes_on = (column < self.layout.columns) & (self.covered | (block.z | z == 0));
        Walk {
            goes_on,
            row,
            column,
            first_column: column,
            stride: (
                place(grid.y, threads.y, 0, tile.0),
                place(grid.x, threads.x, 0, tile.1),
            ),
            matrix: self,
        }
    }
}

impl<T> Walk<'_, T> {
    /// The next `(row, column)`.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<(u32, u32)> {
        let (layout, row, column) = (self.matrix.layout, self.row, self.column);
        if !(self.goes_on & (row < layout.rows)) {
            return None;
        }
        if self.matrix.covered {
            self.goes_on = false;
        } else {
            self.column += self.stride.1;
            if self.column >= layout.columns {
                self.column = self.first_column;
                self.row += self.stride.0;
            }
        }
        Some((row, column))
    }
}
