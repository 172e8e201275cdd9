//! One time step of the heat equation, on a plate whose surroundings stay at zero degrees.
//!
//! A point's new temperature depends on its four neighbours. So each block first copies its square of
//! the plate, with a rim of one point, into shared memory, and then every thread reads from there.

use cuda_std::prelude::*;

/// The kernels need blocks of `SIDE` × `SIDE` threads.
pub const SIDE: usize = 16;
const PATCH: usize = SIDE + 2;

/// A block's square of the plate, and its rim.
type Patch = [[Cell<f32>; PATCH]; PATCH];

/// Writes the plate as it is one step later. `rate` is stable up to 0.25.
#[kernel]
pub fn heat_step(rate: f32, plate: Matrix<f32>, next: Tiles<f32>) {
    let patch = shared![f32; PATCH, PATCH];
    // Unlike the loop of an `Each2d`, that of `Tiles` keeps a block together, so it may hold barriers.
    for mut point in next {
        fill(patch, &plate, point.block_position());
        thread::sync_threads(); // Nobody reads the patch until it is full.
        point.set(0, 0, new_temperature(patch, rate));
        thread::sync_threads(); // Nobody refills it, for a further square, until all have read.
    }
}

/// [`heat_step`] without its first barrier: a bug for the simulator to find.
#[kernel]
pub fn heat_step_with_race(rate: f32, plate: Matrix<f32>, next: Tiles<f32>) {
    let patch = shared![f32; PATCH, PATCH];
    for mut point in next {
        fill(patch, &plate, point.block_position());
        point.set(0, 0, new_temperature(patch, rate));
        thread::sync_threads();
    }
}

/// Copies this thread's share of the patch, which has more points than the block has threads.
fn fill(patch: &Patch, plate: &Matrix<f32>, (top, left): (usize, usize)) {
    for y in (thread::thread_idx_y() as usize..PATCH).step_by(SIDE) {
        for x in (thread::thread_idx_x() as usize..PATCH).step_by(SIDE) {
            // Before the first row or column this wraps to a huge index, which is outside too.
            let (row, column) = ((top + y).wrapping_sub(1), (left + x).wrapping_sub(1));
            patch[y][x].set(plate.get_or(row, column, 0.0));
        }
    }
}

/// The next temperature of this thread's point.
fn new_temperature(patch: &Patch, rate: f32) -> f32 {
    let x = thread::thread_idx_x() as usize + 1;
    let y = thread::thread_idx_y() as usize + 1;
    let here = patch[y][x].get();
    let vertical = patch[y - 1][x].get() + patch[y + 1][x].get();
    let horizontal = patch[y][x - 1].get() + patch[y][x + 1].get();
    here + rate * (vertical + horizontal - 4.0 * here)
}
