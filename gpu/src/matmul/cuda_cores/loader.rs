//! Copies tiles of A or B from global memory, through registers, to shared memory.
//!
//! Both are treated alike, as lines that run along k: the rows of A, or the columns of B. In shared
//! memory a tile has a [`Row`] for each value of k.

use core::array;
use core::marker::PhantomData;

use bytemuck::Zeroable;
use cuda_std::hint;

use super::DEPTH;
use super::shared::{PADDING, Row, load_four, store_four};
use crate::matmul::Element;

/// A tile is copied in slabs of this many values of k: the 32 bytes that memory serves at a time.
const SLAB: usize = 8;
/// The most runs that a thread copies from one slab.
const MAX_RUNS: usize = 4;

/// What a kernel may assume of its operands.
pub(super) trait Operands {
    /// How many adjacent elements one load can take: 4 if both are aligned and row-major, else 1.
    const RUN: usize = 1;
    /// Whether they have a tile's worth of lines. The last tile then moves back to fit inside.
    const FILL_A_TILE: bool = false;
}

pub(super) struct AnySize;
pub(super) struct WholeTiles;
pub(super) struct AlignedRows;

impl Operands for AnySize {}

impl Operands for WholeTiles {
    const FILL_A_TILE: bool = true;
}

impl Operands for AlignedRows {
    const RUN: usize = 4;
}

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
pub(super) struct Loader<T, O, const P: usize, const OWN: usize, const Q: usize> {
    /// The thread's first element of the tile.
    source: *const T,
    /// From there to each of its runs in a slab.
    offsets: [usize; MAX_RUNS],
    k_stride: usize,
    along_k: bool,
    /// Where that first element goes in the tile.
    k: usize,
    line: usize,
    held: [[[T; 4]; MAX_RUNS]; DEPTH / SLAB],
    operands: PhantomData<O>,
}

impl<T: Element, O: Operands, const P: usize, const OWN: usize, const Q: usize>
    Loader<T, O, P, OWN, Q>
{
    const PITCH: usize = P * OWN + PADDING;
    /// The lines of a slab that the block covers with one load for each thread.
    const SPACING: usize = P * Q * O::RUN / SLAB;
    const RUNS: usize = P * OWN / Self::SPACING;

    /// Prepares `thread` for the tile that starts at line `first`.
    #[inline(always)]
    pub(super) fn new(lines: Lines<T>, first: usize, thread: usize) -> Self {
        let at = thread * O::RUN;
        let (k, line, last) = if lines.along_k {
            (at % SLAB, at / SLAB, lines.count - 1)
        } else {
            // The rows that one warp fills are spread out, to lie in different banks.
            let (row, rows) = (at / Self::SPACING, 32usize.div_ceil(Self::SPACING));
            let k = row % rows * (SLAB / rows) + row / rows;
            (k, at % Self::SPACING, lines.count - O::RUN)
        };
        // Lines past the end repeat the last. They reach only sums that are never written.
        let inside = |line: usize| if O::FILL_A_TILE { line } else { line.min(last) };
        let own = inside(first + line);
        let offsets = array::from_fn(|run| {
            let ahead = inside(own + run * Self::SPACING) - own;
            ahead.wrapping_mul(lines.stride)
        });
        let offset = (own * lines.stride).wrapping_add(k.wrapping_mul(lines.k_stride));
        Self {
            source: lines.start.wrapping_add(offset),
            offsets,
            k_stride: lines.k_stride,
            along_k: lines.along_k,
            k,
            line,
            held: Zeroable::zeroed(),
            operands: PhantomData,
        }
    }

    /// Loads the first tile, which starts with `zeros` zeros so that all later ones are whole.
    ///
    /// # Safety
    ///
    /// The lines have the other `DEPTH - zeros` elements. `zeros` is a multiple of a run along k.
    #[inline(always)]
    pub(super) unsafe fn fetch_first(&mut self, zeros: usize) {
        self.source = self.source.wrapping_sub(zeros.wrapping_mul(self.k_stride));
        // SAFETY: the caller's promise.
        unsafe { self.fetch(zeros) }
    }

    /// Starts to load the next tile. Nothing waits for it before [`store`](Self::store).
    ///
    /// # Safety
    ///
    /// The lines have another tile.
    #[inline(always)]
    pub(super) unsafe fn fetch_next(&mut self) {
        self.source = self.source.wrapping_add(DEPTH * self.k_stride);
        // SAFETY: the caller's promise.
        unsafe { self.fetch(0) }
    }

    #[inline(always)]
    unsafe fn fetch(&mut self, from_k: usize) {
        for slab in 0..DEPTH / SLAB {
            hint::unroll();
            if slab * SLAB + self.k < from_k {
                continue;
            }
            let down = self.k_stride.wrapping_mul(slab * SLAB);
            for run in 0..Self::RUNS {
                hint::unroll();
                let source = self.source.wrapping_add(self.offsets[run]);
                let (source, held) = (source.wrapping_add(down), &mut self.held[slab][run]);
                // SAFETY: `new` kept the line inside, and the caller vouches for k.
                unsafe {
                    match O::RUN {
                        1 => held[0] = source.read(),
                        _ => *held = load_four(source),
                    }
                }
            }
        }
    }

    /// Writes what was fetched last to `tile`.
    ///
    /// # Safety
    ///
    /// `tile` is `DEPTH` aligned rows, which no thread is reading.
    #[inline(always)]
    pub(super) unsafe fn store(&self, tile: *mut Row<T::Sum, P, OWN>) {
        let first = self.k * Self::PITCH + self.line;
        for at in 0..DEPTH / SLAB * Self::RUNS {
            hint::unroll();
            let (slab, run) = (at / Self::RUNS, at % Self::RUNS);
            let values = self.held[slab][run].map(T::widen);
            // SAFETY: the threads' runs cover the tile, each place once.
            unsafe {
                let target = tile.add(slab * SLAB).cast::<T::Sum>();
                let target = target.add(first + run * Self::SPACING);
                if O::RUN == 4 && !self.along_k {
                    store_four(target, values);
                    continue;
                }
                for (k, value) in values[..O::RUN].iter().enumerate() {
                    target.add(k * Self::PITCH).write(*value);
                }
            }
        }
    }
}
