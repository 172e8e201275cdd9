//! How a tile lies in shared memory.

use bytemuck::Pod;
use cuda_std::Wide;

/// Elements after each row, which put the rows in different banks.
pub(super) const PADDING: usize = 4;

/// One row of a tile, of which each of `THREADS` threads reads `OWN` elements.
///
/// They come in runs of four, and the threads' runs take turns, so that the 16-byte loads of
/// neighbouring threads fall in different banks.
#[repr(C)]
pub(super) struct Row<S, const THREADS: usize, const OWN: usize>([[S; OWN]; THREADS], [S; PADDING]);

/// One thread's elements, in each of a tile's rows.
pub(super) struct Runs<S, const THREADS: usize, const OWN: usize>(*mut Row<S, THREADS, OWN>);

impl<S, const THREADS: usize, const OWN: usize> Row<S, THREADS, OWN> {
    /// The elements of `thread`, which is below `THREADS`, in the tile that starts at `first`.
    #[inline(always)]
    pub(super) fn runs(first: *mut Self, thread: usize) -> Runs<S, THREADS, OWN> {
        Runs(first.wrapping_byte_add(thread * size_of::<[S; 4]>()))
    }
}

impl<S: Pod, const THREADS: usize, const OWN: usize> Runs<S, THREADS, OWN> {
    /// Moves to the tile that is `bytes` further on.
    #[inline(always)]
    pub(super) fn shift(&mut self, bytes: isize) {
        self.0 = self.0.wrapping_byte_offset(bytes);
    }

    /// # Safety
    ///
    /// The tile is aligned to 16 bytes and has this row, which no thread is writing.
    #[inline(always)]
    pub(super) unsafe fn read(&self, row: usize) -> [S; OWN] {
        let mut values = [S::zeroed(); OWN];
        for (run, values) in values.as_chunks_mut().0.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *values = unsafe { load_four(self.run(row, run)) };
        }
        values
    }

    /// # Safety
    ///
    /// The tile is aligned to 16 bytes and has this row, which no thread is reading.
    #[inline(always)]
    pub(super) unsafe fn write(&self, row: usize, values: [S; OWN]) {
        for (run, &values) in values.as_chunks().0.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { store_four(self.run(row, run), values) };
        }
    }

    #[inline(always)]
    fn run(&self, row: usize, run: usize) -> *mut S {
        let first = self.0.wrapping_add(row).cast::<S>();
        first.wrapping_add(4 * THREADS * run)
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
