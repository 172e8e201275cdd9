//! Whether a launch may say [`COVERED`] of an output.

use crate::abi::COVERED;

/// What it takes for no thread to have a second element of an output.
#[derive(Clone, Copy)]
pub(super) enum Cover {
    Threads(u64),
    Blocks(u64),
    /// The matrix's `[columns, rows]`, and those of a thread's tile.
    Tiles([u32; 2], [u32; 2]),
}

impl Cover {
    #[inline]
    pub(super) fn is_met(self, grid: [u32; 3], block: [u32; 3]) -> bool {
        let [x, y, z] = [0, 1, 2].map(|axis| u64::from(grid[axis]) * u64::from(block[axis]));
        let reaches = |have: u64, need: u64| need <= have && have <= COVERED.into();
        match self {
            Self::Threads(len) => [y, z] == [1, 1] && reaches(x, len),
            Self::Blocks(len) => grid[1..] == [1, 1] && reaches(grid[0].into(), len),
            Self::Tiles([columns, rows], [across, down]) => {
                z == 1
                    && reaches(x * u64::from(across), columns.into())
                    && reaches(y * u64::from(down), rows.into())
            }
        }
    }
}
