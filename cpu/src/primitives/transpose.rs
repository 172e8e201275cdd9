//! The transpose of a matrix.

use gpu::primitives::transpose::{self as kernel, Order, SECTOR, THREADS};
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use super::threads_to_fill;
use crate::{Result, expect_len};

/// With up to so many tiles across, blocks that share lines of the input run together.
const FEW_ACROSS: usize = 24;

/// Queues `output[c][r] = input[r][c]`, for an `input` of this shape.
pub fn transpose<'a>(
    kernels: &Kernels,
    shape @ [rows, columns]: [usize; 2],
    input: impl Into<Slice<'a, f32>>,
    output: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    let (input, output) = (input.into(), output.into());
    expect_len("input", input.len(), &shape)?;
    expect_len("output", output.len(), &shape)?;
    if rows < 2 || columns < 2 {
        return Ok(output.on(kernels.device().stream()).copy_from(input)?);
    }
    // Large tiles keep more bytes in flight, once there are enough of them.
    let side = if input.len() < 4 * threads_to_fill(kernels) {
        32
    } else {
        64
    };
    let tile = side * side;
    let tile_columns = side
        .max(tile / rows.next_power_of_two())
        .min(columns.next_power_of_two());
    let is_aligned =
        rows.is_multiple_of(SECTOR as usize) && output.as_slice().address().is_multiple_of(32);
    let reach = if is_aligned || tile_columns != side {
        rows
    } else {
        rows + SECTOR as usize - 1
    };
    let (down, across) = (
        reach.div_ceil(tile / tile_columns),
        columns.div_ceil(tile_columns),
    );
    let kernel = if side == 32 {
        kernel::transpose_32
    } else {
        kernel::transpose_64
    };
    let is_across = across <= FEW_ACROSS;
    let tiles = if is_across { across } else { down } as u32;
    let order = Order { is_across, tiles };
    let call = kernel(input, shape, tile_columns as u32, order, output);
    Ok(kernels.launch(Launch::new(down * across, THREADS as usize), call)?)
}
