//! Launches the steps of [`gpu::ladder`].

use gpu::ladder::{coalesced, naive, register_tiles, shared_tiles};
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use crate::matmul::{Problem, cuda_cores};
use crate::{Result, expect_len, expect_side};

/// The longest side of a [`cuda_std::Matrix`].
const MAX_SIDE: usize = i32::MAX as usize;

/// A step of the ladder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// A thread for each element of C.
    Naive,
    /// Neighbouring threads touch neighbouring addresses.
    Coalesced,
    /// A block shares what it loads.
    SharedTiles,
    /// A thread reuses what it loads.
    RegisterTiles,
    /// Loads overlap the arithmetic.
    Tuned,
}

impl Step {
    /// Every step, from the slowest to the fastest.
    pub const ALL: [Self; 5] = [
        Self::Naive,
        Self::Coalesced,
        Self::SharedTiles,
        Self::RegisterTiles,
        Self::Tuned,
    ];

    /// The name of its module in [`gpu::ladder`].
    pub fn name(self) -> &'static str {
        match self {
            Self::Naive => "naive",
            Self::Coalesced => "coalesced",
            Self::SharedTiles => "shared_tiles",
            Self::RegisterTiles => "register_tiles",
            Self::Tuned => "tuned",
        }
    }
}

/// The sizes of a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The rows of A and C.
    pub m: usize,
    /// The columns of B and C.
    pub n: usize,
    /// The columns of A and the rows of B.
    pub k: usize,
}

/// Queues C = A·B, for matrices that are stored row after row and whose sides are below 2^31.
pub fn multiply<'a>(
    kernels: &Kernels,
    step: Step,
    Shape { m, n, k }: Shape,
    a: impl Into<Slice<'a, f32>>,
    b: impl Into<Slice<'a, f32>>,
    c: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    let (a, b, c) = (a.into(), b.into(), c.into());
    expect_len("a", a.len(), &[m, k])?;
    expect_len("b", b.len(), &[k, n])?;
    expect_len("c", c.len(), &[m, n])?;
    if c.is_empty() {
        return Ok(());
    }
    for (side, len) in [("m", m), ("n", n), ("k", k)] {
        expect_side(side, len, MAX_SIDE)?;
    }

    // A thread owns a square of C whose side is `own`. Where C has more rows than a grid can cover,
    // the kernel's output hands each thread several.
    let max_y = kernels.device().properties().max_grid.y as usize;
    let cover = |[x, y]: [usize; 2], own: usize| {
        let grid = (n.div_ceil(x * own), m.div_ceil(y * own).min(max_y));
        Launch::new(grid, (x, y))
    };
    let (launch, kernel): (_, fn(_, _, _) -> _) = match step {
        Step::Naive => (cover(naive::BLOCK, 1), naive::sgemm_naive),
        Step::Coalesced => (cover(coalesced::BLOCK, 1), naive::sgemm_naive),
        Step::SharedTiles => (
            cover([shared_tiles::SIDE; 2], 1),
            shared_tiles::sgemm_shared_tiles,
        ),
        Step::RegisterTiles => (
            cover([register_tiles::SIDE; 2], register_tiles::OWN),
            register_tiles::sgemm_register_tiles,
        ),
        Step::Tuned => {
            let problem = Problem::dense(m, n, k);
            // SAFETY: the lengths are those of dense matrices.
            return unsafe { cuda_cores::multiply(kernels, problem, a, b, c) };
        }
    };
    Ok(kernels.launch(launch, kernel((a, [m, k]), (b, [k, n]), (c, [m, n])))?)
}
