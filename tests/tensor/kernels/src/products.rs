//! One tile's product, of dense row-major matrices that the threads put into tiles themselves.

use cuda_std::prelude::*;
use cuda_std::tensor::{self, Accumulator, Element, Fragment, Layout, Tile, warp, warpgroup};
use cuda_std::tensor::{ColumnMajor as Columns, RowMajor as Rows};
use cuda_std::{bf16, hint::unroll};

/// The shared memory of these kernels.
pub type Operands<T, A, B, const K: usize, const N: usize> = (Tile<T, 64, K, A>, Tile<T, K, N, B>);

#[inline(always)]
unsafe fn fill<T: Element, L: Layout, const ROWS: usize, const COLUMNS: usize>(
    tile: &Tile<T, ROWS, COLUMNS, L>,
    matrix: &[T],
) {
    for index in (thread::rank()..ROWS * COLUMNS).step_by(thread::count()) {
        let (row, column) = (index / COLUMNS, index % COLUMNS);
        // SAFETY: each thread writes its own elements of the tile.
        unsafe { tile.pointer(row as u32, column as u32).write(matrix[index]) };
    }
    tensor::fence_async();
    thread::sync_threads();
}

#[inline(always)]
unsafe fn write<const N: usize>(sums: &Accumulator<N>, first_row: u32, c: *mut f32) {
    for index in 0..N / 2 {
        unroll();
        let (row, column) = Accumulator::<N>::position(index);
        let at = (first_row + row) as usize * N + column as usize;
        // SAFETY: the position is in the 64 × `N` result, and is this thread's.
        unsafe { c.add(at).write(sums.values()[index]) };
    }
}

/// 64 × `K` times `K` × `N`, by two warps.
#[kernel(instances(
    warps_rows_rows = <bf16, Rows, Rows, 32, 32>,
    warps_columns_columns = <f16, Columns, Columns, 16, 16>,
    warps_tf32 = <f32, Rows, Columns, 32, 16>,
))]
pub unsafe fn by_warps<T: Element, A: Layout, B: Layout, const K: usize, const N: usize>(
    a: &[T],
    b: &[T],
    c: *mut f32,
) {
    let (row, mut sums) = (
        thread::thread_idx_x() / 32 * 32,
        [Accumulator::<N>::ZERO; 2],
    );
    // SAFETY: the launch is as described, and every place is in the tiles.
    unsafe {
        let (left, right) = tensor::shared::<Operands<T, A, B, K, N>>();
        fill(left, a);
        fill(right, b);
        for k in (0..K as u32).step_by(T::DEPTH) {
            let fragments = [0, 16].map(|down| Fragment::load(left, row + down, k));
            warp::multiply(&mut sums, &fragments, right, k, 0);
        }
        write(&sums[0], row, c);
        write(&sums[1], row + 16, c);
    }
}

/// Twice 64 × `K` times `K` × `N`, by a warpgroup: once with A in a tile, once in `STEPS` fragments.
#[kernel(max_threads = 128, instances(
    group_rows_columns = <bf16, Rows, Columns, 64, 256, 4>,
    group_columns_rows = <f16, Columns, Rows, 32, 128, 2>,
    group_two_panels = <bf16, Rows, Columns, 128, 8, 8>,
    group_swizzle_64 = <bf16, Rows, Rows, 32, 32, 2>,
    group_swizzle_32 = <f16, Rows, Rows, 16, 16, 1>,
    group_tf32 = <f32, Rows, Columns, 16, 48, 2>,
))]
pub unsafe fn by_warpgroup<
    T: Element,
    A: Layout,
    B: Layout,
    const K: usize,
    const N: usize,
    const STEPS: usize,
>(
    a: &[T],
    b: &[T],
    c: *mut f32,
) {
    let mut sums = Accumulator::<N>::ZERO;
    sums.update(|_, _| f32::NAN);
    // SAFETY: the launch is as described, and the round is finished before the sums are read.
    unsafe {
        let (left, right) = tensor::shared::<Operands<T, A, B, K, N>>();
        fill(left, a);
        fill(right, b);
        let row = warpgroup::warp_index() * 16;
        let mut fragments: [_; STEPS] =
            core::array::from_fn(|step| Fragment::load(left, row, (step * T::DEPTH) as u32));
        warpgroup::prepare(&mut fragments);
        warpgroup::begin(&mut sums);
        warpgroup::multiply(&mut sums, left, right, false);
        warpgroup::multiply_fragments(&mut sums, &fragments, right, true);
        warpgroup::commit();
        warpgroup::finish(&mut sums);
        write(&sums, row, c);
    }
}
