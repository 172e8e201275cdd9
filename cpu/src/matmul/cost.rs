//! Estimates of a plan's time.

use super::plan::Task;
use super::{Kernel, Plan, Problem};

impl Task {
    /// Microseconds.
    pub(super) fn cost(&self, plan: Plan) -> f64 {
        let Problem { m, n, k, batch, .. } = self.problem;
        let size = self.size as f64;
        let outputs = self.outputs() as f64;
        let memory = (self.a.len() + self.b.len() + outputs) * size / 2.6e6;
        let terms = outputs * k as f64;
        let (fixed, step, end) = match plan.kernel {
            Kernel::CudaCores => {
                let padded = batch as f64
                    * (m.div_ceil(64) * 64) as f64
                    * (n.div_ceil(64) * 64) as f64
                    * (k + 32) as f64;
                return 6.0 + memory.max(padded / 20e6);
            }
            Kernel::Tiny => return 4.5 + k as f64 * 0.05 + memory.max(terms / 5e6),
            Kernel::TinyDense => return 4.5 + k as f64 * 0.02 + memory.max(terms / 12e6),
            Kernel::Ampere { side } => (4.5, side as f64 / 64.0 * 1.2, 1.5),
            Kernel::Hopper {
                rows,
                columns,
                paired,
            } => {
                let step = (rows + columns) as f64 / 384.0
                    * 0.66
                    * if rows + columns == 128 { 1.4 } else { 1.0 }
                    + if paired { 0.0 } else { 0.01 };
                (
                    5.0,
                    step,
                    columns as f64 / 256.0 * if self.maps_c(plan) { 0.5 } else { 2.5 },
                )
            }
            Kernel::Split {
                columns, swapped, ..
            } => (
                7.0,
                0.4 + columns as f64 / 128.0 * 0.7,
                columns as f64 / 128.0 * if swapped { 1.5 } else { 1.0 },
            ),
        };
        let schedule = self.schedule(plan);
        let workers = self.workers(plan.kernel) as u32;
        let parts = schedule.sliced * schedule.slices;
        let busy = |jobs: u32, steps: u32| {
            f64::from(jobs.div_ceil(workers)) * (f64::from(steps) * step + end)
        };
        let mut cost = fixed
            + memory.max(busy(schedule.whole, schedule.steps) + busy(parts, schedule.slice_steps));
        if plan.slices > 1 {
            let [rows, columns, _] = self.tile(plan.kernel).unwrap();
            cost += 2.0 + f64::from(parts) * (rows.min(m) * columns.min(n)) as f64 * 8.0 / 4e6;
        }
        if self.packed_len(plan.kernel) > 0 {
            cost += 2.0 + self.packed_len(plan.kernel) as f64 * size * 2.0 / 2.6e6;
        }
        cost
    }
}
