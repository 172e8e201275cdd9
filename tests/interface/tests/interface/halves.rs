use std::fmt::Debug;
use std::ops::Div;

use cuda_std::{HalfFloat, Pair, bf16, bytemuck, f16};
use fastrand::Rng;
use interface_kernels::halves::*;
use warpsmith::{Launch, Result};

use crate::{assert_code, on_each_build};

/// The bits, with all NaNs alike.
fn bits(value: impl Into<f64>) -> Option<u64> {
    Some(value.into())
        .filter(|it| !it.is_nan())
        .map(f64::to_bits)
}

/// Every triple of edge values, then random ones, some near each other. Each has an `f32`, of which
/// many are halfway between two values of `T` or next to that.
fn samples<T: HalfFloat>() -> Vec<([T; 3], f32)> {
    const EDGES: [u16; 12] = [
        0, 0x8000, 1, 0x807f, 0x0400, 0x3c00, 0xbf80, 0x7bff, 0x7c00, 0x7f7f, 0xff80, 0x7fc1,
    ];
    let mut rng = Rng::with_seed(5);
    let edges = (0..12 * 12 * 12).map(|i| [i % 12, i / 12 % 12, i / 144].map(|at| EDGES[at]));
    let mut triples = Vec::from_iter(edges);
    triples.extend((0..1000).map(|_| [(); 3].map(|()| rng.u16(..))));
    triples.extend(
        (0..1000).map(|_| [(); 3].map(|()| rng.u16(0x3800..0x4400) | rng.u16(..) & 0x8000)),
    );
    let with_wide = |triple: [u16; 3]| {
        let [low, high] =
            [triple[0], triple[0].wrapping_add(1)].map(|it| bytemuck::cast::<_, T>(it).to_f32());
        let halfway = f32::midpoint(low, high);
        let choices = [
            halfway,
            halfway.next_up(),
            halfway.next_down(),
            f32::from_bits(rng.u32(..)),
        ];
        (triple.map(bytemuck::cast), choices[rng.usize(..4)])
    };
    triples.into_iter().map(with_wide).collect()
}

fn assert_same<T>(inputs: &[([T; 3], f32)], results: &[[f32; 22]])
where
    T: HalfFloat + Div<Output = T> + Debug,
{
    for (&(triple, wide), results) in inputs.iter().zip(results) {
        let expected = every_operation(triple, wide);
        let same = results.map(bits) == expected.map(bits);
        assert!(
            same,
            "{triple:?} and {wide:e}:\n{results:?}, not\n{expected:?}"
        );
    }
}

#[test]
fn arithmetic_gives_the_hosts_bits() -> Result<()> {
    on_each_build(|device, kernels| {
        macro_rules! check {
            ($($kernel:ident)*) => {$(
                let inputs = samples();
                let (on_device, mut results) = (device.upload(&inputs)?, device.zeroed(inputs.len())?);
                kernels.launch(Launch::over(inputs.len()), $kernel(&on_device, &mut results))?;
                assert_same(&inputs, &results.to_vec()?);
            )*};
        }
        check!(arithmetic_f16 arithmetic_bf16);
        Ok(())
    })
}

#[test]
fn every_value_widens_exactly() -> Result<()> {
    let start = |it| (f16::from_bits(it), bf16::from_bits(it), [0.0; 2], [0.0; 2]);
    let all = Vec::from_iter((0..=u16::MAX).map(start));
    on_each_build(|device, kernels| {
        let mut values = device.upload(&all)?;
        kernels.launch(Launch::over(1024), widen(&mut values))?;
        for (half, brain, singles, doubles) in values.to_vec()? {
            let expected = [bits(half), bits(brain)];
            assert_eq!([singles.map(bits), doubles.map(bits)], [expected; 2]);
        }
        Ok(())
    })
}

#[test]
fn mul_add_rounds_once() {
    // The product is halfway between two values, and the addend is too small for an `f64` to keep.
    let (a, b) = (bf16::from_f32(17.0), bf16::from_f32(17.0));
    let fused = Pair::splat(a).mul_add(Pair::splat(b), Pair::from_f32(1e-30, -1e-30));
    assert_eq!(fused.to_f32(), [290.0, 288.0]);
}

#[test]
fn halfs_own_operators_are_native() {
    let in_f32 = ["add.rn.f32", "mul.rn.f32"];
    assert_code(
        75,
        "sum_f16",
        &["cvt.rn.f16.f32", "mul.rn.f16", "add.rn.f16"],
        &in_f32,
    );
    assert_code(80, "sum_bf16", &["cvt.rn.bf16.f32", "fma.rn.bf16"], &in_f32);
    assert_code(90, "sum_bf16", &["mul.rn.bf16", "add.rn.bf16"], &in_f32);
    assert_code(75, "arithmetic_f16", &["fma.rn.f16x2", "setp.lt.f16"], &[]);
    assert_code(
        80,
        "arithmetic_bf16",
        &["fma.rn.bf16x2", "cvt.rn.bf16x2.f32"],
        &[],
    );
    assert_code(90, "widen", &["cvt.f32.f16"], &["cvt.f32.bf16"]);
}
