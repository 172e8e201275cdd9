//! The general matrix product, C = alpha·A·B + beta·C, for `f32`, `bf16`, `f16` and `f64`.
//!
//! ```no_run
//! # fn main() -> cpu::Result<()> {
//! use cpu::matmul::{Matmul, Matrix};
//!
//! let device = warpsmith::Device::open()?;
//! let (kernels, [m, n, k]) = (cpu::load(&device)?, [300, 200, 100]);
//! let (a, b) = (device.filled(1.0f32, m * k)?, device.filled(2.0, n * k)?);
//! let mut c = device.zeroed(m * n)?;
//!
//! // B is stored as its transpose.
//! let (a, b) = (Matrix::new(&a, [m, k]), Matrix::new(&b, [n, k]).transposed());
//! cpu::matmul(&kernels, a, b, Matrix::new(&mut c, [m, n]))?;
//! Matmul::new(&kernels, a, b, Matrix::new(&mut c, [m, n]))?.alpha(0.5).beta(1.0).run()?;
//! # Ok(())
//! # }
//! ```

mod cost;
pub mod cuda_cores;
mod element;
mod launch;
mod matrix;
mod operand;
mod plan;

use std::cell::RefCell;
use std::collections::HashMap;

pub use gpu::matmul::{Problem, Strides};
use warpsmith::{Kernels, Slice, SliceMut};

pub use self::element::Element;
pub use self::matrix::{Matrix, ShapeError};
pub use self::plan::{Kernel, Plan};
use self::plan::{Key, Task};
use crate::Result;

/// Queues C = A·B. [`Matmul`] has the factors and the other choices.
pub fn matmul<'a, T: Element>(
    kernels: &'a Kernels,
    a: Matrix<impl Into<Slice<'a, T>>>,
    b: Matrix<impl Into<Slice<'a, T>>>,
    c: Matrix<impl Into<SliceMut<'a, T>>>,
) -> Result<()> {
    Matmul::new(kernels, a, b, c)?.run()
}

/// A batch of products whose sizes agree, ready to queue.
///
/// Sums are formed in `f32`, or in `f64` for `f64`. The same call on the same device gives the same
/// bits.
#[must_use = "nothing is multiplied until `run`"]
pub struct Matmul<'a, T> {
    kernels: &'a Kernels,
    problem: Problem,
    a: Slice<'a, T>,
    b: Slice<'a, T>,
    c: SliceMut<'a, T>,
    tf32: bool,
}

impl<'a, T: Element> Matmul<'a, T> {
    /// C = A·B. If C is a batch, A and B are batches of the same length, or single matrices.
    pub fn new(
        kernels: &'a Kernels,
        a: Matrix<impl Into<Slice<'a, T>>>,
        b: Matrix<impl Into<Slice<'a, T>>>,
        c: Matrix<impl Into<SliceMut<'a, T>>>,
    ) -> Result<Self> {
        let ((a, left), (b, right), (c, output)) = (a.into_parts(), b.into_parts(), c.into_parts());
        let (a, b, c): (Slice<T>, Slice<T>, SliceMut<T>) = (a.into(), b.into(), c.into());
        let problem = matrix::problem([left, right, output], [a.len(), b.len(), c.len()])?;
        // The kernels are at their best when they write C along its rows.
        let (problem, a, b) = match problem.c.row < problem.c.column {
            true => (problem.transposed(), b, a),
            false => (problem, a, b),
        };
        Ok(Self {
            kernels,
            problem,
            a,
            b,
            c,
            tf32: false,
        })
    }

    /// Scales A·B. With 0, A and B are not read.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.problem.alpha = alpha;
        self
    }

    /// Adds this multiple of the old C. With 0, as at first, C is not read.
    pub fn beta(mut self, beta: f64) -> Self {
        self.problem.beta = beta;
        self
    }

    /// Queues the products, by the plan that should be fastest.
    pub fn run(self) -> Result<()> {
        /// Weighing the plans takes longer than a small product, so each thread remembers so many.
        const REMEMBERED: usize = 1024;
        thread_local!(static CHOSEN: RefCell<HashMap<Key, Plan>> = RefCell::default());

        let task = self.task();
        let plan = CHOSEN.with_borrow_mut(|chosen| {
            if chosen.len() == REMEMBERED {
                chosen.clear();
            }
            *chosen.entry(task.key()).or_insert_with(|| self.plans()[0])
        });
        self.launch(&task, plan)
    }

    /// Every way in which this device can form the products, the one that [`run`](Self::run) takes
    /// first.
    pub fn plans(&self) -> Vec<Plan> {
        let task = self.task();
        let cycles = cuda_cores::cycles(self.kernels, task.problem, self.a, self.b);
        let mut plans = Vec::from_iter(task.plans().map(|plan| (plan, task.cost(plan, cycles))));
        plans.sort_by(|a, b| a.1.total_cmp(&b.1));
        plans.into_iter().map(|(plan, _)| plan).collect()
    }

    /// Queues the products by one of their [`plans`](Self::plans), to test or to time it.
    pub fn run_by(self, plan: Plan) -> Result<()> {
        let task = self.task();
        match task.plans().any(|offered| offered == plan) {
            true => self.launch(&task, plan),
            false => Err(ShapeError::Plan(plan).into()),
        }
    }

    fn task(&self) -> Task {
        let slices = [self.a, self.b, self.c.as_slice()];
        Task::new(self.kernels, self.problem, slices, self.tf32)
    }

    fn launch(self, task: &Task, plan: Plan) -> Result<()> {
        let Self {
            kernels, a, b, c, ..
        } = self;
        // SAFETY: `new` checked the problem against the slices, and the plan is one of the task's.
        unsafe {
            T::launch(launch::Order {
                kernels,
                task,
                plan,
                schedule: task.schedule(plan),
                a,
                b,
                c,
            })
        }
    }
}

impl Matmul<'_, f32> {
    /// Allows A and B to be rounded to tf32, which keeps 11 significant bits, where that is faster.
    pub fn tf32(mut self) -> Self {
        self.tf32 = true;
        self
    }
}
