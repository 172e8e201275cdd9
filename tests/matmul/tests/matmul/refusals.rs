//! Sizes that do not fit are refused, and C is left alone.

use cpu::Result;
use cpu::matmul::{Kernel, Matmul, Matrix, Plan, Strides};

#[test]
fn each_inconsistency_is_named() -> Result<()> {
    let kernels = crate::open()?;
    let (input, mut c) = (
        kernels.device().filled(1f32, 12)?,
        kernels.device().filled(7f32, 9)?,
    );
    let (a, b) = (Matrix::new(&input, [3, 4]), Matrix::new(&input, [4, 3]));
    let strides = |row, column| Strides {
        row,
        column,
        batch: 0,
    };
    let far = |row| Matrix::strided(&input, [1, 3, 4], strides(row, 1));
    for (a, b, c_extents, c_strides, expected) in [
        (
            a,
            a,
            [1, 3, 3],
            strides(3, 1),
            "cannot multiply 3 × 4 by 3 × 4 into 3 × 3",
        ),
        (a, b, [1, 3, 2], strides(3, 1), "into 3 × 2"),
        (
            Matrix::batch(&input, [2, 3, 2]),
            Matrix::batch(&input, [2, 2, 3]),
            [1, 3, 3],
            strides(3, 1),
            "2 of 3 × 2",
        ),
        (
            Matrix::new(&input, [3, 3]),
            Matrix::new(&input, [3, 3]),
            [1, 3, 3],
            strides(3, 1),
            "`a` has 12 elements, but must have 9",
        ),
        (far(5), b, [1, 3, 3], strides(3, 1), "needs 14"),
        (
            far(usize::MAX),
            b,
            [1, 3, 3],
            strides(3, 1),
            "`a` has 12 elements",
        ),
        (a, b, [1, 3, 3], strides(4, 1), "`c` has 9 elements"),
        (a, b, [1, 3, 3], strides(2, 1), "must step over"),
        (a, b, [2, 3, 3], strides(3, 1), "must step over"),
    ] {
        let result = cpu::matmul(
            &kernels,
            a,
            b,
            Matrix::strided(&mut c, c_extents, c_strides),
        );
        let message = result.expect_err(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }

    let foreign = Plan {
        kernel: Kernel::TinyDense,
        slices: 1,
    };
    let result = Matmul::new(&kernels, a, b, Matrix::new(&mut c, [3, 3]))?.run_by(foreign);
    assert!(
        result
            .expect_err("3 is no multiple of 4")
            .to_string()
            .contains("not among the plans")
    );
    assert_eq!(c.to_vec()?, [7.0; 9]);
    Ok(())
}
