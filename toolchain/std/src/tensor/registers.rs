//! Matrices in the registers of a warp.

use core::marker::PhantomData;

use super::{Element, Layout, Tile, address_of};
use crate::hint::unroll;
use crate::warp::lane_id;
use crate::{HalfFloat, Pair};

/// A warp's 16 × `N` sums. `N` is a multiple of 8, up to 256, and each lane holds `N / 2` of them.
///
/// Index it only in unrolled loops, so that it stays in registers.
#[derive(Clone, Copy)]
pub struct Accumulator<const N: usize>(
    /// Stable Rust cannot write `N / 2` here. What is never used takes no registers.
    pub(super) [f32; 128],
);

impl<const N: usize> Accumulator<N> {
    /// Every sum is zero.
    pub const ZERO: Self = {
        assert!(
            matches!(N, 8..=256) && N.is_multiple_of(8),
            "an accumulator's width is a multiple of 8, up to 256"
        );
        Self([0.0; 128])
    };

    /// The row and column of this lane's value at `index`. An even index and the next one are
    /// neighbours in a row.
    #[inline(always)]
    pub fn position(index: usize) -> (u32, u32) {
        let (lane, index) = (lane_id(), index as u32);
        (
            lane / 4 + index / 2 % 2 * 8,
            lane % 4 * 2 + index / 4 * 8 + index % 2,
        )
    }

    /// This lane's values.
    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &self.0[..N / 2]
    }

    /// Replaces each of this lane's values with `f(index, value)`.
    #[inline(always)]
    pub fn update(&mut self, mut f: impl FnMut(usize, f32) -> f32) {
        for index in 0..N / 2 {
            unroll();
            self.0[index] = f(index, self.0[index]);
        }
    }

    /// Rounds the `index`th 16 columns, to store them or to multiply them again.
    #[inline(always)]
    pub fn fragment<T: Element + HalfFloat>(&self, index: usize) -> Fragment<T> {
        let values = &self.values()[8 * index..][..8];
        let word =
            |word: usize| Pair::<T>::from_f32(values[2 * word], values[2 * word + 1]).to_bits();
        Fragment::from_words([word(0), word(1), word(2), word(3)])
    }
}

/// A warp's 16 × [`DEPTH`](Element::DEPTH) elements of a left operand.
#[derive(Clone, Copy)]
pub struct Fragment<T> {
    pub(super) words: [u32; 4],
    element: PhantomData<T>,
}

impl<T: Element> Fragment<T> {
    /// Makes this lane's part from its four words, which [`position`](Self::position) places.
    #[inline(always)]
    pub const fn from_words(words: [u32; 4]) -> Self {
        Self {
            words,
            element: PhantomData,
        }
    }

    /// The row and column of the first element in one of this lane's words.
    #[inline(always)]
    pub fn position(word: usize) -> (u32, u32) {
        let (row, column) = Self::quarter(word as u32);
        let per_word = T::DEPTH as u32 / 8;
        (row + lane_id() / 4, column + lane_id() % 4 * per_word)
    }

    /// The corner of the quarter that one word of every lane makes up.
    #[inline(always)]
    fn quarter(word: u32) -> (u32, u32) {
        (word % 2 * 8, word / 2 * (T::DEPTH as u32 / 2))
    }

    /// Reads the fragment whose first element is at `row` and `column`.
    ///
    /// # Safety
    ///
    /// The whole warp makes the same call. The fragment lies in the tile, at multiples of its own
    /// sides, and nothing is writing there.
    #[inline(always)]
    pub unsafe fn load<const ROWS: usize, const COLUMNS: usize, L: Layout>(
        tile: &Tile<T, ROWS, COLUMNS, L>,
        row: u32,
        column: u32,
    ) -> Self {
        let (down, right) = Self::quarter(lane_id() / 8);
        // SAFETY: the caller's promise.
        Self::from_words(unsafe { tile.load_quarters::<true>(row + down, column + right) })
    }
}

from_sm_90a! {
    impl<T: Element + HalfFloat> Fragment<T> {
        /// Writes the fragment with its first element at `row` and `column`.
        ///
        /// # Safety
        ///
        /// As for [`load`](Self::load), and nothing is reading there either.
        #[inline(always)]
        pub unsafe fn store<const ROWS: usize, const COLUMNS: usize>(
            self,
            tile: &Tile<T, ROWS, COLUMNS>,
            row: u32,
            column: u32,
        ) {
            let ([a, b, c, d], (down, right)) = (self.words, Self::quarter(lane_id() / 8));
            let line = tile.pointer(row + down + lane_id() % 8, column + right);
            // SAFETY: the caller's promise.
            unsafe {
                ptx!(
                    "stmatrix.sync.aligned.m8n8.x4.shared.b16 [{}], {{{}, {}, {}, {}}};",
                    in(reg32) address_of(line), in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d
                )
            }
        }
    }
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize, L: Layout> Tile<T, ROWS, COLUMNS, L> {
    /// Reads four blocks of eight 16-byte lines. Each eight lanes give the corner of one block, and
    /// every lane gets one word of each: from a row if `ALONG_ROWS`, and else from a column.
    #[inline(always)]
    pub(super) unsafe fn load_quarters<const ALONG_ROWS: bool>(
        &self,
        row: u32,
        column: u32,
    ) -> [u32; 4] {
        const {
            assert!(
                ALONG_ROWS == L::ROW_MAJOR || size_of::<T>() == 2,
                "a tf32 operand's lines must run along the sum"
            )
        };
        let (down, right) = L::orient(lane_id() % 8, 0);
        let line = address_of(self.pointer(row + down, column + right));
        let [mut a, mut b, mut c, mut d] = [0; 4];
        macro_rules! load {
            ($transpose:literal) => {
                ptx!(
                    concat!(
                        "ldmatrix.sync.aligned.m8n8.x4", $transpose,
                        ".shared.b16 {{{}, {}, {}, {}}}, [{}];"
                    ),
                    out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) line
                )
            };
        }
        // SAFETY: the callers' promise.
        unsafe {
            if const { ALONG_ROWS == L::ROW_MAJOR } {
                load!("")
            } else {
                load!(".trans")
            }
        }
        [a, b, c, d]
    }
}
