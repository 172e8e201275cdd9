//! Chooses and launches the kernels of [`gpu::matmul::cuda_cores`].

use std::iter;

use cuda_std::launch::Call;
use gpu::matmul::cuda_cores::{self as device, DEPTH, Large, Slices, Small};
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
    // The kernels write C along its rows.
    let (problem, a, b) = match problem.c.row < problem.c.column {
        true => (problem.transposed(), b, a),
        false => (problem, a, b),
    };
    let multiprocessors = kernels.device().properties().multiprocessors;
    let cycles = |plan: &Plan| plan.cycles(&problem, multiprocessors);
    match Plan::all(&problem, a, b)?.min_by_key(cycles) {
        // SAFETY: the caller's promise.
        Some(plan) => unsafe { plan.launch(kernels, problem, a, b, c) },
        None => Ok(()),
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
}

impl Tile {
    /// A tile's rows and columns, and a block's threads.
    fn shape(self) -> [usize; 3] {
        match self {
            Self::Wide | Self::Large => [Large::ROWS, Large::COLUMNS, Large::THREADS],
            Self::Small => [Small::ROWS, Small::COLUMNS, Small::THREADS],
        }
    }

    fn suits(self, problem: &Problem, addresses: [u64; 2]) -> bool {
        let Problem { m, n, k, a, b, .. } = *problem;
        match self {
            Self::Wide => {
                let lengths = [n, k, a.row, a.batch, b.row, b.batch];
                (a.column, b.column) == (1, 1)
                    && lengths.iter().all(|len| len.is_multiple_of(4))
                    && addresses.iter().all(|address| address.is_multiple_of(16))
            }
            Self::Large => m >= Large::ROWS && n >= Large::COLUMNS,
            Self::Small => true,
        }
    }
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
    /// The plans that can form these products. There are none if C is empty.
    pub fn all<T: Element>(
        problem: &Problem,
        a: Slice<T>,
        b: Slice<T>,
    ) -> Result<impl Iterator<Item = Self> + use<T>> {
        let (problem, addresses) = (*problem, [a.address(), b.address()]);
        let outputs = problem
            .batch
            .saturating_mul(problem.m)
            .saturating_mul(problem.n);
        if outputs > 0 {
            expect_side("k", problem.k, MAX_K)?;
        }
        let steps = problem.k.div_ceil(DEPTH).max(1);
        let most = (MAX_PARTIALS / outputs.max(1)).clamp(1, steps);
        let counts = iter::successors(Some(1), |count| Some(count + 1 + count / 8));
        let cuts = counts
            .take_while(move |&count| count <= most)
            .map(move |count| {
                let each = steps.div_ceil(count);
                Slices {
                    count: steps.div_ceil(each),
                    steps: each as u32,
                }
            });
        let tiles = T::TILES.iter().copied();
        let tiles = tiles.filter(move |tile| outputs > 0 && tile.suits(&problem, addresses));
        Ok(tiles.flat_map(move |tile| cuts.clone().map(move |slices| Self { tile, slices })))
    }

    /// The blocks for one product of the batch.
    fn blocks(self, problem: &Problem) -> usize {
        let [rows, columns, _] = self.tile.shape();
        problem.m.div_ceil(rows) * problem.n.div_ceil(columns) * self.slices.count
    }

    /// Estimates the cycles that the busiest multiprocessor takes, with figures from an H100.
    fn cycles(self, problem: &Problem, multiprocessors: usize) -> usize {
        /// The least that a step takes, since it waits for global memory.
        const LATENCY: usize = 1200;
        /// What starting a block and writing its tile cost, in steps.
        const ENDS: usize = 2;
        /// The cost of the second launch, and how many partial sums it adds in a cycle.
        const ADDING: (usize, usize) = (5000, 300);

        // The cycles of one block's step on a busy multiprocessor, and how many blocks that runs.
        let (step, resident) = match self.tile {
            Tile::Wide => (2570, 2),
            Tile::Large => (2700, 2),
            Tile::Small => (810, 4),
        };
        let blocks = (self.blocks(problem) * problem.batch).div_ceil(multiprocessors);
        let round = (blocks * step).max(blocks.div_ceil(resident) * LATENCY);
        let adding = match self.partials(problem) {
            0 => 0,
            partials => ADDING.0 + partials / ADDING.1,
        };
        round
            .saturating_mul(self.slices.steps as usize + ENDS)
            .saturating_add(adding)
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
                    let add = T::add_slices(problem, slices, partials.as_slice(), c.slice_mut(..));
                    kernels.launch(Launch::over(len / slices), add)?;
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
            slices: usize,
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
                slices: usize,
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
    f32: add_slices_f32, gemm_small_f32, Wide => sgemm_wide, Large => sgemm_large;
    f64: add_slices_f64, gemm_small_f64;
    f16: add_slices_f16, gemm_small_f16;
    bf16: add_slices_bf16, gemm_small_bf16;
}
