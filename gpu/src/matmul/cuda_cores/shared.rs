//! How a tile lies in shared memory.

use bytemuck::Pod;
use cuda_std::{Wide, hint};

/// Elements after each row, which put the rows in different banks.
pub(super) const PADDING: usize = 4;

/// One row of a tile, of which each of `THREADS` threads reads `OWN` elements.
///
/// They come in runs of four, and the threads' runs take turns, so that the 16-byte loads of
/// neighbouring threads fall in different banks.
#[repr(C)]
pub(super) struct Row<S, const THREADS: usize, const OWN: usize>([[S; OWN]; THREADS], [S; PADDING]);

impl<S: Pod, const THREADS: usize, const OWN: usize> Row<S, THREADS, OWN> {
    /// Reads one thread's elements.
    ///
    /// # Safety
    ///
    /// `row` is readable and aligned to 16 bytes, and `thread` is below `THREADS`.
    #[inline(always)]
    pub(super) unsafe fn read(row: *const Self, thread: usize) -> [S; OWN] {
        let mut values = [S::zeroed(); OWN];
        for run in 0..OWN / 4 {
            hint::unroll();
            // SAFETY: the run is inside the row and inside `values`.
            unsafe {
                let source = row.cast::<[S; 4]>().add(run * THREADS + thread);
                let target = values.as_mut_ptr().cast::<[S; 4]>().add(run);
                target.write(load_four(source.cast()));
            }
        }
        values
    }

    /// The reverse of [`read`](Self::read).
    ///
    /// # Safety
    ///
    /// As for `read`, and the row is writable.
    #[inline(always)]
    pub(super) unsafe fn write(row: *mut Self, thread: usize, values: [S; OWN]) {
        for run in 0..OWN / 4 {
            hint::unroll();
            // SAFETY: the run is inside the row.
            unsafe {
                let target = row.cast::<[S; 4]>().add(run * THREADS + thread);
                store_four(target.cast(), values.as_chunks().0[run]);
            }
        }
    }
}

/// Reads four elements of 4 or 8 bytes, 16 bytes at a time.
///
/// # Safety
///
/// `source` is aligned to 16 bytes, and valid for reading four elements.
#[inline(always)]
pub(super) unsafe fn load_four<T: Pod>(source: *const T) -> [T; 4] {
    let mut values = [T::zeroed(); 4];
    let target = values.as_mut_ptr().cast::<[u32; 4]>();
    for piece in 0..size_of::<[T; 4]>() / 16 {
        // SAFETY: both sides hold this piece, and any bits are a `T`.
        unsafe {
            let words = Wide::<u32, 4>::load(source.byte_add(16 * piece).cast());
            target.add(piece).write(words);
        }
    }
    values
}

/// The reverse of [`load_four`].
///
/// # Safety
///
/// `target` is aligned to 16 bytes, and valid for writing four elements.
#[inline(always)]
pub(super) unsafe fn store_four<T: Pod>(target: *mut T, values: [T; 4]) {
    let source = values.as_ptr().cast::<[u32; 4]>();
    for piece in 0..size_of::<[T; 4]>() / 16 {
        // SAFETY: both sides hold this piece.
        unsafe { Wide::store(target.byte_add(16 * piece).cast(), source.add(piece).read()) }
    }
}
