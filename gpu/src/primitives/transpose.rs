//! The transpose of a matrix, through tiles in shared memory.

use cuda_std::prelude::*;

/// The threads in a block.
pub const THREADS: u32 = 256;
/// The elements in a 32-byte sector of memory.
pub const SECTOR: u32 = 8;

/// The shared memory for a tile and its padding, which is largest for the narrowest tile.
const fn cells(side: usize) -> usize {
    3 * side * side / 2
}

/// The order in which blocks take their tiles.
#[derive(Clone, Copy, Debug, Plain)]
pub struct Order {
    /// Whether adjacent blocks go along a row of tiles, and so read adjacent memory. Otherwise they go
    /// down a column, and write adjacent memory.
    pub is_across: bool,
    /// The tiles in that direction.
    pub tiles: u32,
}

/// Writes the transpose of `input`, which has the shape `[rows, columns]`.
///
/// Each block moves one tile of `SIDE`² elements, whose width is `tile_columns`: a power of two from 2
/// to half a tile. A square tile starts each row of its output up to a [`SECTOR`] early, since writing
/// part of a sector is slow. The tiles must reach that much further.
#[kernel(max_threads = THREADS, instances(
    transpose_32 = <32, { cells(32) }>,
    transpose_64 = <64, { cells(64) }>,
))]
pub fn transpose<const SIDE: u32, const CELLS: usize>(
    input: &[f32],
    shape: [usize; 2],
    tile_columns: u32,
    order: Order,
    output: Cells<f32>,
) {
    let tile = shared![f32; CELLS];
    let number = thread::block_idx_x();
    let (near, far) = (number % order.tiles, number / order.tiles);
    let block = if order.is_across {
        [far, near]
    } else {
        [near, far]
    };
    // A constant width saves half of the instructions.
    if tile_columns == SIDE {
        move_tile::<SIDE, SECTOR>(input, shape, SIDE, block, tile, &output);
    } else {
        move_tile::<SIDE, 0>(input, shape, tile_columns, block, tile, &output);
    }
}

/// Shared memory also holds the `ABOVE` rows before the tile.
#[inline(always)]
fn move_tile<const SIDE: u32, const ABOVE: u32>(
    input: &[f32],
    [rows, columns]: [usize; 2],
    tile_columns: u32,
    [down, across]: [u32; 2],
    tile: &[Cell<f32>],
    output: &[Cell<f32>],
) {
    let per_thread = (SIDE * SIDE / THREADS) as usize;
    let column_bits = tile_columns.trailing_zeros();
    let row_bits = 2 * SIDE.ilog2() - column_bits;
    let (top, left) = (
        (down as usize) << row_bits,
        (across as usize) << column_bits,
    );
    let width = (columns - left).min((SIDE * SIDE) as usize) as u32;
    // This thread's `i`th position in a tile that is `1 << bits` wide.
    let position = |i: usize, bits: u32| {
        let [own, step] = [thread::thread_idx_x() % THREADS, i as u32 * THREADS];
        let mask = (1 << bits) - 1;
        ((own >> bits) + (step >> bits), (own & mask) + (step & mask))
    };
    // The padding spreads the elements that a warp reads over all banks. The limit changes nothing,
    // and is cheaper than a bounds check.
    let pitch = tile_columns + (32 >> row_bits).max(1);
    let cell = |row: u32, column: u32| &tile[((row * pitch + column) as usize).min(tile.len() - 1)];

    let start = output.as_ptr().addr() / size_of::<f32>();
    let early =
        |column: u32| (start as u32).wrapping_add(column.wrapping_mul(rows as u32)) % ABOVE.max(1);
    let unused = if early(0) | early(1) == 0 { ABOVE } else { 0 };

    // Above and below the matrix, the index is out of bounds.
    let first = top
        .wrapping_sub(ABOVE as usize)
        .wrapping_mul(columns)
        .wrapping_add(left);
    let mut values = [0.0; 32];
    let values = &mut values[..per_thread + (ABOVE * SIDE / THREADS) as usize];
    for (i, value) in values.iter_mut().enumerate() {
        hint::unroll();
        let (row, column) = position(i, column_bits);
        let element = input.get(first.wrapping_add(row as usize * columns + column as usize));
        *value = element
            .filter(|_| column < width && row >= unused)
            .map_or(0.0, |&x| x);
    }
    for (i, &value) in values.iter().enumerate() {
        hint::unroll();
        let (row, column) = position(i, column_bits);
        cell(row, column).set(value);
    }
    thread::sync_threads();
    let output = &output[left * rows..];
    for i in 0..per_thread {
        hint::unroll();
        let (column, row) = position(i, row_bits);
        let value = cell(ABOVE + row - early(column), column).get();
        let row = (top + row as usize).wrapping_sub(early(column) as usize);
        let out = output.get((column as usize * rows).wrapping_add(row));
        out.filter(|_| row < rows).inspect(|out| out.set(value));
    }
}
