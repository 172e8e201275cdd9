//! The sizes, layouts and factors of a batch of products.

use cuda_std::Plain;

/// How far apart a batch of matrices' elements lie, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Plain)]
#[repr(C)]
pub struct Strides {
    /// From one row to the next.
    pub row: usize,
    /// From one column to the next.
    pub column: usize,
    /// From one matrix to the next.
    pub batch: usize,
}

impl Strides {
    /// Dense matrices, each stored row after row.
    pub fn dense(rows: usize, columns: usize) -> Self {
        Self {
            row: columns,
            column: 1,
            batch: rows * columns,
        }
    }

    /// The same memory, seen as the transposed matrices.
    pub fn transposed(self) -> Self {
        Self {
            row: self.column,
            column: self.row,
            ..self
        }
    }

    /// Where an element lies.
    #[inline(always)]
    pub fn offset(self, matrix: usize, row: usize, column: usize) -> usize {
        matrix * self.batch + row * self.row + column * self.column
    }
}

/// `batch` products C = alpha·A·B + beta·C.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Problem {
    /// The rows of A and C.
    pub m: usize,
    /// The columns of B and C.
    pub n: usize,
    /// The columns of A and the rows of B.
    pub k: usize,
    /// The number of products.
    pub batch: usize,
    /// A's layout.
    pub a: Strides,
    /// B's layout.
    pub b: Strides,
    /// C's layout.
    pub c: Strides,
    /// The factor of A·B, which is rounded to the type of the sums.
    pub alpha: f64,
    /// The factor of C, rounded likewise. If it is 0, C is not read.
    pub beta: f64,
}

impl Problem {
    /// One product C = A·B of dense matrices, each stored row after row.
    pub fn dense(m: usize, n: usize, k: usize) -> Self {
        Self {
            m,
            n,
            k,
            batch: 1,
            a: Strides::dense(m, k),
            b: Strides::dense(k, n),
            c: Strides::dense(m, n),
            alpha: 1.0,
            beta: 0.0,
        }
    }

    /// The same work as Cᵀ = alpha·Bᵀ·Aᵀ + beta·Cᵀ, in which A and B change places.
    pub fn transposed(self) -> Self {
        Self {
            m: self.n,
            n: self.m,
            a: self.b.transposed(),
            b: self.a.transposed(),
            c: self.c.transposed(),
            ..self
        }
    }
}
