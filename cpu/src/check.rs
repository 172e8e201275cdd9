//! Checks of a device's results against the host's, in f64.

use rayon::prelude::*;

use crate::data::Float;

/// How many elements of a large product are recomputed.
const SAMPLES: usize = 4096;

/// An element that is not what it should be.
#[derive(Debug, thiserror::Error)]
#[error("wrong result: element {index} is {found:e}, but should be {expected:e} ± {tolerance:.1e}")]
pub struct Mismatch {
    index: usize,
    found: f64,
    expected: f64,
    tolerance: f64,
}

impl Mismatch {
    fn check(index: usize, found: f64, expected: f64, tolerance: f64) -> Result<(), Self> {
        let is_close = (found - expected).abs() <= tolerance;
        is_close.ok_or(Self {
            index,
            found,
            expected,
            tolerance,
        })
    }
}

/// Checks that each `found[i]` is within `tolerance` of `expected(i)`.
pub fn each<T: Copy + Into<f64> + Sync>(
    found: &[T],
    tolerance: f64,
    expected: impl Fn(usize) -> f64 + Sync,
) -> Result<(), Mismatch> {
    let check = |i: usize| Mismatch::check(i, found[i].into(), expected(i), tolerance);
    (0..found.len()).into_par_iter().try_for_each(check)
}

/// Checks that `found` is exactly one Jacobi step from `input`, which has rows of `columns`.
pub fn stencil(input: &[f32], columns: usize, found: &[f32]) -> Result<(), Mismatch> {
    each(&found[..input.len()], 0.0, |i| {
        let inside = (1..columns - 1).contains(&(i % columns))
            && (columns..input.len() - columns).contains(&i);
        let mean =
            || 0.25 * (input[i - columns] + input[i + columns] + input[i - 1] + input[i + 1]);
        f64::from(if inside { mean() } else { input[i] })
    })
}

/// Checks that `found` has one element for each of `a`, and that it is the f32 sum exactly.
pub fn sum(a: &[f32], b: &[f32], found: &[f32]) -> Result<(), Mismatch> {
    each(&found[..a.len()], 0.0, |i| (a[i] + b[i]).into())
}

/// Checks `y = gelu(x·weightsᵀ + bias)`, at the elements that [`Product::check`] would recompute.
pub fn bias_gelu<T: Float>(x: &[T], weights: &[T], bias: &[T], y: &[T]) -> Result<(), Mismatch> {
    let n = bias.len();
    let product = Product {
        b_transposed: true,
        ..Product::new(y.len() / n, n, weights.len() / n)
    };
    product.sample().into_par_iter().try_for_each(|index| {
        let (sum, magnitude) = product.element(x, weights, index);
        let z = sum + bias[index % n].into();
        let inner = (2.0 / std::f64::consts::PI).sqrt() * (z + 0.044715 * z.powi(3));
        let exact = 0.5 * z * (1.0 + inner.tanh());
        let tolerance = T::EPSILON.into() * exact.abs() + 1e-6 * magnitude;
        Mismatch::check(index, y[index].into(), exact, tolerance)
    })
}

/// The shape of `batch` products C = A·B of dense row-major matrices, with C of `m` × `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    /// How many products there are, one after another in each buffer.
    pub batch: usize,
    /// The rows of A and C.
    pub m: usize,
    /// The columns of B and C.
    pub n: usize,
    /// The columns of A and the rows of B.
    pub k: usize,
    /// A is stored as its transpose, `k` × `m`.
    pub a_transposed: bool,
    /// B is stored as its transpose, `n` × `k`.
    pub b_transposed: bool,
}

impl Product {
    /// One product, with neither operand transposed.
    pub fn new(m: usize, n: usize, k: usize) -> Self {
        Self {
            batch: 1,
            m,
            n,
            k,
            a_transposed: false,
            b_transposed: false,
        }
    }

