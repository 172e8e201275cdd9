//! Products of small integers, whose exact value every plan must give, and touch nothing else.

use cpu::Result;
use cpu::data::Float;
use cpu::matmul::{Element, Matmul, Matrix, Plan, Strides};
use warpsmith::Kernels;

/// How a batch of matrices lies in its buffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Storage {
    pub transposed: bool,
    /// Lines are padded to a multiple of this, if it is not 0.
    pub line_multiple: usize,
    /// Elements before the first.
    pub offset: usize,
    /// Elements between neighbours in a line.
    pub gap: usize,
    /// The batch shares one matrix.
    pub shared: bool,
}

impl Storage {
    pub fn aligned(transposed: bool) -> Self {
        Self {
            transposed,
            line_multiple: 8,
            ..Self::default()
        }
    }

    pub fn crooked(transposed: bool) -> Self {
        Self {
            transposed,
            offset: 3,
            ..Self::default()
        }
    }

    fn place(self, [batch, rows, columns]: [usize; 3]) -> Placed {
        let (lines, length) = if self.transposed {
            (columns, rows)
        } else {
            (rows, columns)
        };
        let pitch = (length * (1 + self.gap)).next_multiple_of(self.line_multiple.max(1));
        let strides = Strides {
            row: pitch,
            column: 1 + self.gap,
            batch: lines * pitch,
        };
        Placed {
            extents: [if self.shared { 1 } else { batch }, rows, columns],
            strides: if self.transposed {
                strides.transposed()
            } else {
                strides
            },
            offset: self.offset,
        }
    }
}

struct Placed {
    extents: [usize; 3],
    strides: Strides,
    offset: usize,
}

impl Placed {
    fn index(&self, matrix: usize, row: usize, column: usize) -> usize {
        self.offset + self.strides.offset(matrix % self.extents[0], row, column)
    }

    fn positions(&self) -> impl Iterator<Item = [usize; 3]> + use<> {
        let [batch, rows, columns] = self.extents;
        (0..batch * rows * columns)
            .map(move |at| [at / columns / rows, at / columns % rows, at % columns])
    }

    /// A buffer's contents, with `padding` wherever no element is.
    fn fill(&self, padding: f32, mut element: impl FnMut([usize; 3]) -> f32) -> Vec<f32> {
        let mut values = vec![padding; self.offset + self.extents[0] * self.strides.batch];
        for at @ [matrix, row, column] in self.positions() {
            values[self.index(matrix, row, column)] = element(at);
        }
        values
    }

    fn matrix<M>(&self, memory: M) -> Matrix<M> {
        Matrix::strided(memory, self.extents, self.strides)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The batch, m, n and k.
    pub shape: [usize; 4],
    pub storage: [Storage; 3],
    pub alpha: f32,
    pub beta: f32,
}

impl Case {
    pub fn new(shape: [usize; 4], storage: [Storage; 3]) -> Self {
        Self {
            shape,
            storage,
            alpha: 1.0,
            beta: 0.0,
        }
    }

    pub fn scaled(self, alpha: f32, beta: f32) -> Self {
        Self {
            alpha,
            beta,
            ..self
        }
    }

    /// Checks the plans that `prepare` leads to and `wanted` keeps, and returns them.
    pub fn check<T: Element + Float>(
        self,
        kernels: &Kernels,
        prepare: fn(Matmul<T>) -> Matmul<T>,
        wanted: impl Fn(&Plan) -> bool,
    ) -> Result<Vec<Plan>> {
        let [batch, m, n, k] = self.shape;
        let extents = [[batch, m, k], [batch, k, n], [batch, m, n]];
        let [left, right, output] = [0, 1, 2].map(|at| self.storage[at].place(extents[at]));
        let mut random = fastrand::Rng::with_seed((m * n + k) as u64);
        // What must not be read is NaN.
        let mut draw = |read: bool| {
            if read {
                random.i8(-3..=3).into()
            } else {
                f32::NAN
            }
        };
        let a = left.fill(f32::NAN, |_| draw(self.alpha != 0.0));
        let b = right.fill(f32::NAN, |_| draw(self.alpha != 0.0));
        let old = output.fill(0.5, |_| draw(self.beta != 0.0));
        let expected = output.fill(0.5, |[matrix, row, column]| {
            let (from_a, from_b) = (left.index(matrix, row, 0), right.index(matrix, 0, column));
            let term = |p| a[from_a + p * left.strides.column] * b[from_b + p * right.strides.row];
            let scaled = |factor: f32, value: f32| if factor == 0.0 { 0.0 } else { factor * value };
            let old = old[output.index(matrix, row, column)];
            scaled(self.alpha, (0..k).map(term).sum()) + scaled(self.beta, old)
        });

        let narrow = |values: &[f32]| Vec::from_iter(values.iter().map(|&it| T::from_f32(it)));
        let (device, old, expected) = (kernels.device(), narrow(&old), narrow(&expected));
        let (a, b) = (device.upload(&narrow(&a))?, device.upload(&narrow(&b))?);
        let (a, b) = (
            left.matrix(a.slice(left.offset..)),
            right.matrix(b.slice(right.offset..)),
        );
        let mut c = device.upload(&old)?;
        let plans = prepare(
            Matmul::new(kernels, a, b, output.matrix(c.slice_mut(output.offset..)))?
                .alpha(self.alpha.into())
                .beta(self.beta.into()),
        )
        .plans();
        let plans = crate::worth_running(kernels, Vec::from_iter(plans.into_iter().filter(wanted)));
        for &plan in &plans {
            c.write(&old)?;
            let product = Matmul::new(kernels, a, b, output.matrix(c.slice_mut(output.offset..)))?;
            prepare(product.alpha(self.alpha.into()).beta(self.beta.into())).run_by(plan)?;
            for (index, (found, &expected)) in c.to_vec()?.into_iter().zip(&expected).enumerate() {
                let (found, expected): (f64, f64) = (found.into(), expected.into());
                assert_eq!(found, expected, "at {index}, by {plan:?}, of {self:?}");
            }
        }
        Ok(plans)
    }

    /// Checks every plan.
    pub fn check_all<T: Element + Float>(self, kernels: &Kernels) -> Result<Vec<Plan>> {
        self.check::<T>(kernels, |product| product, |_| true)
    }
}
