//! Each kernel adds one more than its index to each element that a thread owns.

use cuda_std::prelude::*;

/// Marks the elements of an [`Each`].
#[kernel]
pub fn mark_each(output: Each<u32>) {
    for (i, out) in output {
        *out += i as u32 + 1;
    }
}

/// Marks two outputs, of which a launch may cover only one.
#[kernel]
pub fn mark_both(first: Each<u32>, second: Each<u32>) {
    for (i, out) in first.into_iter().chain(second) {
        *out += i as u32 + 1;
    }
}

/// Marks the elements of an [`Each2d`].
#[kernel]
pub fn mark_each_2d(output: Each2d<u32>) {
    let columns = output.columns();
    for ((row, column), out) in output {
        *out += (row * columns + column) as u32 + 1;
    }
}

/// Marks tiles, with a barrier in each round.
#[kernel]
pub fn mark_tiles(output: Tiles<u32, 2, 3>) {
    let columns = output.columns();
    for mut tile in output {
        thread::sync_threads();
        let (top, left) = tile.position();
        for (i, j) in (0..6).map(|at| (at / 3, at % 3)) {
            if let Some(out) = tile.get_mut(i, j) {
                *out += ((top + i) * columns + left + j) as u32 + 1;
            }
        }
    }
}

/// Marks the elements of a [`PerBlock`], with a barrier in each round.
#[kernel]
pub fn mark_blocks(output: PerBlock<u32>) {
    for (i, out) in output {
        thread::sync_threads();
        if let Some(out) = out {
            *out += i as u32 + 1;
        }
    }
}

/// Writes to a row of its tile that the caller chooses.
#[kernel]
pub fn write_tile_row(row: usize, output: Tiles<u32, 2, 3>) {
    for mut tile in output {
        tile.set(row, 0, 1);
    }
}

/// Reads one element of a matrix.
#[kernel]
pub fn pick(input: Matrix<u32>, row: usize, column: usize, output: Each<u32>) {
    for (_, out) in output {
        *out = input[(row, column)];
    }
}
