//! Copies tiles of A or B from global to shared memory.
//!
//! Both are treated alike, as lines that run along k: the rows of A, or the columns of B. In shared
//! memory a tile has a [`Row`] for each value of k.

use core::array;

use bytemuck::Zeroable;
use cuda_std::{async_copy, hint};

use super::DEPTH;
use super::shared::{PADDING, Row, load_four, store_four};
use crate::matmul::Element;

/// A tile is copied in slabs of this many values of k: the 32 bytes that memory serves at a time.
pub(super) const SLAB: usize = 8;
const SLABS: usize = DEPTH / SLAB;
/// The most runs that a thread copies from one slab.
const MAX_RUNS: usize = 8;

/// One matrix, from the first k of a slice.
pub(super) struct Lines<T> {
    pub(super) start: *const T,
    pub(super) count: usize,
    pub(super) stride: usize,
    pub(super) k_stride: usize,
    /// Whether neighbouring threads should read along a line rather than across the lines.
    pub(super) along_k: bool,
}

/// One thread's share of the copying, for tiles of `P * OWN` lines in a block of `P * Q` threads.
///
/// It reads runs of `RUN` adjacent elements: 1, or 4 if they fill 16 aligned bytes.
pub(super) struct Loader<
    T: Element,
    const RUN: usize,
    const P: usize,
    const OWN: usize,
    const Q: usize,
> {
    /// The thread's first element of the tile, its k there, and its place in shared memory.
    source: *const T,
    k: usize,
    target: *mut T::Sum,
    /// From `source` to each of the thread's runs in a slab.
    offsets: [usize; MAX_RUNS],
    k_stride: usize,
    along_k: bool,
    held: [[[T; 4]; MAX_RUNS]; SLABS],
}

