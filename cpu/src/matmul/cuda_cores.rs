//! Chooses and launches the kernels of [`gpu::matmul::cuda_cores`].

use cuda_std::launch::Call;
use gpu::matmul::cuda_cores::{self as device, AT_ONCE, DEPTH, Large, Slices, Small, Thin};
use half::{bf16, f16};
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use super::Problem;
use crate::{Result, expect_side};

/// The kernels count their steps along k in 32 bits.
const MAX_K: usize = u32::MAX as usize * DEPTH;
/// The most partial sums that a plan keeps in scratch memory.
const MAX_PARTIALS: usize = 1 << 24;

/// Queues the products, by the plan that should be fastest.
///
/// # Safety
///
/// Every element that `problem` describes is inside its slice, and no two of C's share a place.
pub unsafe fn multiply<T: Element>(
    kernels: &Kernels,
    problem: Problem,
    a: Slice<T>,
    b: Slice<T>,
    c: SliceMut<T>,
) -> Result<()> {
    let (problem, a, b) = oriented(problem, a, b);
    match Plan::fastest(kernels, &problem, a, b)? {
        // SAFETY: the caller's promise.
        Some((plan, _)) => unsafe { plan.launch(kernels, problem, a, b, c) },
        None => Ok(()),
    }
}

/// Estimates the cycles that [`multiply`] takes, which are none if it launches nothing.
pub(super) fn cycles<T: Element>(
    kernels: &Kernels,
    problem: Problem,
    a: Slice<T>,
    b: Slice<T>,
) -> f64 {
    let (problem, a, b) = oriented(problem, a, b);
    let fastest = Plan::fastest(kernels, &problem, a, b).ok().flatten();
    fastest.map_or(0.0, |(_, cycles)| cycles)
}

/// The kernels write C along its rows. If it is thin and k is long, the thin tile matters more.
fn oriented<S>(problem: Problem, a: S, b: S) -> (Problem, S, S) {
    let Problem { m, n, k, .. } = problem;
    let swap = match m.min(n) <= 2 * Thin::ROWS && k >= 16 * DEPTH {
        true => n < m,
        false => problem.c.row < problem.c.column,
    };
    match swap {
        true => (problem.transposed(), b, a),
        false => (problem, a, b),
    }
}

/// Which kernel forms the tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    /// [`device::sgemm_wide`].
    Wide,
    /// [`device::sgemm_large`].
    Large,
    /// [`device::gemm_small`].
    Small,
    /// [`device::sgemm_thin`].
    Thin,
}

impl Tile {
    /// A tile's rows and columns, and a block's threads.
    fn shape(self) -> [usize; 3] {
        match self {
            Self::Wide | Self::Large => [Large::ROWS, Large::COLUMNS, Large::THREADS],
            Self::Small => [Small::ROWS, Small::COLUMNS, Small::THREADS],
            Self::Thin => [Thin::ROWS, Thin::COLUMNS, Thin::THREADS],
        }
    }

    fn count(self, problem: &Problem) -> usize {
        let [rows, columns, _] = self.shape();
        problem.m.div_ceil(rows) * problem.n.div_ceil(columns)
    }
}

/// Whether the operands are as [`Tile::Wide`] needs them.
fn has_aligned_rows(problem: &Problem, addresses: [u64; 2]) -> bool {
    let Problem { n, k, a, b, .. } = *problem;
    let lengths = [n, k, a.row, a.batch, b.row, b.batch];
    (a.column, b.column) == (1, 1)
        && lengths.iter().all(|len| len.is_multiple_of(4))
        && addresses.iter().all(|address| address.is_multiple_of(16))
}

/// One way to share a problem out among blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// How C is cut.
    pub tile: Tile,
    /// How k is cut.
    pub slices: Slices,
}

impl Plan {
    /// The plans worth weighing for these products. There are none if C is empty.
    pub fn all<T: Element>(
        kernels: &Kernels,
        problem: &Problem,
        a: Slice<T>,
        b: Slice<T>,
    ) -> Result<Vec<Self>> {
        let Problem { m, n, k, batch, .. } = *problem;
        if [batch, m, n].contains(&0) {
            return Ok(Vec::new());
        }
        expect_side("k", k, MAX_K)?;
        let multiprocessors = kernels.device().properties().multiprocessors;
        let steps = k.div_ceil(DEPTH).max(1);
        let most = (MAX_PARTIALS / batch / m / n).clamp(1, steps);

        let mut plans = Vec::new();
        for &tile in T::TILES {
            if tile == Tile::Wide && !has_aligned_rows(problem, [a.address(), b.address()]) {
                continue;
            }
            // A few slices, or just so many that every multiprocessor gets the same number of blocks.
            let tiles = tile.count(problem).saturating_mul(batch);
            let even = (1..=8).map(|blocks| blocks * multiprocessors / tiles);
            for count in (1..=4).chain(even.filter(|&count| count > 4)) {
                let each = steps.div_ceil(count.min(most));
                let slices = Slices {
                    count: steps.div_ceil(each),
                    steps: each as u32,
                };
                plans.push(Self { tile, slices });
            }
        }
        plans.dedup();
        Ok(plans)
    }

    /// The plan with the fewest cycles, and those.
    fn fastest<T: Element>(
        kernels: &Kernels,
        problem: &Problem,
        a: Slice<T>,
        b: Slice<T>,
    ) -> Result<Option<(Self, f64)>> {
        let multiprocessors = kernels.device().properties().multiprocessors;
        let plans = Self::all(kernels, problem, a, b)?.into_iter();
        let cycles = plans.map(|plan| (plan, plan.cycles(problem, multiprocessors)));
        Ok(cycles.min_by(|a, b| a.1.total_cmp(&b.1)))
    }

