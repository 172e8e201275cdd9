//! The threads that share a row.

use cuda_std::bytemuck::Pod;
use cuda_std::collective::{block, warp};
use cuda_std::thread;

/// A segment of a warp, or a whole block.
#[derive(Clone, Copy)]
pub(super) struct Team {
    size: u32,
}

impl Team {
    /// `size` is a power of two up to 32, or the size of the block.
    #[inline(always)]
    pub(super) fn new(size: u32) -> Self {
        Self { size }
    }

    /// The whole block, which has more than one warp.
    #[inline(always)]
    pub(super) fn block() -> Self {
        assert!(
            thread::block_dim_x() > 32,
            "the block must have more than one warp"
        );
        Self::new(thread::block_dim_x())
    }

    #[inline(always)]
    pub(super) fn size(self) -> usize {
        self.size as usize
    }

    /// This thread's number in the team.
    #[inline(always)]
    pub(super) fn rank(self) -> usize {
        let mask = if self.size > 32 {
            u32::MAX
        } else {
            self.size - 1
        };
        (thread::thread_idx_x() & mask) as usize
    }

    /// The team's number in the launch.
    #[inline(always)]
    pub(super) fn number(self) -> usize {
        let block = thread::block_idx_x() as usize;
        if self.size > 32 {
            return block;
        }
        let thread = block * thread::block_dim_x() as usize + thread::thread_idx_x() as usize;
        thread >> self.size.trailing_zeros()
    }

    /// Gives each thread the combination of the team's values. The whole block calls it.
    #[inline(always)]
    pub(super) fn reduce<T: Pod>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        if self.size > 32 {
            block::reduce(value, op)
        } else {
            warp::reduce_segments(self.size, value, op)
        }
    }
}
