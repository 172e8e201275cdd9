//! Products that are captured in a graph.

use cpu::Result;
use cpu::data::Float;
use cpu::matmul::{Element, Matmul, Matrix};
use half::bf16;

/// An odd k makes some plans pack A, and an n of 16 lets them write C through a tensor map.
fn replay_each_plan<T: Element + Float>(prepare: fn(Matmul<T>) -> Matmul<T>) -> Result<()> {
    let (kernels, [m, n, k]) = (crate::open()?, [5, 16, 67]);
    let device = kernels.device();
    let filled = |len| device.filled(T::from_f32(1.0), len);
    let (mut a, b, mut c) = (filled(m * k)?, filled(k * n)?, filled(m * n)?);
    let (left, right) = (Matrix::new(&a, [m, k]), Matrix::new(&b, [k, n]));
    let product = Matmul::new(&kernels, left, right, Matrix::new(&mut c, [m, n]))?;
    for plan in crate::worth_running(&kernels, prepare(product).plans()) {
        let mut graph = device.capture(|| {
            let (left, output) = (Matrix::new(&a, [m, k]), Matrix::new(&mut c, [m, n]));
            prepare(Matmul::new(&kernels, left, right, output)?).run_by(plan)
        })?;
        assert!(graph.replay((&a, &b)).is_err(), "{plan:?} must borrow C");
        for value in [2.0, 3.0] {
            a.fill(T::from_f32(value))?;
            graph.replay((&a, &b, &mut c))?;
            let found = Vec::from_iter(c.to_vec()?.into_iter().map(Into::<f64>::into));
            assert_eq!(found, vec![f64::from(value) * k as f64; m * n], "{plan:?}");
        }
    }
    Ok(())
}

#[test]
fn every_plan_can_be_captured() -> Result<()> {
    replay_each_plan::<bf16>(|product| product)?;
    replay_each_plan::<f32>(|product| product.tf32())
}
