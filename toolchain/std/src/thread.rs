//! Where a thread is in its launch, and how threads wait for each other.

use glam::{UVec2, UVec3};

pub use crate::barrier::*;

macro_rules! coordinates {
    ($($(#[$doc:meta])* $all:ident: $($name:ident = $intrinsic:ident),*;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $all() -> UVec3 {
            UVec3::new($($name()),*)
        }

        $(
            #[doc = concat!("One coordinate of [`", stringify!($all), "`].")]
            #[inline(always)]
            pub fn $name() -> u32 {
                // SAFETY: reads a special register.
                on_device!({ unsafe { core::arch::nvptx::$intrinsic() as _ } })
            }
        )*
    )*};
}

coordinates! {
    /// This thread's position in its block.
    thread_idx: thread_idx_x = _thread_idx_x, thread_idx_y = _thread_idx_y, thread_idx_z = _thread_idx_z;
    /// This block's position in the grid.
    block_idx: block_idx_x = _block_idx_x, block_idx_y = _block_idx_y, block_idx_z = _block_idx_z;
    /// The size of a block, in threads.
    block_dim: block_dim_x = _block_dim_x, block_dim_y = _block_dim_y, block_dim_z = _block_dim_z;
    /// The size of the grid, in blocks.
    grid_dim: grid_dim_x = _grid_dim_x, grid_dim_y = _grid_dim_y, grid_dim_z = _grid_dim_z;
}

/// This thread's position in the grid along x.
#[inline(always)]
pub fn index_1d() -> u32 {
    block_idx_x() * block_dim_x() + thread_idx_x()
}

/// This thread's position in the grid along x and y.
#[inline(always)]
pub fn index_2d() -> UVec2 {
    UVec2::new(index_1d(), block_idx_y() * block_dim_y() + thread_idx_y())
}

/// This thread's position in the grid.
#[inline(always)]
pub fn index_3d() -> UVec3 {
    index_2d().extend(block_idx_z() * block_dim_z() + thread_idx_z())
}

/// This thread's number within its block, counting x first. Each 32 in a row are a warp.
#[inline(always)]
pub fn rank_in_block() -> u32 {
    (thread_idx_z() * block_dim_y() + thread_idx_y()) * block_dim_x() + thread_idx_x()
}

/// The number of threads in a block.
#[inline(always)]
pub fn block_size() -> u32 {
    block_dim_x() * block_dim_y() * block_dim_z()
}

/// This block's number within the grid, counting x first.
#[inline(always)]
pub fn block_rank() -> usize {
    let row = block_idx_z() * grid_dim_y() + block_idx_y();
    row as usize * grid_dim_x() as usize + block_idx_x() as usize
}

/// The number of blocks in the grid.
#[inline(always)]
pub fn block_count() -> usize {
    (grid_dim_y() * grid_dim_z()) as usize * grid_dim_x() as usize
}

/// A number below [`count`] that no other thread of the launch has.
#[inline(always)]
pub fn rank() -> usize {
    block_rank() * block_size() as usize + rank_in_block() as usize
}

/// The number of threads in the launch.
#[inline(always)]
pub fn count() -> usize {
    // It is the step of grid-wide loops, which would otherwise keep its factors in registers.
    crate::hint::opaque(block_count() * block_size() as usize)
}

/// [`rank`] in 32 bits, for launches of up to 2^32 threads.
#[inline(always)]
pub fn index() -> u32 {
    rank() as u32
}

/// Whether this is the first thread of the first block.
#[inline(always)]
pub fn first() -> bool {
    block_idx() == UVec3::ZERO && thread_idx() == UVec3::ZERO
}

/// The number of threads in a warp.
#[inline(always)]
pub const fn warp_size() -> u32 {
    32
}

/// Suspends this thread for at most twice `nanoseconds`, and at most a millisecond.
#[inline(always)]
pub fn nanosleep(nanoseconds: u32) {
    on_device!(uses(nanoseconds) {
        // SAFETY: only waits.
        unsafe { core::arch::asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nomem, nostack)) }
    })
}

/// Waits until every thread of the block has called it, and makes their writes visible.
///
/// A barrier that some threads miss is a bug that can hang the block, and the simulator reports it.
#[inline(always)]
pub fn sync_threads() {
    crate::barrier::gather_lanes();
    // SAFETY: unlike `bar.sync`, this barrier is defined even where a warp's threads have diverged.
    on_device!({ unsafe { core::arch::asm!("barrier.sync 0;", options(nostack)) } })
}
