//! Cells in shared and global memory.

use cuda_std::Wide;
use cuda_std::prelude::*;

/// Reverses the block's values through dynamic shared memory.
#[kernel]
pub fn reverse(values: Each<Wide<u16, 8>>) {
    let cells = shared::dynamic::<Wide<u16, 8>>();
    for (i, value) in values {
        cells[i].set(*value);
        thread::sync_threads();
        *value = cells[cells.len() - 1 - i].get();
    }
}

/// Transposes 4 × 4 values of an odd size, and adds a value that the first thread shares.
#[kernel]
pub fn transpose(values: Each2d<[u8; 3]>) {
    let (square, offset) = (shared![[u8; 3]; 4, 4], shared![u8]);
    for ((row, column), value) in values {
        square[row][column].set(*value);
        if thread::first() {
            offset.set(100);
        }
        thread::sync_threads();
        *value = square[column][row].get().map(|byte| byte + offset.get());
    }
}

/// `output[places[i]] = i`, where `peak` also learns the greatest place.
#[kernel]
pub fn scatter(places: &[u32], output: Cells<u32>, peak: Cells<u32>) {
    for i in (thread::rank()..places.len()).step_by(thread::count()) {
        output[places[i] as usize].set(i as u32);
        peak[0].fetch_max(places[i]);
    }
}

/// Reads its neighbour's cell with no barrier, after a write only if `writes`. Whatever it reads must
/// behave as one number, so it writes 1.
#[kernel]
pub fn read_too_soon(writes: bool, output: Each<u32>) {
    let cells = shared![u32; 64];
    for (i, out) in output {
        if writes {
            cells[i].set(0);
            thread::sync_threads();
            cells[i].set(i as u32);
        }
        let seen = cells[i ^ 32].get();
        *out = u32::from(seen < 40) + u32::from(core::hint::black_box(seen) >= 40);
    }
}
