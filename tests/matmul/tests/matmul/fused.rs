//! The example of a fused product.

use cpu::{Result, check, data};
use cuda_std::Pair;
use half::bf16;

#[test]
fn bias_and_gelu_follow_the_product() -> Result<()> {
    let (kernels, sides @ [m, n, k]) = (crate::open()?, [140, 264, 72]);
    let device = kernels.device();
    let (x, weights) = (data::normal::<bf16>(1, m * k), data::normal(2, n * k));
    let bias = data::normal(3, n);
    let pairs = device.upload(&Vec::from_iter(
        bias.as_chunks().0.iter().copied().map(Pair),
    ))?;
    let (on_device, mut y) = (
        [device.upload(&x)?, device.upload(&weights)?],
        device.filled(bf16::NAN, m * n)?,
    );
    cpu::bias_gelu(
        &kernels,
        sides,
        &on_device[0],
        &on_device[1],
        &pairs,
        &mut y,
    )?;
    let checked = check::bias_gelu(&x, &weights, &bias, &y.to_vec()?);
    checked.unwrap_or_else(|mismatch| panic!("{mismatch}"));
    Ok(())
}
