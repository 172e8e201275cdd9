//! Which kernels can form a batch of products, and into what jobs each cuts it.

use std::iter;

use gpu::matmul::{Schedule, ampere, hopper, split, tiny};
use warpsmith::{Kernels, Slice};

use super::operand::{Lines, Operand};
use super::{Element, Problem};

/// The longest side whose tiles the tensor-core kernels can count in 31 bits.
const MAX_SIDE: usize = (1 << 31) - 1024;
/// The most jobs or threads that a kernel numbers.
const MAX_JOBS: usize = 1 << 30;
/// The most scratch memory for packed operands, in bytes. Larger ones are read in place.
const MAX_PACKED_BYTES: usize = 1 << 30;
/// The longest sum that a tiny product's threads work through on their own.
const MAX_TINY_K: usize = 256;
/// The most elements of each matrix in a dense tiny product.
const MAX_DENSE: usize = 4096;
/// The largest operand that stays in the L2 cache while a product runs.
pub(super) const MAX_CACHED_BYTES: f64 = 20e6;
/// In shorter sums the tensor cores' truncation outweighs the few roundings of the CUDA cores.
const MIN_SPLIT_K: usize = 48;

/// The rows and columns of the tiles for which [`hopper`] has kernels.
const HOPPER_TILES: [[usize; 2]; 7] = [
    [128, 256],
    [192, 192],
    [128, 192],
    [128, 128],
    [64, 192],
    [64, 128],
    [64, 64],
];
/// The blocks down and across in each of their clusters.
const CLUSTERS: [[usize; 2]; 8] = [
    [1, 1],
    [2, 1],
    [1, 2],
    [3, 1],
    [1, 3],
    [2, 2],
    [4, 1],
    [1, 4],
];

/// One way to form a batch of products.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// What multiplies.
    pub kernel: Kernel,
    /// The parts into which k is cut, for the tiles that do not fill a whole wave of blocks. A second
    /// launch adds their sums up in order.
    pub slices: usize,
}

/// A kernel of [`gpu::matmul`], and its tile of C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Kernel {
    /// Tiles and slices as [`cuda_cores`](super::cuda_cores) chooses them.
    CudaCores,
    /// A few lanes for each four elements, with no shared memory.
    Tiny,
    /// A few threads for each product, which they copy whole to shared memory.
    TinyDense,
    /// `mma.sync` on square tiles.
    Ampere { side: usize },
    /// `wgmma`, after packing any operand that a tensor map cannot describe. The blocks of a
    /// `cluster`, so many down by so many across, share their loads.
    Hopper {
        rows: usize,
        columns: usize,
        cluster: [usize; 2],
    },
    /// `wgmma` on the pieces of `f32`s. With `swapped` it forms the transpose of C, so that the
    /// tile's `columns` lie along m. With `packed`, unaligned operands are first copied.
    Split {
        columns: usize,
        swapped: bool,
        packed: bool,
    },
}

impl Kernel {
    /// The blocks that work on one job, down its tile and across it.
    pub(super) fn cluster(self) -> [usize; 2] {
        match self {
            Self::Hopper { cluster, .. } => cluster,
            _ => [1, 1],
        }
    }

    /// The blocks that work on one job.
    pub(super) fn blocks(self) -> usize {
        self.cluster().iter().product()
    }
}

/// Tasks with equal keys have the same plans, at the same costs.
pub(super) type Key = ([Operand; 3], [usize; 4], [bool; 4]);

/// A problem, with all else that decides its plans.
#[derive(Clone, Copy)]
pub struct Task {
    pub(super) problem: Problem,
    pub(super) a: Operand,
    pub(super) b: Operand,
    pub(super) c: Operand,
    /// Of an element, in bytes.
    pub(super) size: usize,
    pub(super) multiprocessors: usize,
    /// The most that a block can have, in bytes.
    shared_memory: usize,
    tf32: bool,
    hopper: bool,
    ampere: bool,
}

