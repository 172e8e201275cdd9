//! Which kernels can form a batch of products, and into what jobs each cuts it.

use std::iter;

use gpu::matmul::{Schedule, ampere, hopper, split, tiny};
use warpsmith::{Kernels, Slice};

use super::operand::{Lines, Operand};
use super::{Element, Problem};

/// The longest side whose tiles the tensor-core kernels can count in 31 bits.
const MAX_SIDE: usize = (1 << 31) - 512;
/// The most jobs or threads that a kernel numbers.
const MAX_JOBS: usize = 1 << 30;
/// The most scratch memory for packed operands, in bytes. Larger ones are read in place.
const MAX_PACKED_BYTES: usize = 1 << 30;
/// The longest sum that a tiny product's threads work through on their own.
const MAX_TINY_K: usize = 256;
/// The most elements of each matrix in a dense tiny product.
const MAX_DENSE: usize = 4096;
/// In shorter sums the tensor cores' truncation outweighs the few roundings of the CUDA cores.
const MIN_SPLIT_K: usize = 48;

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
    /// `wgmma`, after packing any operand that a tensor map cannot describe. With `paired`, two
    /// blocks share their loads of B.
    Hopper {
        rows: usize,
        columns: usize,
        paired: bool,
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
    /// The blocks that work on one job.
    pub(super) fn blocks(self) -> usize {
        1 + usize::from(matches!(self, Self::Hopper { paired: true, .. }))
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
        let hopper = |rows, columns, paired| Kernel::Hopper {
            rows,
            columns,
            paired,
        };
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
            hopper(128, 256, true),
            hopper(128, 256, false),
            hopper(128, 192, false),
            hopper(128, 192, true),
            hopper(128, 128, true),
            hopper(64, 128, true),
            hopper(128, 128, false),
            hopper(128, 64, false),
            hopper(64, 128, false),
            hopper(64, 64, false),
            split(128, false, false),
            split(128, true, false),
            split(32, false, false),
            split(32, true, false),
            split(128, false, true),
            split(128, true, true),
            split(32, false, true),
            split(32, true, true),
        ];
        let suited = kernels.into_iter().filter(|&kernel| self.suits(kernel));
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
            Kernel::Hopper { rows, columns, .. } => {
                let built = self.size == 2 || self.tf32 && columns == 2 * rows;
                self.hopper && built && tiled() && self.can_pack(self.size == 4)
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
                rows * kernel.blocks(),
                columns,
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

    /// Whether A and B can be copied 4 bytes at a time.
    pub(super) fn is_even(&self) -> bool {
        self.a.even && self.b.even
    }

    /// How many jobs the device works on at once.
    pub(super) fn workers(&self, kernel: Kernel) -> usize {
        match kernel {
            Kernel::Ampere { side } => {
                // The device keeps 1 KiB of each block's shared memory.
                let fitting = (self.shared_memory + 1024) / (ampere::shared_bytes(side) + 1024);
                self.multiprocessors * ampere::residents(side, self.is_even()).min(fitting.max(1))
            }
            Kernel::Hopper { paired: true, .. } => self.multiprocessors.div_ceil(2),
            _ => self.multiprocessors,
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

    /// Whether a plan's sums can go straight to C through a tensor map.
    pub(super) fn maps_c(&self, plan: Plan) -> bool {
        self.size == 2 && self.c.is_wide(8) && plan.slices == 1 && self.problem.beta == 0.0
    }

    /// The jobs of a tensor-core plan, as its kernel sees them.
    pub(super) fn schedule(&self, Plan { kernel, slices }: Plan) -> Schedule {
        let Problem { m, n, k, .. } = self.problem;
        let [rows, columns, depth] = self.tile(kernel).unwrap_or([1; 3]);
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
        Schedule {
            rows: down as u32,
            columns: n.div_ceil(columns) as u32,
            band: down.div_ceil(bands) as u32,
            steps: steps as u32,
            slice_steps: steps.div_ceil(slices) as u32,
            slices: slices as u32,
            whole: (tiles - sliced) as u32,
            sliced: sliced as u32,
        }
    }
}
