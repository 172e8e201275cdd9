//! Estimates of a plan's time, in microseconds.
//!
//! The figures were fitted to the times of the plans of some 2,000 products on an H200, from a cold
//! cache. They are used on other cards too. A wrong figure costs speed, never accuracy.

use gpu::matmul::Schedule;

use super::operand::Lines;
use super::plan::{MAX_CACHED_BYTES, Task};
use super::{Kernel, Plan, Problem};

/// Bytes in a microsecond.
const MEMORY_RATE: f64 = 3.3e6;
const PACKING_RATE: f64 = 4.16e6;
/// Cycles in a microsecond.
const CLOCK: f64 = 1880.0;

/// A tensor-core kernel's times for one problem.
struct Times {
    /// For the launch, with its first loads.
    start: f64,
    /// For one step of a block that has its multiprocessor to itself, and does not wait for loads.
    step: f64,
    /// For the loads of one step, if every multiprocessor has one block.
    loads: f64,
    /// For writing 128 × 128 elements of C.
    end: f64,
}

impl Task {
    /// The CUDA cores' plans have a model of their own, which gives `cuda_core_cycles`.
    pub(super) fn cost(&self, plan: Plan, cuda_core_cycles: f64) -> f64 {
        let (outputs, k) = (self.outputs() as f64, self.problem.k as f64);
        let memory = (self.a.len() + self.b.len() + outputs) * self.size as f64 / MEMORY_RATE;
        match plan.kernel {
            Kernel::CudaCores => 4.94 + overlapped(memory, cuda_core_cycles / CLOCK),
            Kernel::Tiny => {
                // Each lane costs about as much to start as seven more terms.
                let team = self.tiny_team() as f64;
                let busy = outputs * (k + 7.53 * team) / 3.97e6;
                5.63 + 0.0673 * k / team + overlapped(memory, busy)
            }
            Kernel::TinyDense => 4.9 + 0.031 * k + overlapped(memory, outputs * k / 15e6),
            _ => self.cost_on_tensor_cores(plan, memory),
        }
    }

    fn cost_on_tensor_cores(&self, plan: Plan, memory: f64) -> f64 {
        let schedule = &self.schedule(plan);
        let times = self.times(plan.kernel, schedule);
        let ([rows, columns], blocks_each) = (self.filled(plan.kernel), plan.kernel.blocks());
        let (workers, area) = (self.workers(plan.kernel) as u32, rows * columns / 16384.0);
        let wave = |jobs: u32, steps: u32, end: f64| {
            let crowd = f64::from(jobs) * blocks_each as f64 / self.multiprocessors as f64;
            let residents = crowd.ceil();
            // Threads that load for themselves wait on their multiprocessor more than on the cache.
            let own = match plan.kernel {
                Kernel::Ampere { .. } => 0.81,
                _ => 0.17,
            };
            let loads = times.loads * (crowd + own * (residents - crowd));
            0.242 + f64::from(steps) * overlapped(times.step, loads) + end * area * residents
        };
        let waves = |jobs: u32, steps: u32, end: f64| {
            let last = match jobs % workers {
                0 => 0.0,
                last => wave(last, steps, end),
            };
            f64::from(jobs / workers) * wave(workers, steps, end) + last
        };
        let slices = schedule.sliced * schedule.slices;
        let busy = waves(schedule.whole, schedule.steps, times.end)
            + waves(slices, schedule.slice_steps, 0.597);

        let packing = match self.packed_len(plan.kernel) {
            0 => 0.0,
            len => 1.55 + 2.0 * (len * self.size) as f64 / PACKING_RATE,
        };
        let partial_sums = f64::from(slices) * rows * columns * blocks_each as f64;
        let adding = match plan.slices {
            1 => 0.0,
            count => 1.67 + 0.0103 * count as f64 + 2.05e-6 * partial_sums,
        };
        let reading = match plan.kernel {
            Kernel::Hopper { .. } => {
                memory + self.rereading(schedule) + self.crowding(plan.kernel, schedule)
            }
            _ => memory,
        };
        times.start + packing + overlapped(busy, reading) + adding
    }

    fn times(&self, kernel: Kernel, schedule: &Schedule) -> Times {
        match kernel {
            Kernel::Hopper { rows, columns, .. } => {
                self.hopper_times(kernel, [rows, columns], self.maps_c(schedule))
            }
            Kernel::Split {
                columns,
                swapped,
                packed,
            } => self.split_times(kernel, columns, swapped, packed),
            _ => self.ampere_times(kernel),
        }
    }