impl<T: Element, const RUN: usize, const P: usize, const OWN: usize, const Q: usize>
    Loader<T, RUN, P, OWN, Q>
{
    const PITCH: usize = P * OWN + PADDING;
    /// The lines of a slab that the block covers with one run for each thread.
    const SPACING: usize = P * Q * RUN / SLAB;
    const RUNS: usize = P * OWN / Self::SPACING;

    /// Prepares `thread` to copy the lines from `first` on to `tile`.
    #[inline(always)]
    pub(super) fn new(
        lines: Lines<T>,
        first: usize,
        tile: *mut [Row<T::Sum, P, OWN>; DEPTH],
        thread: usize,
    ) -> Self {
        const { assert!(Self::RUNS <= MAX_RUNS && Self::RUNS * Self::SPACING == P * OWN) };
        let at = thread * RUN;
        let (k, line, last) = if lines.along_k {
            (at % SLAB, at / SLAB, lines.count - 1)
        } else {
            // The rows that one warp fills are spread out, to lie in different banks.
            let (row, rows) = (at / Self::SPACING, 32usize.div_ceil(Self::SPACING));
            let k = row % rows * (SLAB / rows) + row / rows;
            (k, at % Self::SPACING, lines.count - RUN)
        };
        // Lines past the end repeat the last. They reach only sums that are never written.
        let offset = |run: usize| (first + line + run * Self::SPACING).min(last) * lines.stride;
        let source = lines.start.wrapping_add(offset(0));
        Self {
            source: source.wrapping_add(k.wrapping_mul(lines.k_stride)),
            k,
            target: tile.cast::<T::Sum>().wrapping_add(k * Self::PITCH + line),
            offsets: array::from_fn(|run| offset(run) - offset(0)),
            k_stride: lines.k_stride,
            along_k: lines.along_k,
            held: Zeroable::zeroed(),
        }
    }

    /// Starts to copy the first tile, which begins with `zeros` zeros so that all later ones are
    /// whole.
    ///
    /// # Safety
    ///
    /// The lines have the other `DEPTH - zeros` elements, and `zeros` is a multiple of `RUN`. No
    /// thread touches the tile otherwise until a barrier after the copy is finished.
    #[inline(always)]
    pub(super) unsafe fn start_first(&mut self, zeros: usize) {
        self.source = self.source.wrapping_sub(zeros.wrapping_mul(self.k_stride));
        for slab in 0..SLABS {
            hint::unroll();
            // SAFETY: the caller's promise.
            unsafe { self.fetch(slab, slab, zeros) };
        }
    }

    /// Completes this thread's part of the first tile, on the terms of `start_first`.
    #[inline(always)]
    pub(super) unsafe fn finish_first(&self) {
        for slab in 0..SLABS {
            hint::unroll();
            // SAFETY: the caller's promise.
            unsafe { self.land(slab, slab) };
        }
    }

    /// Moves to the lines' next tile, and to the tile `bytes` further on in shared memory.
    #[inline(always)]
    pub(super) fn advance(&mut self, bytes: isize) {
        self.source = self.source.wrapping_add(self.k_stride.wrapping_mul(DEPTH));
        self.target = self.target.wrapping_byte_offset(bytes);
    }

    /// Starts to copy a slab of a later tile, on the terms of `start_first`. Slabs take turns in one
    /// set of registers, so each is finished before the next. Direct copies all start with the first.
    #[inline(always)]
    pub(super) unsafe fn start(&mut self, slab: usize) {
        for each in 0..SLABS {
            hint::unroll();
            if slab == if self.is_direct() { 0 } else { each } {
                // SAFETY: the caller's promise.
                unsafe { self.fetch(each, 0, 0) };
            }
        }
    }

    /// Follows each [`start`](Self::start), on its terms. After the last slab, this thread's part of
    /// the tile is complete.
    #[inline(always)]
    pub(super) unsafe fn finish(&self, slab: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.land(slab, 0) }
    }

    /// Reads a slab into `held[slot]`, or straight into the tile.
    #[inline(always)]
    unsafe fn fetch(&mut self, slab: usize, slot: usize, zeros: usize) {
        for run in 0..Self::RUNS {
            hint::unroll();
            let source = self.source.wrapping_add(self.offsets[run]);
            let source = source.wrapping_add(self.k_stride.wrapping_mul(slab * SLAB));
            let inside = slab * SLAB + self.k >= zeros;
            // SAFETY: `new` kept the line inside, and the caller vouches for k and for the tile. In
            // a direct copy `T` is its own sum.
            unsafe {
                let target = self.target(slab, run);
                match (self.is_direct(), inside) {
                    (true, true) => async_copy::start::<T::Sum, RUN>(target, source.cast()),
                    (true, false) => target.write_bytes(0, RUN),
                    (false, true) if RUN == 1 => self.held[slot][run][0] = source.read(),
                    (false, true) => self.held[slot][run] = load_four(source),
                    (false, false) => {}
                }
            }
        }
    }

    /// Writes `held[slot]` to a slab of the tile. Direct copies are waited for at the last slab.
    #[inline(always)]
    unsafe fn land(&self, slab: usize, slot: usize) {
        if self.is_direct() {
            if slab == SLABS - 1 {
                async_copy::commit();
                async_copy::wait::<0>();
            }
            return;
        }
        for run in 0..Self::RUNS {
            hint::unroll();
            let values = self.held[slot][run].map(T::widen);
            // SAFETY: the threads' runs cover the tile, each place once.
            unsafe {
                let target = self.target(slab, run);
                if RUN == 4 && !self.along_k {
                    store_four(target, values);
                    continue;
                }
                for (k, value) in values[..RUN].iter().enumerate() {
                    target.add(k * Self::PITCH).write(*value);
                }
            }
        }
    }

    /// Whether runs go straight to shared memory. They wait in registers before sm_80, and if they
    /// must be widened or transposed.
    #[inline(always)]
    fn is_direct(&self) -> bool {
        cfg!(target_feature = "compute_80")
            && size_of::<T>() == size_of::<T::Sum>()
            && (RUN == 1 || !self.along_k)
    }

    #[inline(always)]
    fn target(&self, slab: usize, run: usize) -> *mut T::Sum {
        let offset = slab * SLAB * Self::PITCH + run * Self::SPACING;
        self.target.wrapping_add(offset)
    }
}
