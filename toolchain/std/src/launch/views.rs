//! The host values that stand for outputs and matrices.

use super::{Arg, Call, Memory, MemoryMut, Region};
use crate::matrix::MAX_EXTENT;
use crate::{Cells, Each, Each2d, Matrix, PerBlock, Tiles};

macro_rules! slice_outputs {
    ($($parameter:ty),*) => {$(
        // SAFETY: the parameter is laid out as a slice, and the launch has the buffer to itself.
        unsafe impl<'a, T, M: MemoryMut<'a, Item = T>> Arg<'a, fn($parameter)> for M {
            #[inline]
            unsafe fn pass(self, call: &mut Call<'a>) {
                // SAFETY: the caller's promise.
                unsafe { call.push_slice(self.region(), true) }
            }
        }
    )*};
}

slice_outputs!(Each<T>, PerBlock<T>, Cells<T>);

macro_rules! matrix {
    ($parameter:ty, [$($size:ident),*], $memory:ident, writes: $writes:literal) => {
        // SAFETY: the parameter is laid out as a `Layout`, and is written only if borrowed mutably.
        unsafe impl<'a, T, M: $memory<'a, Item = T>, $(const $size: usize),*>
            Arg<'a, fn($parameter)> for (M, [usize; 2])
        {
            #[inline]
            unsafe fn pass(self, call: &mut Call<'a>) {
                let region = self.0.region();
                let [rows, columns] = extents(call, &region, self.1);
                // SAFETY: the caller's promise.
                unsafe {
                    call.push(region.address);
                    call.push(rows);
                    call.push(columns);
                }
                call.touch(region, $writes);
            }
        }
    };
}

matrix!(Matrix<T>, [], Memory, writes: false);
matrix!(Each2d<T>, [], MemoryMut, writes: true);
matrix!(Tiles<T, R, C>, [R, C], MemoryMut, writes: true);

/// The sides of a matrix, checked against its buffer.
#[inline]
fn extents(call: &Call<'_>, region: &Region<'_>, [rows, columns]: [usize; 2]) -> [u32; 2] {
    let (kernel, len) = (call.kernel().name, region.len);
    assert!(
        rows.max(columns) <= MAX_EXTENT as usize,
        "`{kernel}` was given a {rows} × {columns} matrix, but a side is at most {MAX_EXTENT}"
    );
    assert!(
        rows * columns == len,
        "`{kernel}` was given {len} elements as a {rows} × {columns} matrix"
    );
    [rows as u32, columns as u32]
}
