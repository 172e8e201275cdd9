//! The order in which the blocks of a tensor-core kernel take their tiles.

use cuda_std::Plain;

use super::{Problem, Strides};
use crate::divide;

/// A batch of products, cut into tiles of C. Those that would leave the last wave of blocks part
/// empty may be cut further, into slices of k. There are fewer than 2^31 jobs.
///
/// Jobs go down a band of tile rows before they go along it, and every other band goes back. The
/// tiles in flight then cover a near square, whose operands the L2 cache can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(C)]
pub struct Schedule {
    /// The rows of tiles in one C.
    pub rows: u32,
    /// The columns of tiles.
    pub columns: u32,
    /// The rows of tiles in a band.
    pub band: u32,
    /// The steps that cover k.
    pub steps: u32,
    /// The steps in each slice but the last, which has at least one.
    pub slice_steps: u32,
    /// The number of slices.
    pub slices: u32,
    /// The tiles of all the products that are one job each.
    pub whole: u32,
    /// The tiles after those, which are a job for each slice.
    pub sliced: u32,
}

/// The work of a kernel whose threads read the operands where they are.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct InPlace {
    /// The products.
    pub problem: Problem,
    /// Their tiles.
    pub schedule: Schedule,
    /// How A is read.
    pub a: Access,
    /// How B is read.
    pub b: Access,
}

/// How an operand lies in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Plain)]
#[repr(C)]
pub struct Access {
    /// Whether neighbours along k are adjacent. Otherwise those across it are.
    pub along_k: bool,
    /// Whether every line starts at a multiple of 16 bytes.
    pub aligned: bool,
}

impl Access {
    /// The distance between the lines of an operand whose columns run along k.
    #[inline(always)]
    pub(super) fn line_stride(self, strides: Strides) -> usize {
        if self.along_k {
            strides.row
        } else {
            strides.column
        }
    }
}

/// One tile, or one slice of it.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub batch: u32,
    /// For a slice, which tile of the partial sums it fills.
    pub slot: Option<u32>,
    /// Counted in tiles, as is `column`.
    pub row: u32,
    pub column: u32,
    pub first_step: u32,
    pub steps: u32,
}

impl Schedule {
    /// The number of jobs.
    #[inline(always)]
    pub fn jobs(self) -> u32 {
        self.whole + self.sliced * self.slices
    }

    /// The jobs of one among several `workers`.
    #[cfg(any(not(target_os = "cuda"), target_feature = "compute_90a"))]
    #[inline(always)]
    pub(super) fn share(self, worker: u32, workers: u32) -> impl Iterator<Item = Job> {
        let mut next = worker;
        core::iter::from_fn(
            #[inline(always)]
            move || {
                let index = next;
                next += workers;
                (index < self.jobs()).then(|| self.job(index))
            },
        )
    }

    #[inline(always)]
    pub(super) fn job(self, index: u32) -> Job {
        let slot = index.checked_sub(self.whole);
        let (slice, tile, steps) = match slot.map(|slot| divide(slot, self.sliced)) {
            Some((slice, tile)) => (slice, self.whole + tile, self.slice_steps),
            None => (0, index, self.steps),
        };
        let (batch, tile) = divide(tile, self.rows * self.columns);
        let (band, within) = divide(tile, self.band * self.columns);
        let top = band * self.band;
        let (along, down) = divide(within, self.band.min(self.rows - top));
        let first_step = slice * self.slice_steps;
        Job {
            batch,
            slot,
            row: top + down,
            column: match band % 2 {
                0 => along,
                _ => self.columns - 1 - along,
            },
            first_step,
            steps: steps.min(self.steps - first_step),
        }
    }
}
