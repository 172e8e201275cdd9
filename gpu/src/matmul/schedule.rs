//! The order in which the blocks of a tensor-core kernel take their tiles.

use cuda_std::Plain;

use super::divisor::Divisor;
use super::{Problem, Strides};

/// A batch of products, cut into tiles of C. Those that would leave the last wave of blocks part
/// empty may be cut further, into slices of k. There are fewer than 2^31 jobs. The fields are
/// for reading: only [`new`](Self::new) makes them agree.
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
    /// `sliced` again, and the tiles in one C and in a band. A block's first load waits for these
    /// divisions.
    per_slice: Divisor,
    per_matrix: Divisor,
    per_band: Divisor,
    /// The rows of tiles in a band, and in a last one that is shallower.
    band: Divisor,
    last_band: Divisor,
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
    /// Whether its worker has no more after it.
    #[allow(dead_code, reason = "only kernels for sm_90a take several jobs")]
    pub is_last: bool,
}

impl Schedule {
    /// For `batch` matrices of `rows` × `columns` tiles, taken in bands so many rows deep. The last
    /// `sliced` tiles have their `steps` cut into `slices`.
    pub fn new(
        [batch, rows, columns]: [u32; 3],
        band: u32,
        steps: u32,
        [sliced, slices]: [u32; 2],
    ) -> Self {
        Self {
            rows,
            columns,
            steps,
            slice_steps: steps.div_ceil(slices),
            slices,
            whole: batch * rows * columns - sliced,
            sliced,
            per_slice: Divisor::new(sliced),
            per_matrix: Divisor::new(rows * columns),
            per_band: Divisor::new(band * columns),
            band: Divisor::new(band),
            last_band: Divisor::new(rows % band),
        }
    }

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
                (index < self.jobs()).then(|| Job {
                    is_last: next >= self.jobs(),
                    ..self.job(index)
                })
            },
        )
    }

    #[inline(always)]
    pub(super) fn job(self, index: u32) -> Job {
        let slot = index.checked_sub(self.whole);
        let (slice, tile, steps) = match slot.map(|slot| self.per_slice.divide(slot)) {
            Some((slice, tile)) => (slice, self.whole + tile, self.slice_steps),
            None => (0, index, self.steps),
        };
        let (batch, tile) = self.per_matrix.divide(tile);
        let (band, within) = self.per_band.divide(tile);
        let top = band * self.band.get();
        let depth = if self.rows - top < self.band.get() {
            self.last_band
        } else {
            self.band
        };
        let (along, down) = depth.divide(within);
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
            is_last: true,
        }
    }
}
