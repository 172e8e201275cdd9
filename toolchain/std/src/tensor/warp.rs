//! Products that one warp computes: `mma.sync`, from sm_80.

use super::{Accumulator, Element, Format, Fragment, Layout, Tile};
use crate::hint::unroll;
use crate::warp::lane_id;

/// Adds to each of `sums` the product of its fragment of `a` with the [`DEPTH`](Element::DEPTH) ×
/// `N` elements of `b` that start at `row` and `column`. `N` is a multiple of 16.
///
/// # Safety
///
/// The whole warp calls it, with the same place in the same tile. Those elements lie in the tile,
/// at multiples of `DEPTH` and 16, and nothing is writing to them.
#[inline(always)]
pub unsafe fn multiply<
    T: Element,
    L: Layout,
    const BANDS: usize,
    const N: usize,
    const ROWS: usize,
    const COLUMNS: usize,
>(
    sums: &mut [Accumulator<N>; BANDS],
    a: &[Fragment<T>; BANDS],
    b: &Tile<T, ROWS, COLUMNS, L>,
    row: u32,
    column: u32,
) {
    const { assert!(N.is_multiple_of(16), "the width must be a multiple of 16") };
    let quarter = lane_id() / 8;
    let row = row + quarter % 2 * (T::DEPTH as u32 / 2);
    for pair in 0..N / 16 {
        unroll();
        let column = column + 16 * pair as u32 + quarter / 2 * 8;
        // SAFETY: the caller's promise.
        let [b0, b1, b2, b3] = unsafe { b.load_quarters::<false>(row, column) };
        for band in 0..BANDS {
            unroll();
            let blocks = sums[band].0.as_chunks_mut().0;
            // SAFETY: the whole warp is here.
            unsafe {
                mma(&mut blocks[2 * pair], a[band], [b0, b1]);
                mma(&mut blocks[2 * pair + 1], a[band], [b2, b3]);
            }
        }
    }
}

#[inline(always)]
unsafe fn mma<T: Element>([d0, d1, d2, d3]: &mut [f32; 4], a: Fragment<T>, [b0, b1]: [u32; 2]) {
    let [a0, a1, a2, a3] = a.words;
    macro_rules! mma {
        ($shape:literal, $ty:literal) => {
            ptx!(
                concat!(
                    "mma.sync.aligned.", $shape, ".row.col.f32.", $ty, ".", $ty, ".f32 ",
                    "{{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, ",
                    "{{{0}, {1}, {2}, {3}}};"
                ),
                inout(reg32) *d0, inout(reg32) *d1, inout(reg32) *d2, inout(reg32) *d3,
                in(reg32) a0, in(reg32) a1, in(reg32) a2, in(reg32) a3, in(reg32) b0, in(reg32) b1
            )
        };
    }
    // SAFETY: the whole warp is here.
    unsafe {
        match T::FORMAT {
            Format::Bf16 => mma!("m16n8k16", "bf16"),
            Format::F16 => mma!("m16n8k16", "f16"),
            Format::Tf32 => mma!("m16n8k8", "tf32"),
        }
    }
}
