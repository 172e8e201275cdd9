//! A matrix, or its transpose, times a vector.

use gpu::primitives::gemv::{
    self as kernel, BAND, MAX_STREAMED, MAX_THREADS, ROWS_IN_FLIGHT, Slices, Sums, THREADS,
};
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use super::{launch_teams, team_size, threads_to_fill, together, with_relay};
use crate::{Result, expect_len};

/// The runs of a short row that a thread takes, over which it spreads the cost of starting.
const RUNS_PER_THREAD: usize = 4;
/// A slice gives each thread at least this many rounds of loads, or it would not pay for its wait.
const SLICE_ROUNDS: usize = 4;
/// Rows of up to so many elements go through shared memory, if the matrix is large.
const MAX_SHORT_ROW: usize = 400;
/// About how many of their elements a block takes. The most blocks that fit then fill shared memory.
const SHORT_STRETCH: usize = 1536;
/// A thread of the transposed product takes at least so many rows, if there are that many.
const LEAST_ROWS: usize = 4;

/// Queues `y = a · x`, for an `a` of this shape.
pub fn gemv<'a>(
    kernels: &Kernels,
    shape @ [rows, columns]: [usize; 2],
    a: impl Into<Slice<'a, f32>>,
    x: impl Into<Slice<'a, f32>>,
    y: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    let (a, x, y) = (a.into(), x.into(), y.into());
    expect_len("a", a.len(), &shape)?;
    expect_len("x", x.len(), &[columns])?;
    expect_len("y", y.len(), &[rows])?;
    if rows == 0 {
        return Ok(());
    }
    if columns <= MAX_SHORT_ROW && a.len() >= 64 * threads_to_fill(kernels) {
        let team = (columns / 8).next_power_of_two().clamp(4, 32);
        let at_once = 4 * 32 / team;
        let rows_each = (SHORT_STRETCH / (at_once * columns)).max(1) * at_once;
        let launch = Launch::new(rows.div_ceil(rows_each), 32);
        let launch = launch.shared_bytes((rows_each * columns + 3) * size_of::<f32>());
        let call = kernel::short_gemv(a, x, team as u32, rows_each as u16, y);
        return Ok(kernels.launch(launch, call)?);
    }
    let (quads, runs) = (rows / BAND * 4 + (rows % BAND).min(4), columns / 4);
    // One wave of threads, if that many teams are too few to fill the device.
    let resident = kernels.device().properties().multiprocessors * kernel::BLOCKS * THREADS;
    let wanted = (resident / quads).max(32);
    let per_thread = (quads * runs).div_ceil(resident).clamp(1, RUNS_PER_THREAD);
    let slices = slices(columns, wanted / THREADS, 2 * 4 * THREADS * SLICE_ROUNDS);
    let team = match slices.count {
        1 => team_size(runs, per_thread)
            .min(wanted / 32 * 32)
            .min(THREADS),
        _ => THREADS,
    };
    let teams = quads * slices.count as usize;
    let slots = if slices.count > 1 { teams } else { 0 };
    with_relay::<Sums>(kernels, slots, |relay| {
        let call = match a.len() <= MAX_STREAMED {
            true => kernel::gemv_streamed(a, x, team as u32, slices, relay, y),
            false => kernel::gemv_cached(a, x, team as u32, slices, relay, y),
        };
        kernels.launch(together(launch_teams(teams, team), slices.count), call)
    })
}

/// Queues `y = aᵀ · x`, for an `a` of this shape.
pub fn gemv_transposed<'a>(
    kernels: &Kernels,
    shape @ [rows, columns]: [usize; 2],
    a: impl Into<Slice<'a, f32>>,
    x: impl Into<Slice<'a, f32>>,
    y: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    let (a, x, y) = (a.into(), x.into(), y.into());
    expect_len("a", a.len(), &shape)?;
    expect_len("x", x.len(), &[rows])?;
    expect_len("y", y.len(), &[columns])?;
    if columns == 0 {
        return Ok(());
    }
    // Wide strips suit memory, but narrow ones need fewer slices, which a small matrix waits for.
    let (threads, least) = match a.len() >> 20 {
        0 => (MAX_THREADS / 2, 8),
        1..=16 => (MAX_THREADS / 2, 32),
        _ => (MAX_THREADS, 32),
    };
    let resident = kernels.device().properties().multiprocessors * MAX_THREADS;
    let runs = columns.div_ceil(4).next_power_of_two();
    let enough = (runs * threads / resident).max(1).isolate_highest_one();
    let width = enough.clamp(least, 32).min(runs);
    let rows_each = (rows * runs / resident).clamp(LEAST_ROWS, 4 * ROWS_IN_FLIGHT);
    let height = (threads / width).min(rows.div_ceil(rows_each).next_power_of_two());
    let width = threads / height;
    let strips = columns.div_ceil(4 * width);
    let slices = slices(rows, resident / (threads * strips), height * ROWS_IN_FLIGHT);
    let blocks = strips * slices.count as usize;
    let slots = if slices.count > 1 { blocks * width } else { 0 };
    with_relay::<Sums>(kernels, slots, |relay| {
        kernels.launch(
            together(Launch::new(blocks, (width, height)), slices.count),
            kernel::gemv_transposed(a, x, slices, relay, y),
        )
    })
}

/// Cuts a sum of `terms` into at most `wanted` slices, each a multiple of `unit`.
fn slices(terms: usize, wanted: usize, unit: usize) -> Slices {
    let len = terms.div_ceil(wanted.max(1)).max(1).next_multiple_of(unit);
    Slices {
        count: terms.div_ceil(len).max(1) as u32,
        len,
    }
}
