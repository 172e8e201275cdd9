//! Matrices of more than 2^31 elements.

use cpu::Result;
use cpu::data::Float;
use cpu::matmul::{Element, Matmul, Matrix};
use half::bf16;

/// A is all ones but for its last row, and both it and C are huge.
fn check<T: Element + Float>(side: usize) -> Result<()> {
    let (kernels, m) = (crate::open()?, (1 << 31) / side + 1000);
    let device = kernels.device();
    let mut a = device.filled(T::from_f32(1.0), m * side)?;
    a.slice_mut((m - 1) * side..).fill(T::from_f32(2.0))?;
    let (b, mut c) = (
        device.filled(T::from_f32(1.0), side * side)?,
        device.filled(T::NAN, m * side)?,
    );
    let (a, b) = (Matrix::new(&a, [m, side]), Matrix::new(&b, [side, side]));
    for plan in Matmul::new(&kernels, a, b, Matrix::new(&mut c, [m, side]))?.plans() {
        let tail = (m - 2) * side;
        c.slice_mut(tail..).fill(T::NAN)?;
        Matmul::new(&kernels, a, b, Matrix::new(&mut c, [m, side]))?.run_by(plan)?;
        let found = Vec::from_iter(c.slice(tail..).to_vec()?.into_iter().map(Into::<f64>::into));
        let expected = [side, 2 * side].map(|sum| vec![sum as f64; side]).concat();
        assert_eq!(found, expected, "{plan:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn offsets_do_not_wrap() -> Result<()> {
    check::<bf16>(64)?;
    check::<bf16>(63)?;
    check::<f32>(63)
}
