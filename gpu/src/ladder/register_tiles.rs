//! Step 4: a thread reuses what it loads.
//!
//! Each thread keeps the sums for a square of [`OWN`] × [`OWN`] elements in its registers. A column
//! of 8 values from A and a row of 8 from B feed all 64, so a multiplication needs a quarter of a
//! load from shared memory where it needed two.
//!
//! What remains is that the arithmetic stops while a block waits for its next tiles.

use core::array;

use cuda_std::prelude::*;

/// The side of a block, in threads.
pub const SIDE: usize = 16;
/// The side of the square of C that one thread owns.
pub const OWN: usize = 8;

/// C = A·B, in blocks of [`SIDE`] × [`SIDE`] threads.
#[kernel(fuse, max_threads = (SIDE * SIDE) as u32)]
pub fn sgemm_register_tiles(a: Matrix<f32>, b: Matrix<f32>, c: Tiles<f32, OWN, OWN>) {
    let a_tile = shared![f32; SIDE * OWN, SIDE];
    let b_tile = shared![f32; SIDE, SIDE * OWN];
    let x = thread::thread_idx_x() as usize;
    let y = thread::thread_idx_y() as usize;

    for mut c in c {
        let (top, left) = c.block_position();
        // An array stays in registers if every loop that indexes it is unrolled.
        let mut sums = [[0.0; OWN]; OWN];
        for start in (0..a.columns()).step_by(SIDE) {
            // The tiles are `OWN` times as large as the block.
            for part in 0..OWN {
                let (row, column) = (part * SIDE + y, part * SIDE + x);
                a_tile[row][x].set(a.get_or(top + row, start + x, 0.0));
                b_tile[y][column].set(b.get_or(start + y, left + column, 0.0));
            }
            thread::sync_threads();
            for depth in 0..SIDE {
                hint::unroll();
                let a: [f32; OWN] = array::from_fn(|i| a_tile[y * OWN + i][depth].get());
                let b: [f32; OWN] = array::from_fn(|j| b_tile[depth][x * OWN + j].get());
                for (i, j) in square() {
                    hint::unroll();
                    sums[i][j] += a[i] * b[j];
                }
            }
            thread::sync_threads();
        }
        for (i, j) in square() {
            hint::unroll();
            c.set(i, j, sums[i][j]);
        }
    }
}

/// The positions in a thread's square.
fn square() -> impl Iterator<Item = (usize, usize)> {
    (0..OWN * OWN).map(|at| (at / OWN, at % OWN))
}
