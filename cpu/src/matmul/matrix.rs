//! Memory seen as matrices, and the check that three of them make a product.

use super::{Plan, Problem, Strides};

/// Why matrices cannot be multiplied as asked. Nothing was launched.
///
/// Extents are the number of matrices, of rows and of columns.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(
    missing_docs,
    reason = "each field is explained by its variant's message"
)]
pub enum ShapeError {
    /// The sides or the batches disagree.
    #[error("cannot multiply {} by {} into {}", Sides(*a), Sides(*b), Sides(*c))]
    Extents {
        a: [usize; 3],
        b: [usize; 3],
        c: [usize; 3],
    },
    /// The strides lead out of the memory.
    #[error("`{operand}` has {len} elements, but {} with {strides:?} needs {needed}", Sides(*extents))]
    Reach {
        operand: &'static str,
        len: usize,
        extents: [usize; 3],
        strides: Strides,
        needed: u128,
    },
    /// Elements of C may share a place.
    #[error(
        "`c` is {} with {strides:?}, but each of its strides must step over all the smaller ones",
        Sides(*extents)
    )]
    Overlap {
        extents: [usize; 3],
        strides: Strides,
    },
    /// The plan belongs to other matrices, or to another device.
    #[error("{0:?} is not among the plans for these matrices on this device")]
    Plan(Plan),
}

struct Sides([usize; 3]);

impl std::fmt::Display for Sides {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            [1, rows, columns] => write!(f, "{rows} × {columns}"),
            [batch, rows, columns] => write!(f, "{batch} of {rows} × {columns}"),
        }
    }
}

/// One matrix or a batch of them, in a borrowed buffer or slice `M`.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<M> {
    memory: M,
    layout: Layout,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    extents: [usize; 3],
    strides: Strides,
    /// Whether the matrices must fill the memory.
    dense: bool,
}

impl<M> Matrix<M> {
    /// A matrix that fills the memory, row after row.
    pub fn new(memory: M, [rows, columns]: [usize; 2]) -> Self {
        Self::batch(memory, [1, rows, columns])
    }

    /// Matrices that fill the memory, one after another and each row after row.
    pub fn batch(memory: M, [count, rows, columns]: [usize; 3]) -> Self {
        let strides = Strides {
            row: columns,
            column: 1,
            batch: rows.saturating_mul(columns),
        };
        let layout = Layout {
            extents: [count, rows, columns],
            strides,
            dense: true,
        };
        Self { memory, layout }
    }

    /// Matrices that start at the memory's first element and lie anywhere in it. A leading dimension
    /// is the larger of the `row` and `column` strides.
    pub fn strided(memory: M, [count, rows, columns]: [usize; 3], strides: Strides) -> Self {
        let layout = Layout {
            extents: [count, rows, columns],
            strides,
            dense: false,
        };
        Self { memory, layout }
    }

    /// The same memory, with rows and columns exchanged.
    pub fn transposed(mut self) -> Self {
        self.layout.extents.swap(1, 2);
        self.layout.strides = self.layout.strides.transposed();
        self
    }

    pub(super) fn into_parts(self) -> (M, Layout) {
        (self.memory, self.layout)
    }
}

impl Layout {
    /// The stride and extent of each axis along which there is more than one element.
    fn axes(self) -> impl Iterator<Item = (u128, u128)> {
        let Strides { row, column, batch } = self.strides;
        let axes = [batch, row, column].into_iter().zip(self.extents);
        (axes.filter(|&(_, extent)| extent > 1))
            .map(|(stride, extent)| (stride as u128, extent as u128))
    }

    fn check_fit(self, operand: &'static str, len: usize) -> crate::Result<()> {
        let Self {
            extents,
            strides,
            dense,
        } = self;
        if dense {
            return crate::expect_len(operand, len, &extents);
        }
        let steps = self.axes().map(|(stride, extent)| stride * (extent - 1));
        let needed = steps.fold(1, u128::saturating_add);
        if needed > len as u128 && !extents.contains(&0) {
            return Err(ShapeError::Reach {
                operand,
                len,
                extents,
                strides,
                needed,
            }
            .into());
        }
        Ok(())
    }

    fn check_disjoint(self) -> Result<(), ShapeError> {
        let Self {
            extents,
            strides,
            dense,
        } = self;
        if dense || extents.contains(&0) {
            return Ok(());
        }
        let mut axes = Vec::from_iter(self.axes());
        axes.sort_unstable();
        let last = axes.iter().try_fold(0, |last, &(stride, extent)| {
            (stride > last).then(|| last + stride * (extent - 1))
        });
        last.map(drop)
            .ok_or(ShapeError::Overlap { extents, strides })
    }

    /// Strides that reach the same elements. Those that are never taken are made harmless, and so
    /// that a matrix of one row or column has one line.
    fn settled(self) -> Strides {
        let ([count, rows, columns], Strides { row, column, batch }) = (self.extents, self.strides);
        if self.extents.contains(&0) {
            return Strides::dense(0, 1);
        }
        let spare = |other: usize, lines: usize| {
            if other == 1 {
                lines.next_multiple_of(8)
            } else {
                1
            }
        };
        let (row, column) = match (rows, columns) {
            (1, 1) => (8, 1),
            (1, _) => (spare(column, columns), column),
            (_, 1) => (row, spare(row, rows)),
            _ => (row, column),
        };
        Strides {
            row,
            column,
            batch: if count > 1 { batch } else { 0 },
        }
    }
}

/// The products of A and B into C, given each one's layout and the length of its memory.
pub(super) fn problem([a, b, c]: [Layout; 3], lens: [usize; 3]) -> crate::Result<Problem> {
    let ([batch, m, n], k) = (c.extents, a.extents[2]);
    let fits = |operand: Layout, sides: [usize; 2]| {
        operand.extents[1..] == sides && [1, batch].contains(&operand.extents[0])
    };
    if !fits(a, [m, k]) || !fits(b, [k, n]) {
        let [a, b, c] = [a, b, c].map(|layout| layout.extents);
        return Err(ShapeError::Extents { a, b, c }.into());
    }
    a.check_fit("a", lens[0])?;
    b.check_fit("b", lens[1])?;
    c.check_fit("c", lens[2])?;
    c.check_disjoint()?;
    let [a, b, c] = [a, b, c].map(Layout::settled);
    Ok(Problem {
        m,
        n,
        k,
        batch,
        a,
        b,
        c,
        alpha: 1.0,
        beta: 0.0,
    })
}
