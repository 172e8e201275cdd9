//! Which kernel takes a matrix's rows, and in what launch.

use gpu::primitives::rows::{HELD, LONG_THREADS, MAX_THREADS, Parts, SHORT_THREADS, STAGES, Teams};
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use super::Real;
use crate::primitives::{block_size, launch_teams, team_size, threads_to_fill, together};
use crate::{Result, expect_len};

/// Rows of up to so many runs stay in registers, whatever the operation.
const SHORT_RUNS: usize = 1024;
/// Unaligned rows of fewer runs would leave most of their team idle.
const LEAST_EDGED_RUNS: usize = 12;
/// The runs that a thread takes of a row in shared memory, unless the matrix is small.
const WHOLE_RUNS: usize = 12;
/// With longer rows, only one block would fit on a multiprocessor.
const WHOLE_ROW_BYTES: usize = 112 << 10;
/// More than the static shared memory of any of the kernels.
const STATIC_BYTES: usize = 2048;

/// How the rows are given to threads.
pub enum Plan {
    Short {
        launch: Launch,
        teams: Teams,
        /// The most runs that a thread holds, and whether the rows have edges.
        kind: (usize, bool),
    },
    Whole {
        launch: Launch,
        teams: Teams,
    },
    Long(Long),
}

/// Rows that are cut into parts.
pub struct Long {
    pub(super) shape: [usize; 2],
    /// The elements in 16 bytes.
    run: usize,
}

impl Long {
    /// Blocks whose threads hold so many runs of a row.
    pub(super) fn launch(blocks: usize, held: usize) -> Launch {
        Launch::new(blocks, LONG_THREADS).shared_bytes(16 * LONG_THREADS * held * STAGES as usize)
    }

    /// The launch and the parts, on a device that holds `resident` blocks at once.
    pub(super) fn cut(&self, resident: usize) -> (Launch, Parts) {
        let ([rows, columns], unit) = (self.shape, LONG_THREADS * self.run);
        let units = columns.div_ceil(unit);
        let wanted = units.div_ceil(HELD).max((resident / rows).min(units / 2));
        let units_each = units.div_ceil(wanted.clamp(1, resident));
        let per_row = units.div_ceil(units_each);
        // If the groups are a multiple of this, all rows of a block have one alignment.
        let period = self.run / (columns | self.run).isolate_lowest_one();
        let groups = match resident / per_row {
            groups if groups >= rows => rows,
            groups if groups >= 4 * period => groups / period * period,
            groups => groups,
        };
        let launch = Self::launch(groups * per_row, units_each.min(HELD));
        let parts = Parts {
            len: units_each * unit,
            per_row: per_row as u32,
        };
        (together(launch, parts.per_row), parts)
    }
}

impl Plan {
    /// Checks the lengths, and plans the launch unless there is nothing to do.
    pub(super) fn new<T: Real>(
        kernels: &Kernels,
        shape @ [rows, columns]: [usize; 2],
        inputs: &[Slice<'_, T>],
        output: &SliceMut<'_, T>,
    ) -> Result<Option<Self>> {
        let input = inputs[0];
        expect_len("input", input.len(), &shape)?;
        expect_len("output", output.len(), &shape)?;
        if input.is_empty() {
            return Ok(None);
        }
        let (properties, filling) = (kernels.device().properties(), threads_to_fill(kernels));
        let (run, target) = (16 / size_of::<T>(), output.as_slice().address());
        let runs = columns / run;
        let teams = |size: usize| Teams {
            size: size as u32,
            ahead: (properties.l2_cache / 16 / size_of::<T>()) as u32,
        };
        let room = (properties.max_shared_memory - STATIC_BYTES).min(WHOLE_ROW_BYTES);
        let fits_whole = 16 * runs.next_multiple_of(MAX_THREADS) <= room;

        let addresses = inputs.iter().fold(target, |bits, it| bits | it.address());
        let has_edges = !(addresses.is_multiple_of(16) && columns.is_multiple_of(run));
        // Rows in shared memory leave the L1 cache little room for weights.
        let (has_weights, is_wide) = (inputs.len() > 1, size_of::<T>() == 4);
        let longest = match (has_weights, is_wide, has_edges) {
            (true, true, true) if fits_whole => 4 * SHORT_THREADS,
            (true, true, _) => 8 * SHORT_THREADS,
            (true, false, false) => 2 * SHORT_RUNS,
            _ => SHORT_RUNS,
        };
        let shortest = if has_edges { LEAST_EDGED_RUNS } else { 1 };
        if (input.address() ^ target).is_multiple_of(16) && (shortest..=longest).contains(&runs) {
            let team = |held: usize| match has_edges {
                true => team_size(runs, held).max(run),
                false => team_size(runs, held).min(runs.div_ceil(held).max(2).next_power_of_two()),
            };
            let held = match has_edges {
                _ if runs > SHORT_RUNS => {
                    if is_wide {
                        8
                    } else {
                        4
                    }
                }
                true if !is_wide && 3 * team(3) < 4 * team(4) => 3,
                // With two runs each, a small matrix gets more threads and a narrow one wider loads.
                false if columns <= 64 || rows * runs <= 2 * filling => 2,
                _ => 4,
            };
            return Ok(Some(Self::Short {
                launch: launch_teams(rows, team(held)),
                teams: teams(team(held)),
                kind: (held, has_edges),
            }));
        }
        if !fits_whole {
            return Ok(Some(Self::Long(Long { shape, run })));
        }
        let held = (rows * runs).div_ceil(filling).clamp(1, WHOLE_RUNS);
        let team = team_size(runs, held).min(MAX_THREADS);
        let launch =
            launch_teams(rows, team).shared_bytes(16 * runs.div_ceil(team) * block_size(team));
        Ok(Some(Self::Whole {
            launch,
            teams: teams(team),
        }))
    }
}