impl Task {
    pub(super) fn new<T: Element>(
        kernels: &Kernels,
        mut problem: Problem,
        [a, b, c]: [Slice<T>; 3],
        tf32: bool,
    ) -> Self {
        if problem.alpha == 0.0 || problem.k == 0 {
            (problem.k, problem.alpha) = (0, 0.0);
        }
        let Problem { m, n, k, batch, .. } = problem;
        let properties = kernels.device().properties();
        // What counts is the code that was loaded, which may be for an older architecture.
        let [hopper, ampere] = ["split_128", "ampere_bf16_64"].map(|name| kernels.contains(name));
        Self {
            problem,
            a: Operand::new::<T>([batch, m, k], problem.a, a.address()),
            b: Operand::new::<T>([batch, n, k], problem.b.transposed(), b.address()),
            c: Operand::new::<T>([batch, m, n], problem.c, c.address()),
            size: size_of::<T>(),
            multiprocessors: properties.multiprocessors,
            shared_memory: properties.max_shared_memory,
            tf32,
            hopper,
            ampere,
        }
    }

    pub(super) fn key(&self) -> Key {
        let reads_c = self.problem.beta != 0.0;
        (
            [self.a, self.b, self.c],
            [
                self.problem.batch,
                self.size,
                self.multiprocessors,
                self.shared_memory,
            ],
            [reads_c, self.tf32, self.hopper, self.ampere],
        )
    }

    /// Every plan that is sound for the task. The CUDA cores' is always among them.
    pub(super) fn plans(&self) -> impl Iterator<Item = Plan> {
        let hopper = HOPPER_TILES.into_iter().flat_map(|[rows, columns]| {
            CLUSTERS.map(|cluster| Kernel::Hopper {
                rows,
                columns,
                cluster,
            })
        });
        let split = |columns, swapped, packed| Kernel::Split {
            columns,
            swapped,
            packed,
        };
        let kernels = [
            Kernel::CudaCores,
            Kernel::Tiny,
            Kernel::TinyDense,
            Kernel::Ampere { side: 64 },
            Kernel::Ampere { side: 128 },
            split(128, false, false),
            split(128, true, false),
            split(32, false, false),
            split(32, true, false),
            split(128, false, true),
            split(128, true, true),
            split(32, false, true),
            split(32, true, true),
        ];
        let suited = kernels
            .into_iter()
            .chain(hopper)
            .filter(|&kernel| self.suits(kernel));
        suited.flat_map(|kernel| {
            self.slicings(kernel)
                .map(move |slices| Plan { kernel, slices })
        })
    }

    fn suits(&self, kernel: Kernel) -> bool {
        let Problem { m, n, k, .. } = self.problem;
        let (outputs, longest) = (self.outputs(), m.max(n).max(k));
        let written = self.size == 4 || self.problem.c.column == 1;
        let tiled = || {
            written && longest.max(self.problem.batch) <= MAX_SIDE && self.tiles(kernel) <= MAX_JOBS
        };
        let in_place = self.a.access.is_some() && self.b.access.is_some();
        match kernel {
            Kernel::CudaCores => true,
            _ if outputs == 0 || k == 0 => false,
            Kernel::Tiny => outputs <= MAX_JOBS && k <= MAX_TINY_K * self.tiny_team(),
            Kernel::TinyDense => {
                let Problem { a, b, .. } = self.problem;
                let dense = [a.row, a.column, b.row, b.column] == [k, 1, n, 1];
                let aligned = self.a.is_aligned() && self.b.is_aligned() && self.c.is_wide(4);
                let small = || (m * k).max(k * n).max(m * n) <= MAX_DENSE;
                let tiny = k <= MAX_TINY_K && outputs <= MAX_JOBS;
                tiny && self.size == 4 && dense && aligned && (m | k).is_multiple_of(4) && small()
            }
            Kernel::Ampere { side } => {
                self.ampere && self.size == 2 && (side == 64 || !self.hopper) && in_place && tiled()
            }
            Kernel::Hopper {
                rows,
                columns,
                cluster: [down, across],
            } => {
                let built = self.size == 2 || self.tf32 && columns == 2 * rows;
                let built = built && (down * across == 1 || hopper::can_cluster(rows, columns));
                let all_work = (down - 1) * rows < m && (across - 1) * columns < n;
                self.hopper && built && all_work && tiled() && self.can_pack(self.size == 4)
            }
            Kernel::Split {
                columns,
                swapped,
                packed,
            } => {
                // In place it reads whole chunks, and the first must not start before the slice.
                let in_place = in_place && self.a.starts_aligned && self.b.starts_aligned;
                let may_pay = !in_place || columns == 128 && !swapped;
                let readable = || match packed {
                    true => may_pay && self.packed_len(kernel) > 0 && self.can_pack(false),
                    false => in_place,
                };
                self.hopper && self.size == 4 && k >= MIN_SPLIT_K && tiled() && readable()
            }
        }
    }