    /// The lengths of the buffers of A, B and C.
    pub fn lengths(&self) -> [usize; 3] {
        [self.m * self.k, self.k * self.n, self.m * self.n].map(|len| len * self.batch)
    }

    /// The floating-point operations of the plain algorithm.
    pub fn operations(&self) -> f64 {
        2.0 * self.lengths()[2] as f64 * self.k as f64
    }

    /// Checks a product of finite inputs that was summed in f32 or better, and returns its
    /// [`error`](Self::error).
    ///
    /// A small `c` is recomputed whole. Of a large one, every element must be finite, and a seeded
    /// sample is recomputed that includes the corners and favours the last row and column.
    pub fn check<T: Float>(&self, a: &[T], b: &[T], c: &[T]) -> Result<f64, Mismatch> {
        let rounding = T::EPSILON.into();
        let summing = 2.0 * (1.0 + (self.k as f64).sqrt()) * rounding.min(f32::EPSILON.into());
        self.compare(a, b, c, |exact, magnitude| {
            summing * magnitude + rounding * exact.abs()
        })
    }

    /// The relative error ‖c − exact‖ / ‖exact‖, over the elements that [`check`](Self::check)
    /// recomputes. Every element must be finite.
    pub fn error<T: Float>(&self, a: &[T], b: &[T], c: &[T]) -> Result<f64, Mismatch> {
        self.compare(a, b, c, |_, _| f64::MAX)
    }

    /// `tolerance` takes an exact element, and the sum of its terms' magnitudes.
    fn compare<T: Float>(
        &self,
        a: &[T],
        b: &[T],
        c: &[T],
        tolerance: impl Fn(f64, f64) -> f64 + Sync,
    ) -> Result<f64, Mismatch> {
        assert_eq!(
            [a.len(), b.len(), c.len()],
            self.lengths(),
            "lengths of A, B and C"
        );
        let mut indices = self.sample();
        indices.extend(
            c.par_iter()
                .position_first(|&value| !value.into().is_finite()),
        );

        let squares = indices.into_par_iter().map(|index| {
            let (exact, magnitude) = self.element(a, b, index);
            let found = c[index].into();
            Mismatch::check(index, found, exact, tolerance(exact, magnitude))?;
            Ok(((found - exact).powi(2), exact.powi(2)))
        });
        let (error, norm) = squares.try_reduce(|| (0.0, 0.0), |x, y| Ok((x.0 + y.0, x.1 + y.1)))?;
        Ok((error / norm.max(f64::MIN_POSITIVE)).sqrt())
    }

    fn sample(&self) -> Vec<usize> {
        let (m, n, len) = (self.m, self.n, self.lengths()[2]);
        if len.saturating_mul(self.k) <= 1 << 24 || len <= SAMPLES {
            return (0..len).collect();
        }
        let mut random = fastrand::Rng::with_seed(len as u64);
        let mut pick = |side: usize| {
            if random.u8(..8) == 0 {
                side - 1
            } else {
                random.usize(..side)
            }
        };
        let drawn = (0..SAMPLES).map(|_| (pick(self.batch) * m + pick(m)) * n + pick(n));
        drawn.chain([0, n - 1, len - n, len - 1]).collect()
    }

    /// One element of C, and the sum of its terms' magnitudes.
    fn element<T: Float>(&self, a: &[T], b: &[T], index: usize) -> (f64, f64) {
        let Self { m, n, k, .. } = *self;
        let (batch, row, column) = (index / (m * n), index / n % m, index % n);
        let (a, b) = (&a[batch * m * k..], &b[batch * k * n..]);
        (0..k).fold((0.0, 0.0), |(sum, magnitude), p| {
            let a: f64 = a[if self.a_transposed {
                p * m + row
            } else {
                row * k + p
            }]
            .into();
            let b: f64 = b[if self.b_transposed {
                column * k + p
            } else {
                p * n + column
            }]
            .into();
            (sum + a * b, magnitude + (a * b).abs())
        })
    }
}
