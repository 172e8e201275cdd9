//! A matrix whose tiles the threads of a launch share out, a block at a time.

use super::walk::{Shared, Walk};
use crate::abi::{Parameter, Shape};
use crate::matrix::extents;
use crate::thread;

/// A kernel's output matrix, of which each thread gets its own tiles of `R` rows and `C` columns.
///
/// Tiles are placed as the elements of an [`Each2d`](crate::Each2d) are, and the launcher takes the
/// same. But all threads of a block go round the loop together, so it may hold barriers. At the
/// matrix's edge a tile may therefore lie partly or wholly outside, where writes do nothing.
///
/// ```
/// # use cuda_std::prelude::*;
/// /// Transposes through shared memory, in blocks of 16 × 16 threads.
/// #[kernel]
/// pub fn transpose(input: Matrix<f32>, output: Tiles<f32>) {
///     let staged = shared![f32; 16, 17];
///     let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
///     for mut tile in output {
///         let (top, left) = tile.block_position();
///         staged[y][x].set(input.get_or(left + y, top + x, 0.0));
///         thread::sync_threads();
///         tile.set(0, 0, staged[x][y].get());
///         thread::sync_threads();
///     }
/// }
/// ```
pub struct Tiles<'a, T, const R: usize = 1, const C: usize = 1>(Shared<'a, T>);

// SAFETY: it is a `Layout`, and each thread reaches different elements through it.
unsafe impl<T, const R: usize, const C: usize> Parameter for Tiles<'_, T, R, C> {
    const SHAPE: Shape = {
        let fits = matches!((R, C), (1..=1024, 1..=1024));
        assert!(fits, "a tile has 1 to 1024 rows and columns");
        Shape::matrix::<T>()
    };
    const FLAGS_AT: Option<usize> = Shared::<T>::FLAGS_AT;

    #[inline(always)]
    unsafe fn read(address: *const u8, covered: bool) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Shared::read(address, covered) })
    }
}

impl<T, const R: usize, const C: usize> Tiles<'_, T, R, C> {
    extents!(0.layout);
}

impl<'a, T, const R: usize, const C: usize> IntoIterator for Tiles<'a, T, R, C> {
    type Item = Tile<'a, T, R, C>;
    type IntoIter = TilesIter<'a, T, R, C>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        TilesIter(self.0.walk((R as u32, C as u32), (0, 0, 0)))
    }
}

/// The [`Tile`]s that one thread owns.
pub struct TilesIter<'a, T, const R: usize, const C: usize>(Walk<'a, T>);

impl<'a, T, const R: usize, const C: usize> Iterator for TilesIter<'a, T, R, C> {
    type Item = Tile<'a, T, R, C>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(Tile {
            block: self.0.next()?,
            matrix: Shared { ..self.0.matrix },
        })
    }
}

/// `R` rows and `C` columns of a matrix that belong to one thread.
pub struct Tile<'a, T, const R: usize = 1, const C: usize = 1> {
    matrix: Shared<'a, T>,
    block: (u32, u32),
}

impl<T, const R: usize, const C: usize> Tile<'_, T, R, C> {
    /// The `(row, column)` in the matrix of this tile's first element.
    #[inline(always)]
    pub fn position(&self) -> (usize, usize) {
        let row = self.block.0 + thread::thread_idx_y() * R as u32;
        let column = self.block.1 + thread::thread_idx_x() * C as u32;
        (row as usize, column as usize)
    }

    /// The [`position`](Self::position) of the tile that the block's first thread now holds.
    #[inline(always)]
    pub fn block_position(&self) -> (usize, usize) {
        (self.block.0 as usize, self.block.1 as usize)
    }

    /// The element in row `i` and column `j` of the tile, unless it is outside the matrix.
    ///
    /// Panics unless `i < R` and `j < C`.
    #[inline(always)]
    #[track_caller]
    pub fn get_mut(&mut self, i: usize, j: usize) -> Option<&mut T> {
        let () = [[(); C]; R][i][j];
        let (layout, (top, left)) = (self.matrix.layout, self.position());
        let (row, column) = (top + i, left + j);
        if !(layout.contains(row, column) & (self.matrix.covered || thread::thread_idx_z() == 0)) {
            return None;
        }
        // SAFETY: the element is inside the matrix and this tile. Tiles do not overlap, and each is
        // handed out once.
        Some(unsafe { layout.at(row, column).as_mut() })
    }

    /// Writes the element that [`get_mut`](Self::get_mut) gives, if there is one.
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, i: usize, j: usize, value: T) {
        if let Some(element) = self.get_mut(i, j) {
            *element = value;
        }
    }
}
