//! The positions that a thread or a block visits in a matrix.

use crate::matrix::{Layout, MAX_EXTENT};
use crate::thread;

/// The positions `first + (i * stride.0, j * stride.1)` that lie inside a matrix, row after row.
pub(super) struct Walk {
    row: u32,
    column: u32,
    first_column: u32,
    stride: (u32, u32),
}

impl Walk {
    /// Covers the matrix with copies of the grid, in which a thread stands for `tile` elements, and
    /// visits the position of thread `within` of this block in each copy.
    ///
    /// Only x and y place a thread, so for one with a z other than 0 the walk is empty.
    #[inline(always)]
    pub(super) fn new<T>(layout: Layout<T>, tile: (u32, u32), within: (u32, u32, u32)) -> Self {
        let place = |block: u32, threads: u32, thread: u32, tile: u32| {
            (u64::from(block) * u64::from(threads) + u64::from(thread)) * u64::from(tile)
        };
        // Every position from here on is outside any matrix.
        let narrow = |place: u64| place.min(MAX_EXTENT.into()) as u32;
        let (block, threads, grid) = (thread::block_idx(), thread::block_dim(), thread::grid_dim());
        let (x, y, z) = within;
        let row = narrow(place(block.y, threads.y, y, tile.0));
        let column = place(block.x, threads.x, x, tile.1);
        let starts = (column < layout.columns.into()) & (block.z | z == 0);
        Self {
            row: if starts { row } else { MAX_EXTENT },
            column: column as u32,
            first_column: column as u32,
            stride: (
                narrow(place(grid.y, threads.y, 0, tile.0)),
                narrow(place(grid.x, threads.x, 0, tile.1)),
            ),
        }
    }

    /// The next `(row, column)`, given the same `layout` as at the start.
    #[inline(always)]
    pub(super) fn next<T>(&mut self, layout: Layout<T>) -> Option<(u32, u32)> {
        let position = (self.row, self.column);
        if self.row >= layout.rows {
            return None;
        }
        self.column += self.stride.1;
        if self.column >= layout.columns {
            self.column = self.first_column;
            self.row += self.stride.0;
        }
        Some(position)
    }
}
