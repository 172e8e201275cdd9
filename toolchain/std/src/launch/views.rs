//! The host values that stand for outputs and matrices.

use core::fmt;

use super::cover::Cover;
use super::{Arg, Call, Memory, MemoryMut};
use crate::collective::{Relay, RelayWord};
use crate::matrix::MAX_EXTENT;
use crate::{Cells, Each, Each2d, Matrix, PerBlock, Tiles};

macro_rules! slice_output {
    ($parameter:ty $(, $cover:ident)?) => {
        // SAFETY: the parameter is passed as a slice, and the launch has the buffer to itself.
        unsafe impl<'a, T, M: MemoryMut<'a, Item = T>> Arg<'a, fn($parameter)> for M {
            #[inline(always)]
            unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit> {
                let region = self.region();
                // SAFETY: the caller's promise.
                unsafe { call.push_slice(region, true) };
                $(
                    // Only elements without a size can be so many, and the top bit is a flag.
                    if region.len > isize::MAX as usize {
                        return Err(Misfit(Cause::Output));
                    }
                    call.share_out(Cover::$cover(region.len as u64), 1);
                )?
                Ok(())
            }
        }
    };
}

slice_output!(Each<T>, Threads);
slice_output!(PerBlock<T>, Blocks);
slice_output!(Cells<T>);

// SAFETY: a relay is a slice of atomics that are laid out as the words, and the launch has the buffer
// to itself.
unsafe impl<'a, M: MemoryMut<'a, Item = RelayWord>> Arg<'a, fn(Relay)> for M {
    #[inline(always)]
    unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit> {
        // SAFETY: the caller's promise.
        unsafe { call.push_slice(self.region(), true) };
        Ok(())
    }
}

macro_rules! matrix {
    ($parameter:ty, [$($size:ident),*], $memory:ident, tile: $tile:expr) => {
        // SAFETY: the parameter is passed as a `Layout`, and is written only if borrowed mutably.
        unsafe impl<'a, T, M: $memory<'a, Item = T>, $(const $size: usize),*>
            Arg<'a, fn($parameter)> for (M, [usize; 2])
        {
            #[inline(always)]
            unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit> {
                let (region, tile): (_, Option<[u32; 2]>) = (self.0.region(), $tile);
                let [rows, columns] = extents(region.len, self.1)?;
                // SAFETY: the caller's promise.
                unsafe {
                    call.push(region.address);
                    call.push(rows);
                    if let Some(tile) = tile {
                        call.share_out(Cover::Tiles([columns, rows], tile), 2);
                    }
                    call.push(columns);
                }
                call.touch(region, tile.is_some());
                Ok(())
            }
        }
    };
}

matrix!(Matrix<T>, [], Memory, tile: None);
matrix!(Each2d<T>, [], MemoryMut, tile: Some([1, 1]));
matrix!(Tiles<T, R, C>, [R, C], MemoryMut, tile: Some([C as u32, R as u32]));

/// The sides of a matrix, checked against its buffer.
#[inline(always)]
fn extents(len: usize, [rows, columns]: [usize; 2]) -> Result<[u32; 2], Misfit> {
    if rows.max(columns) > MAX_EXTENT as usize {
        return Err(Misfit(Cause::Side([rows, columns])));
    }
    if rows * columns != len {
        return Err(Misfit(Cause::Len(len, [rows, columns])));
    }
    Ok([rows as u32, columns as u32])
}

/// An argument whose size its parameter cannot take.
#[derive(Clone, Copy, Debug)]
pub struct Misfit(Cause);

#[derive(Clone, Copy, Debug)]
enum Cause {
    Output,
    Side([usize; 2]),
    Len(usize, [usize; 2]),
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Cause::Output => write!(f, "an output of 2^63 elements or more"),
            Cause::Side([rows, columns]) => write!(
                f,
                "a {rows} × {columns} matrix, but a side is at most {MAX_EXTENT}"
            ),
            Cause::Len(len, [rows, columns]) => {
                write!(f, "{len} elements as a {rows} × {columns} matrix")
            }
        }
    }
}

impl core::error::Error for Misfit {}