    fn hopper_times(&self, kernel: Kernel, tile: [usize; 2], maps_c: bool) -> Times {
        let (start, step, end) = match tile {
            [_, 256] => (6.4, 0.62, 0.0),
            [192, _] => (6.3, 0.68, 0.27),
            [128, 192] => (6.0, 0.467, 0.0),
            [128, _] => (5.9, 0.334, 0.0),
            [_, 192] => (6.35, 0.266, 0.0),
            [_, 128] => (6.0, 0.206, 0.0),
            _ => (5.6, 0.108, 0.0),
        };
        // The blocks at C's edges fill the rest of their tiles with zeros, which is slower than loading.
        let (Problem { m, n, .. }, [down, across]) = (self.problem, kernel.cluster());
        let [rows, columns] =
            [(m, tile[0], down), (n, tile[1], across)].map(|(extent, side, blocks)| {
                side.min(extent.next_multiple_of(side * blocks) - extent)
            });
        let zeros = rows as f64 / across as f64 + columns as f64 / down as f64;
        let idle = 0.0134 * f64::from(rows == tile[0] || columns == tile[1]);
        // Four warps hide less of their stores' latency than eight.
        let unmapped = if self.c.grain > 1 { 1.35 } else { 1.95 } + 0.55 * f64::from(tile[0] == 64);
        Times {
            start,
            step: overlapped(step * (1.0 + idle), 0.00232 * zeros),
            loads: self.tile_loads(kernel),
            end: end + if maps_c { 0.553 } else { unmapped },
        }
    }

    /// The time for loading parts of a large operand again, where the jobs that need them drift apart.
    fn rereading(&self, schedule: &Schedule) -> f64 {
        let again = |(bytes, readers): (f64, usize)| match bytes > MAX_CACHED_BYTES {
            true => 0.821 * bytes * (1.0 - 1.0 / readers as f64),
            false => 0.0,
        };
        self.reads(schedule).map(again).iter().sum::<f64>() / MEMORY_RATE
    }

    /// The time lost where all jobs read the same few lines of a narrow B, which share the cache's
    /// 32-byte sectors with each other.
    fn crowding(&self, kernel: Kernel, schedule: &Schedule) -> f64 {
        let [_, b] = self.lines(kernel);
        if schedule.columns > 1 || b.along_k || (b.strides[1] * self.size).is_multiple_of(32) {
            return 0.0;
        }
        let steps = self.tiles(kernel) as f64 * f64::from(schedule.steps);
        0.236 * steps / self.multiprocessors as f64
    }

    fn split_times(&self, kernel: Kernel, columns: usize, swapped: bool, packed: bool) -> Times {
        let (start, step, cut) = match columns {
            32 => (6.37, 0.635, 0.192),
            _ => (7.05, 1.26, 0.0497),
        };
        // The operand that is split in shared memory suffers more from a shift.
        let [left, right] = [0, 1].map(|side| self.unaligned()[side ^ usize::from(swapped)]);
        let slowing = if packed {
            0.0
        } else {
            0.0912 * left + 0.107 * right
        };
        // Where B's rows end inside a chunk, the last tile's copies are slow in every step.
        let n = self.problem.n;
        let cutting = match swapped || packed || n.is_multiple_of(4) {
            true => 0.0,
            false => cut / (n.div_ceil(columns) as f64).sqrt(),
        };
        Times {
            start,
            step: step * (1.0 + slowing) + cutting,
            loads: self.tile_loads(kernel),
            end: match swapped {
                true => 4.17,
                false if self.problem.c.row.is_multiple_of(2) => 3.8,
                false => 9.59,
            },
        }
    }

    fn ampere_times(&self, kernel: Kernel) -> Times {
        let count: f64 = self.unaligned().iter().sum();
        let is_copied = kernel == Kernel::Ampere { side: 64 } && self.is_even();
        // For each line that is copied in short runs.
        let [a, b] = [self.a, self.b].map(|operand| match operand.grain {
            _ if operand.is_aligned() => 0.0,
            4 => 0.00023,
            _ => 0.00088,
        });
        let [rows, columns] = self.filled(kernel);
        let [start, step, loads, end] = match is_copied || count == 0.0 {
            true => [5.27, 0.67, 0.332 + a * rows + b * columns, 1.86],
            false => [5.11, 1.99, 0.376 * count, 2.13],
        };
        Times {
            start,
            step,
            loads,
            end,
        }
    }

    /// For A and for B, 1 if it is not aligned.
    fn unaligned(&self) -> [f64; 2] {
        [self.a, self.b].map(|operand| f64::from(!operand.is_aligned()))
    }

    /// For one step's tiles of A and B.
    fn tile_loads(&self, kernel: Kernel) -> f64 {
        let ([rows, columns], [a, b]) = (self.filled(kernel), self.lines(kernel));
        let [down, across] = kernel.cluster().map(|blocks| blocks as f64);
        rows / across * self.load_time(a) + columns / down * self.load_time(b)
    }

    /// For 128 bytes of a line, which take longer where they lie across two lines of the cache.
    fn load_time(&self, lines: Lines) -> f64 {
        let alignment = ((lines.strides[1] * self.size) | 128).isolate_lowest_one();
        0.000999 * (1.0 + 1.32 * (1.0 - alignment as f64 / 128.0))
    }

    /// The rows and columns of a block's tile that lie inside C, on average.
    fn filled(&self, kernel: Kernel) -> [f64; 2] {
        let (Problem { m, n, .. }, [rows, columns, _]) =
            (self.problem, self.tile(kernel).unwrap_or([1; 3]));
        [
            m as f64 / (m.div_ceil(rows) * kernel.cluster()[0]) as f64,
            n as f64 / (n.div_ceil(columns) * kernel.cluster()[1]) as f64,
        ]
    }
}

/// The time for two things that run at once, but hide each other only in part.
fn overlapped(a: f64, b: f64) -> f64 {
    (a.powi(4) + b.powi(4)).sqrt().sqrt()
}