    /// The blocks for one product of the batch.
    fn blocks(self, problem: &Problem) -> usize {
        self.tile.count(problem) * self.slices.count
    }

    /// Estimates the cycles that the busiest multiprocessor takes, with figures fitted on an H200.
    fn cycles(self, problem: &Problem, multiprocessors: usize) -> f64 {
        /// What starting a block and writing its tile cost, in steps.
        const ENDS: f64 = 1.5;

        // How many blocks a multiprocessor runs at once, and the cycles of one block's step: among
        // others, and with none to hide its waits.
        let (resident, busy, alone) = match self.tile {
            Tile::Wide => (2, 2680, 3110),
            Tile::Large => (2, 2930, 3180),
            Tile::Small => (4, 800, 1900),
            Tile::Thin => (5, 660, 1570),
        };
        let blocks = (self.blocks(problem) * problem.batch).div_ceil(multiprocessors);
        let step = match blocks % resident {
            0 => blocks * busy,
            last => (blocks - last) * busy + alone.max(last * busy),
        };
        // The second launch, its walk through the slices, and its traffic.
        let adding = match self.partials(problem) {
            0 => 0,
            partials => 2200 + 420 * self.slices.count + partials / 690,
        };
        step as f64 * (f64::from(self.slices.steps) + ENDS) + adding as f64
    }

    fn partials(self, problem: &Problem) -> usize {
        match self.slices.count {
            1 => 0,
            count => count * problem.batch * problem.m * problem.n,
        }
    }

    /// Queues the products.
    ///
    /// # Safety
    ///
    /// As for [`multiply`], and [`Plan::all`] gave this plan for the same arguments.
    pub unsafe fn launch<T: Element>(
        self,
        kernels: &Kernels,
        problem: Problem,
        a: Slice<T>,
        b: Slice<T>,
        mut c: SliceMut<T>,
    ) -> Result<()> {
        // A sum of no terms is 0, whatever its factor.
        let alpha = if problem.k == 0 { 0.0 } else { problem.alpha };
        let problem = Problem { alpha, ..problem };
        let max_y = kernels.device().properties().max_grid.y as usize;
        let layers = problem.batch.div_ceil(max_y);
        let grid = (
            self.blocks(&problem),
            problem.batch.div_ceil(layers),
            layers,
        );
        let [.., threads] = self.tile.shape();
        let len = self.partials(&problem);
        kernels.with_scratch(len, |mut partials| {
            // SAFETY: the caller's promise; the grid and the partial sums are sized above.
            unsafe {
                let tiles = T::tiles(self, problem, a, b, c.slice_mut(..), partials.slice_mut(..));
                kernels.launch(Launch::new(grid, threads), tiles)?;
                let slices = self.slices.count;
                if slices > 1 {
                    let add =
                        T::add_slices(problem, slices as u32, partials.as_slice(), c.slice_mut(..));
                    kernels.launch(Launch::over((len / slices).div_ceil(AT_ONCE)), add)?;
                }
            }
            Ok(())
        })
    }
}

/// An element type that has kernels: `f32`, `f64`, `f16` or `bf16`.
pub trait Element: gpu::matmul::Element + sealed::Kernels {}

mod sealed {
    use super::*;

    /// The launchers for one element type, with the safety conditions of the kernels.
    pub trait Kernels: gpu::matmul::Element {
        const TILES: &[Tile];

        unsafe fn tiles<'a>(
            plan: Plan,
            problem: Problem,
            a: Slice<'a, Self>,
            b: Slice<'a, Self>,
            c: SliceMut<'a, Self>,
            partials: SliceMut<'a, Self::Sum>,
        ) -> Call<'a>;

        unsafe fn add_slices<'a>(
            problem: Problem,
            slices: u32,
            partials: Slice<'a, Self::Sum>,
            c: SliceMut<'a, Self>,
        ) -> Call<'a>;
    }
}

macro_rules! elements {
    ($($element:ty: $add:ident, $small:ident $(, $tile:ident => $kernel:ident)*;)*) => {$(
        impl Element for $element {}

        impl sealed::Kernels for $element {
            const TILES: &[Tile] = &[$(Tile::$tile,)* Tile::Small];

            unsafe fn tiles<'a>(
                Plan { tile, slices }: Plan,
                problem: Problem,
                a: Slice<'a, Self>,
                b: Slice<'a, Self>,
                c: SliceMut<'a, Self>,
                partials: SliceMut<'a, Self::Sum>,
            ) -> Call<'a> {
                let kernel = match tile {
                    $(Tile::$tile => device::$kernel,)*
                    _ => device::$small,
                };
                // SAFETY: the caller's promise.
                unsafe { kernel(problem, slices, a, b, c, partials) }
            }

            unsafe fn add_slices<'a>(
                problem: Problem,
                slices: u32,
                partials: Slice<'a, Self::Sum>,
                c: SliceMut<'a, Self>,
            ) -> Call<'a> {
                // SAFETY: the caller's promise.
                unsafe { device::$add(problem, slices, partials, c) }
            }
        }
    )*};
}

elements! {
    f32: add_slices_f32, gemm_small_f32, Wide => sgemm_wide, Large => sgemm_large, Thin => sgemm_thin;
    f64: add_slices_f64, gemm_small_f64;
    f16: add_slices_f16, gemm_small_f16;
    bf16: add_slices_bf16, gemm_small_bf16;
}
