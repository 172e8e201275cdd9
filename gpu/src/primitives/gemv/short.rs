//! The product for many short rows.
//!
//! A warp copies its rows to shared memory as one stretch, so they move in whole lines of the cache
//! whatever their length.

use core::array::from_fn;

use cuda_std::async_copy;
use cuda_std::collective::warp;
use cuda_std::prelude::*;
use cuda_std::run::Split;

use super::store;
use crate::add;

/// `y = a · x`, with `team` lanes for four rows at a time. A block is one warp, and has `rows_each`
/// rows. Dynamic shared memory holds those, and three more elements.
#[kernel(max_threads = 32, fuse)]
pub fn short_gemv(a: &[f32], x: &[f32], team: u32, rows_each: u16, y: Cells<f32>) {
    assert!(x.len() <= u16::MAX.into(), "the rows must be short");
    let columns = x.len() as u32;
    let top = thread::block_idx_x() as usize * usize::from(rows_each);
    let rows = y[top..].len().min(rows_each.into()) as u32;
    let y = &y[top..][..rows as usize];
    let stage = copy_to_shared(&a[top * x.len()..][..(rows * columns) as usize]);

    let (lane, bits) = (thread::thread_idx_x(), team.ilog2().min(5));
    let (own, member, teams) = (lane >> bits, lane % (1 << bits), 32 >> bits);
    for first in (0..rows).step_by(4 * teams as usize) {
        hint::unroll_by::<1>();
        // The last row stands in for those that are missing.
        let starts: [_; 4] = from_fn(|i| (first + own + i as u32 * teams).min(rows - 1) * columns);
        let (mut column, mut sums) = (member, [0.0; 4]);
        while column < columns {
            hint::unroll_by::<2>();
            // SAFETY: the rows are in the stage, and have this column.
            let terms = starts.map(|row| unsafe { stage.get_unchecked((row + column) as usize) });
            sums = add(sums, terms.map(|a| a.get() * x[column as usize]));
            column += 1 << bits;
        }
        let sums = warp::reduce_segments(team, sums, add);
        if member == 0 {
            store(y, (first + own) as usize, teams as usize, sums);
        }
    }
}

/// The block's copy of `elements`, which are part of a kernel's input.
#[inline(always)]
fn copy_to_shared(elements: &[f32]) -> &'static [Cell<f32>] {
    let (lane, input) = (thread::thread_idx_x(), Split::<f32, 4>::new(elements));
    let stage = &shared::dynamic()[input.start(0).wrapping_neg() % 4..][..elements.len()];
    let mut run = lane;
    while (run as usize) < input.runs() {
        hint::unroll_by::<4>();
        let at = input.start(run as usize);
        // SAFETY: the run is aligned and inside both, and a kernel's input is in global memory.
        unsafe {
            let target = stage.as_ptr().add(at).cast_mut().cast();
            async_copy::start::<f32, 4>(target, elements.as_ptr().add(at));
        }
        run += 32;
    }
    async_copy::commit();
    for (at, value) in input.edges(lane as usize, 32) {
        hint::unroll_by::<1>();
        stage[at].set(value);
    }
    async_copy::wait::<0>();
    thread::sync_threads();
    stage
}