    /// The numbers of slices worth trying: few, or those that just fill some waves of blocks.
    fn slicings(&self, kernel: Kernel) -> impl Iterator<Item = usize> + use<> {
        let Some([.., depth]) = self.tile(kernel) else {
            return iter::once(1).chain(Vec::new());
        };
        let (steps, workers) = (self.problem.k.div_ceil(depth), self.workers(kernel));
        let left = self.tiles(kernel) % workers;
        let most = (3 * workers).checked_div(left).unwrap_or(1).min(steps);
        let filling = [1, 2, 3, 4, 8, 12].map(|quarters| workers * quarters / 4 / left.max(1));
        let wanted = [2, 4].into_iter().chain(filling);
        let whole = wanted.map(|count| steps.div_ceil(steps.div_ceil(count.clamp(1, most))));
        let mut counts = Vec::from_iter(whole.filter(|&count| count > 1));
        counts.sort_unstable();
        counts.dedup();
        iter::once(1).chain(counts)
    }

    /// The rows and columns of C in one job of a tensor-core kernel, and the terms in one step.
    pub(super) fn tile(&self, kernel: Kernel) -> Option<[usize; 3]> {
        Some(match kernel {
            Kernel::CudaCores | Kernel::Tiny | Kernel::TinyDense => return None,
            Kernel::Ampere { side } => [side, side, ampere::DEPTH],
            Kernel::Hopper { rows, columns, .. } => [
                rows * kernel.cluster()[0],
                columns * kernel.cluster()[1],
                hopper::STEP_BYTES / self.size,
            ],
            Kernel::Split {
                columns,
                swapped: false,
                ..
            } => [split::ROWS, columns, split::DEPTH],
            Kernel::Split {
                columns,
                swapped: true,
                ..
            } => [columns, split::ROWS, split::DEPTH],
        })
    }

    /// Whether A and B can be copied at least 4 bytes at a time.
    pub(super) fn is_even(&self) -> bool {
        self.a.grain.min(self.b.grain) > 1
    }

    /// How many jobs the device works on at once.
    pub(super) fn workers(&self, kernel: Kernel) -> usize {
        match kernel {
            Kernel::Ampere { side } => {
                // The device keeps 1 KiB of each block's shared memory.
                let fitting = (self.shared_memory + 1024) / (ampere::shared_bytes(side) + 1024);
                self.multiprocessors * ampere::residents(side, self.is_even()).min(fitting.max(1))
            }
            _ => {
                // A cluster cannot span two groups of multiprocessors. An H100 or H200 has 132, and
                // holds so many clusters of each size. Any more would only wait for their turn.
                const RESIDENT: [usize; hopper::MAX_CLUSTER] = [132, 66, 39, 30];
                (self.multiprocessors * RESIDENT[kernel.blocks() - 1] / 132).max(1)
            }
        }
    }

    pub(super) fn tiles(&self, kernel: Kernel) -> usize {
        let Problem { m, n, batch, .. } = self.problem;
        let [rows, columns, _] = self.tile(kernel).unwrap_or([1; 3]);
        batch * m.div_ceil(rows) * n.div_ceil(columns)
    }

