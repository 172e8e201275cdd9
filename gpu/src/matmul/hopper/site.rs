//! Where a block lies in its cluster, and so in each job's tile.

use cuda_std::Plain;
use cuda_std::tensor::{Origin, Readers};

use crate::matmul::schedule::Job;

/// The most blocks in a cluster.
pub const MAX_CLUSTER: usize = 4;

/// One block's place. The host works it out, because the block's first load would wait for that.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Site {
    /// The rows and columns of a job's tile, which is a whole cluster's.
    pub(super) tile: [u32; 2],
    /// Where this block's part of it begins.
    corner: [u32; 2],
    /// The blocks that want the same tiles of A as this one, and of B, as a bit for each rank.
    ranks: [u16; 2],
    /// The blocks in the cluster.
    pub(super) blocks: u32,
}

impl Site {
    /// For a `rank` in a cluster so many blocks `down` and `across`, each with a tile of `rows` and
    /// `columns`. Those above each other share their loads of B, and those side by side of A.
    #[inline(always)]
    pub fn new([rows, columns]: [u32; 2], [down, across]: [u32; 2], rank: u32) -> Self {
        let (left, above) = (rank / down % across, rank % down);
        let first_row = (0..across).fold(0, |ranks, left| ranks | 1 << (left * down));
        let first_column = (1 << down) - 1;
        Self {
            tile: [down * rows, across * columns],
            corner: [above * rows, left * columns],
            ranks: [first_row << above, first_column << (left * down)],
            blocks: down * across,
        }
    }

    /// Where the sums of one of this block's warps begin in a job's tile.
    #[inline(always)]
    pub(super) fn corner(self, warp: u32) -> [u32; 2] {
        [self.corner[0] + 16 * warp, self.corner[1]]
    }

    /// Where they begin in C.
    #[inline(always)]
    pub(super) fn origin(self, job: Job, warp: u32) -> Origin {
        let ([rows, columns], [top, left]) = (self.tile, self.corner(warp));
        Origin {
            batch: job.batch,
            row: job.row * rows + top,
            column: job.column * columns + left,
        }
    }

    /// Of this block's tiles of A and of B, given which operands are `streamed`.
    #[inline(always)]
    pub(super) fn readers(self, streamed: [bool; 2]) -> [Readers; 2] {
        [0, 1].map(|side| match streamed[side] {
            true => Readers::new(self.ranks[side]).only(),
            false => Readers::new(self.ranks[side]),
        })
    }
}
