//! Step 3: a block shares what it loads.
//!
//! The threads of a square of C all need the same rows of A and columns of B. So they copy a tile of
//! each into shared memory, one element a thread, and every element is then used [`SIDE`] times.
//!
//! What remains is that every multiplication needs two loads from shared memory.

use cuda_std::prelude::*;

/// The side of a tile, and of a block.
pub const SIDE: usize = 32;

/// C = A·B, in blocks of [`SIDE`] × [`SIDE`] threads.
#[kernel(fuse, max_threads = (SIDE * SIDE) as u32)]
pub fn sgemm_shared_tiles(a: Matrix<f32>, b: Matrix<f32>, c: Tiles<f32>) {
    let (a_tile, b_tile) = (shared![f32; SIDE, SIDE], shared![f32; SIDE, SIDE]);
    let x = thread::thread_idx_x() as usize;
    let y = thread::thread_idx_y() as usize;

    for mut c in c {
        let (row, column) = c.position();
        let mut sum = 0.0;
        for start in (0..a.columns()).step_by(SIDE) {
            // Zeros pad a tile at a matrix's edge, and add nothing to the sums.
            a_tile[y][x].set(a.get_or(row, start + x, 0.0));
            b_tile[y][x].set(b.get_or(start + y, column, 0.0));
            // No thread may read the tiles until all have filled them,
            thread::sync_threads();
            for (a, b_row) in a_tile[y].iter().zip(b_tile) {
                sum += a.get() * b_row[x].get();
            }
            // nor refill them until all have read them.
            thread::sync_threads();
        }
        c.set(0, 0, sum);
    }
}
