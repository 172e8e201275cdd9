//! The example of a fused product.

use cpu::{Result, check, data};
use cuda_std::Pair;
use half::bf16;

#[test]
fn bias_and_gelu_follow_the_product_on_sm_90_alone() -> Result<()> {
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
    let queued = cpu::bias_gelu(
        &kernels,
        sides,
        &on_device[0],
        &on_device[1],
        &pairs,
        &mut y,
    );
    if device.properties().architecture.major != 9 {
        assert!(queued.is_err(), "only sm_90 has the kernel");
        return Ok(());
    }
    queued?;
    let checked = check::bias_gelu(&x, &weights, &bias, &y.to_vec()?);
    checked.unwrap_or_else(|mismatch| panic!("{mismatch}"));
    Ok(())
}

#[test]
fn each_operand_must_have_the_stated_size() -> Result<()> {
    let kernels = crate::open()?;
    let device = kernels.device();
    let (input, bias) = (device.zeroed::<bf16>(128)?, device.zeroed(4)?);
    let mut y = device.zeroed(128)?;
    let mut run = |sides, [x, weights, y_len]: [usize; 3]| {
        let (x, weights) = (input.slice(..x), input.slice(..weights));
        cpu::bias_gelu(&kernels, sides, x, weights, &bias, y.slice_mut(..y_len))
    };
    for (lens, expected) in [
        ([32, 64, 16], "`x` has 32 elements, but must have 16"),
        (
            [16, 128, 16],
            "`weights` has 128 elements, but must have 64",
        ),
        ([16, 64, 32], "`y` has 32 elements, but must have 16"),
    ] {
        let error = run([2, 8, 8], lens).expect_err(expected);
        assert_eq!(error.to_string(), expected);
    }
    run([0, 8, 8], [0, 64, 0])
}