    /// How many sums of [`tiny::ROWS`] elements make up the C's.
    pub(super) fn tiny_teams(&self) -> usize {
        let Problem { m, n, batch, .. } = self.problem;
        batch * m.div_ceil(tiny::ROWS) * n
    }

    /// The lanes that share each: enough for one round of loads, if the device has them to spare.
    pub(super) fn tiny_team(&self) -> usize {
        let spare = self.multiprocessors * 512 / self.tiny_teams().max(1);
        let wanted = self.problem.k.div_ceil(tiny::TERMS as usize);
        wanted
            .next_power_of_two()
            .min(spare.clamp(1, 32).isolate_highest_one())
    }

    /// The elements of all the C's.
    pub(super) fn outputs(&self) -> usize {
        self.problem
            .batch
            .saturating_mul(self.problem.m)
            .saturating_mul(self.problem.n)
    }

    /// A's and B's lines, for a kernel that takes only aligned ones.
    pub(super) fn lines(&self, kernel: Kernel) -> [Lines; 2] {
        let tf32 = self.size == 4 && matches!(kernel, Kernel::Hopper { .. });
        [self.a, self.b].map(|operand| operand.lines(tf32))
    }

    /// Whether there is room for the packed operands, whose lines may have to run `along_k`.
    fn can_pack(&self, along_k: bool) -> bool {
        let [a, b] = [self.a, self.b].map(|operand| operand.lines(along_k).packed_len);
        a.saturating_add(b) <= MAX_PACKED_BYTES / self.size
    }

    /// The elements of scratch memory that a kernel's packed operands take.
    pub(super) fn packed_len(&self, kernel: Kernel) -> usize {
        let (Kernel::Hopper { .. } | Kernel::Split { packed: true, .. }) = kernel else {
            return 0;
        };
        let [a, b] = self.lines(kernel);
        a.packed_len.saturating_add(b.packed_len)
    }

    /// Whether the sums of a schedule's whole tiles go straight to C through a tensor map.
    pub(super) fn maps_c(&self, schedule: &Schedule) -> bool {
        self.size == 2 && self.c.is_wide(8) && schedule.whole > 0 && self.problem.beta == 0.0
    }

    /// For A and for B, its bytes, and how many of a schedule's jobs read each.
    pub(super) fn reads(&self, schedule: &Schedule) -> [(f64, usize); 2] {
        [(self.a, schedule.columns), (self.b, schedule.rows)].map(|(operand, tiles)| {
            let products = self.problem.batch / operand.matrices();
            (operand.len() * self.size as f64, products * tiles as usize)
        })
    }

    /// The jobs of a tensor-core plan, as its kernel sees them. Other plans have none.
    pub(super) fn schedule(&self, Plan { kernel, slices }: Plan) -> Schedule {
        let Problem { m, n, k, .. } = self.problem;
        let Some([rows, columns, depth]) = self.tile(kernel) else {
            return Schedule::new([0; 3], 1, 0, [0, 1]);
        };
        let ([m, rows], [n, columns]) = match kernel {
            Kernel::Split { swapped: true, .. } => ([n, columns], [m, rows]),
            _ => ([m, rows], [n, columns]),
        };
        let (down, steps) = (m.div_ceil(rows), k.div_ceil(depth));
        let tiles = self.tiles(kernel);
        let sliced = if slices > 1 {
            tiles % self.workers(kernel)
        } else {
            0
        };
        // Bands of even depth, near that at which the tiles in flight cover a square.
        let square = (self.workers(kernel) * columns / rows).isqrt().max(1);
        let bands = ((down + square / 2) / square).max(1);
        Schedule::new(
            [self.problem.batch, down, n.div_ceil(columns)].map(|count| count as u32),
            down.div_ceil(bands) as u32,
            steps as u32,
            [sliced as u32, slices as u32],
        )
    }
}
