//! Operands whose elements share their places, with each other or with another operand's.

use cpu::Result;
use cpu::data::Float;
use cpu::matmul::{Element, Matmul, Matrix, Strides};
use half::bf16;

/// A and B are the same memory, which starts right after C's.
fn check<T: Element + Float>(
    [batch, m, n, k]: [usize; 4],
    strides: [[usize; 3]; 2],
    prepare: fn(Matmul<T>) -> Matmul<T>,
) -> Result<()> {
    let [left, right] = strides.map(|[batch, row, column]| Strides { row, column, batch });
    let (kernels, outputs) = (crate::open()?, batch * m * n);
    let last = (left.offset(batch - 1, m - 1, k - 1)).max(right.offset(batch - 1, k - 1, n - 1));
    let mut random = fastrand::Rng::with_seed(1);
    let values = Vec::from_iter((0..=last).map(|_| f32::from(random.i8(-1..=1))));
    let expected = Vec::from_iter((0..outputs).map(|at| {
        let (matrix, row, column) = (at / n / m, at / n % m, at % n);
        let term =
            |p| values[left.offset(matrix, row, p)] * values[right.offset(matrix, p, column)];
        f64::from((0..k).map(term).sum::<f32>())
    }));

    let mut contents = vec![T::NAN; outputs];
    contents.extend(values.into_iter().map(T::from_f32));
    let mut memory = kernels.device().upload(&contents)?;
    let (mut c, inputs) = memory.as_mut_slice().split_at(outputs);
    let a = Matrix::strided(inputs.as_slice(), [batch, m, k], left);
    let b = Matrix::strided(inputs.as_slice(), [batch, k, n], right);
    let output = Matrix::batch(c.slice_mut(..), [batch, m, n]);
    let plans = prepare(Matmul::new(&kernels, a, b, output)?).plans();
    for plan in crate::worth_running(&kernels, plans) {
        c.slice_mut(..).fill(T::NAN)?;
        let output = Matrix::batch(c.slice_mut(..), [batch, m, n]);
        prepare(Matmul::new(&kernels, a, b, output)?).run_by(plan)?;
        let found = Vec::from_iter(c.as_slice().to_vec()?.into_iter().map(Into::<f64>::into));
        assert_eq!(found, expected, "{plan:?} with {strides:?}");
    }
    Ok(())
}

#[test]
fn zero_strides_and_overlapping_lines() -> Result<()> {
    for strides in [
        [[0, 0, 1], [0, 0, 1]],
        [[8, 1, 0], [8, 1, 0]],
        [[1, 0, 0], [1, 1, 1]],
        [[8, 8, 1], [0, 1, 8]],
    ] {
        check::<bf16>([2, 3, 8, 66], strides, |product| product)?;
        check::<f32>([2, 3, 8, 66], strides, |product| product.tf32())?;
    }
    Ok(())
}
