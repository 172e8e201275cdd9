//! The sums of tiles whose k is cut into slices: how they are kept, and the launch that adds them up.
//!
//! Each job leaves its sums as they lie in registers, a `Block` at a time, so both sides move 16
//! adjacent bytes per thread.

use cuda_std::hint::unroll;
use cuda_std::prelude::*;
use cuda_std::tensor::Accumulator;
use cuda_std::warp::lane_id;
use cuda_std::{GridConstant, Wide, bf16, overlap};

use super::output::Output;
use super::{Element, Problem, Schedule};
use crate::{add, divide, hidden_zero};

/// The warps in a block of [`add_partials`].
pub const WARPS: u32 = 8;

/// A warp's 16 × 8 sums.
type Block = [Wide<f32, 4>; 32];

/// The sums in a `Block`.
pub const BLOCK: usize = 128;

/// Keeps a warp's sums, which are at `row` and `column` of a tile `[rows, columns]` large. Only the
/// first `wanted` columns are inside C.
///
/// # Safety
///
/// `partials` is aligned and has a tile for this `slot`, whose sums here are this warp's alone.
#[inline(always)]
pub(super) unsafe fn keep<const N: usize>(
    sums: &Accumulator<N>,
    partials: *mut f32,
    slot: u32,
    [rows, columns]: [u32; 2],
    [row, column]: [u32; 2],
    wanted: u32,
) {
    let first = (slot * (rows / 16) + row / 16) * (columns / 8) + column / 8;
    for (block, values) in sums.values().as_chunks().0.iter().enumerate() {
        unroll();
        if 8 * (block as u32) < wanted {
            // SAFETY: the caller's promise.
            unsafe {
                Wide::<f32, 4>::store(lane_part(partials, first).add(block * BLOCK), *values)
            };
        }
    }
}

#[inline(always)]
fn lane_part(partials: *const f32, block: u32) -> *mut f32 {
    const { assert!(size_of::<Block>() == BLOCK * size_of::<f32>()) };
    partials
        .wrapping_add(block as usize * BLOCK + 4 * lane_id() as usize)
        .cast_mut()
}

/// What a launch has left to add up.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Work {
    /// The products, as that launch saw them.
    pub problem: Problem,
    /// Its jobs.
    pub schedule: Schedule,
    /// The rows and columns of its tiles.
    pub tile: [u32; 2],
    /// How many warps share the slices of one block of sums: a power of two up to [`WARPS`].
    pub team: u32,
}

/// Adds up the slices of every tile that has them, in an order that `work` fixes, into C.
///
/// # Safety
///
/// The launch has a team for each [`BLOCK`] of those tiles. The launch ahead of it kept their sums in
/// `partials`, and `c` is the matrices that `work` describes.
#[kernel(max_threads = 32 * WARPS, min_blocks = 4, instances(
    add_partials_f32 = <f32>, add_partials_bf16 = <bf16>, add_partials_f16 = <f16>,
))]
pub unsafe fn add_partials<T: Element<Sum = f32>>(
    work: GridConstant<Work>,
    partials: *const f32,
    c: *mut T,
) {
    /// The loads that a thread has in flight.
    const BATCH: u32 = 8;
    let Work {
        problem,
        schedule,
        tile: [rows, columns],
        team,
    } = &*work;
    let (warp, lane) = (thread::thread_idx_x() / 32, lane_id() as usize);
    let (block, member) = divide(thread::block_idx_x() * WARPS + warp, *team);
    let per_tile = rows * columns / BLOCK as u32;
    let (tile, within) = divide(block, per_tile);
    let (band, across) = divide(within, columns / 8);
    let job = schedule.job(schedule.whole + tile);
    let (top, left) = (
        (job.row * rows + 16 * band) as usize,
        (job.column * columns + 8 * across) as usize,
    );
    let slices = if top < problem.m && left < problem.n {
        schedule.slices
    } else {
        0
    };

    overlap::wait_for_previous();
    let (mut sums, mut slice) = ([0.0; 4], member);
    while slice < slices {
        hint::unroll_by::<1>();
        let mut parts = [[hidden_zero(); 4]; BATCH as usize];
        for part in &mut parts {
            unroll();
            if slice < slices {
                // SAFETY: the job of this slice and tile kept every block that starts inside C.
                *part = unsafe {
                    Wide::load(lane_part(
                        partials,
                        slice * schedule.sliced * per_tile + block,
                    ))
                };
            }
            slice += team;
        }
        sums = parts.into_iter().fold(sums, add);
    }
    if *team > 1 {
        let exchange = shared![Wide<f32, 4>; WARPS as usize, 32];
        exchange[warp as usize % WARPS as usize][lane % 32].set(Wide(sums));
        thread::sync_threads();
        for other in 1..if member == 0 { *team } else { 0 } {
            hint::unroll_by::<1>();
            sums = add(
                sums,
                exchange[((warp + other) % WARPS) as usize][lane % 32]
                    .get()
                    .0,
            );
        }
    }

    for (index, sum) in sums.into_iter().enumerate() {
        unroll();
        let (down, right) = Accumulator::<8>::position(index);
        let (row, column) = (top + down as usize, left + right as usize);
        if member == 0 && row < problem.m && column < problem.n {
            let sum = problem.alpha as f32 * sum;
            // SAFETY: the element is in C, and is this thread's.
            unsafe { Output::new(problem, c).write(job.batch as usize, row, column, sum) };
        }
    }
}
