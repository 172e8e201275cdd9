//! `f32` stays `f32`, whichever plan forms the product.

use cpu::matmul::{Matmul, Matrix, Plan};
use cpu::{Result, data};

use crate::{is_split, open, worth_running};

const M: usize = 24;
const N: usize = 40;

/// The product of dense matrices with `M` rows and `n` columns, by each plan.
fn by_each_plan(a: &[f32], b: &[f32], n: usize) -> Result<Vec<(Plan, Vec<f32>)>> {
    let (kernels, k) = (open()?, a.len() / M);
    let device = kernels.device();
    let (a, b, mut c) = (device.upload(a)?, device.upload(b)?, device.zeroed(M * n)?);
    let (a, b) = (Matrix::new(&a, [M, k]), Matrix::new(&b, [k, n]));
    let plans = Matmul::new(&kernels, a, b, Matrix::new(&mut c, [M, n]))?.plans();
    let run = |plan| {
        c.fill(f32::NAN)?;
        Matmul::new(&kernels, a, b, Matrix::new(&mut c, [M, n]))?.run_by(plan)?;
        Ok((plan, c.to_vec()?))
    };
    worth_running(&kernels, plans)
        .into_iter()
        .map(run)
        .collect()
}

/// Each element of the product, with its terms folded in order.
fn fold<S: Copy + Default>(a: &[f32], b: &[f32], add: impl Fn(S, f32, f32) -> S) -> Vec<S> {
    let k = a.len() / M;
    let element = |at| {
        (0..k).fold(S::default(), |sum, p| {
            add(sum, a[at / N * k + p], b[p * N + at % N])
        })
    };
    Vec::from_iter((0..M * N).map(element))
}

fn plain(a: &[f32], b: &[f32]) -> Vec<f32> {
    fold(a, b, |sum, a, b| a.mul_add(b, sum))
}

#[track_caller]
fn assert_no_worse_than_plain(a: &[f32], b: &[f32]) -> Result<()> {
    let exact = fold(a, b, |sum: f64, a, b| sum + f64::from(a) * f64::from(b));
    // Each row counts alike, whatever its scale.
    let error = |c: &[f32]| {
        let row = |(found, exact): (&[f32], &[f64])| {
            let wrong = found
                .iter()
                .zip(exact)
                .map(|(&found, exact)| (f64::from(found) - exact).powi(2));
            wrong.sum::<f64>() / exact.iter().map(|exact| exact * exact).sum::<f64>()
        };
        (c.chunks(N).zip(exact.chunks(N)).map(row).sum::<f64>() / M as f64).sqrt()
    };
    let bound = error(&plain(a, b));
    for (plan, c) in by_each_plan(a, b, N)?
        .iter()
        .filter(|(plan, _)| is_split(plan))
    {
        assert!(error(c) <= bound, "{plan:?}: {:e} > {bound:e}", error(c));
    }
    Ok(())
}

fn normal(k: usize) -> (Vec<f32>, Vec<f32>) {
    (data::normal(1, M * k), data::normal(2, k * N))
}

#[test]
fn normal_numbers() -> Result<()> {
    [48, 256]
        .into_iter()
        .map(normal)
        .try_for_each(|(a, b)| assert_no_worse_than_plain(&a, &b))
}

#[test]
fn positive_numbers() -> Result<()> {
    let positive = |seed, len| data::random(seed, len, |random| random.f32());
    [48, 256]
        .into_iter()
        .try_for_each(|k| assert_no_worse_than_plain(&positive(1, M * k), &positive(2, k * N)))
}

#[test]
fn sums_that_cancel() -> Result<()> {
    let (mut a, mut b) = normal(256);
    for row in a.chunks_mut(256) {
        row.copy_within(..128, 128);
    }
    for at in 0..128 * N {
        b[128 * N + at] = -b[at] + b[128 * N + at] / 1024.0;
    }
    assert_no_worse_than_plain(&a, &b)
}

#[test]
fn numbers_of_every_size() -> Result<()> {
    let (mut a, mut b) = normal(256);
    for (at, a) in a.iter_mut().enumerate() {
        *a *= 10f32.powi((at % 256 % 61) as i32 - 30);
    }
    for (at, b) in b.iter_mut().enumerate() {
        *b *= 10f32.powi(30 - (at / N % 61) as i32);
    }
    assert_no_worse_than_plain(&a, &b)
}

#[test]
fn the_identity_keeps_every_bit() -> Result<()> {
    let identity = Vec::from_iter((0..64 * 64).map(|at| f32::from(at / 64 == at % 64)));
    let finite = |random: &mut fastrand::Rng| random.u32(1..=f32::MAX.to_bits());
    let ordinary = |random: &mut fastrand::Rng| random.u32(30 << 23..250 << 23);
    for draw in [finite, ordinary] {
        let mut a = data::random(3, M * 64, |random| {
            f32::from_bits(draw(random) | u32::from(random.bool()) << 31)
        });
        a[..2].copy_from_slice(&[2f32.next_down(), 1f32.next_up()]);
        for (plan, c) in by_each_plan(&a, &identity, 64)? {
            assert!(c == a, "{plan:?}");
        }
    }
    Ok(())
}

#[test]
fn integers_are_exact_up_to_2_to_the_24() -> Result<()> {
    let integers =
        |seed, len, most: u32| data::random(seed, len, |random| random.u32(..=most) as f32);
    for (left, right) in [(511, 511), (131_071, 1), (3, 65_535)] {
        let (a, b) = (integers(1, M * 64, left), integers(2, 64 * N, right));
        for (plan, c) in by_each_plan(&a, &b, N)? {
            assert!(c == plain(&a, &b), "{plan:?}");
        }
    }
    Ok(())
}

#[test]
fn special_values_behave_as_in_plain_arithmetic() -> Result<()> {
    let subnormal = f32::from_bits(0x0012_3457);
    // Each pair is the only term of one element, and its factors meet zeros in the others.
    for (left, right) in [
        (f32::INFINITY, -2.0),
        (1.5, f32::NAN),
        (f32::MAX, 0.75),
        (-1.000_000_1, f32::MAX),
        (subnormal, 3e30),
        (7e33, 1.234_567e-36),
        (1.1e-20, -1.3e-21),
        (1.844_674_3e19, 1.844_674_3e19),
    ] {
        let (mut a, mut b) = (vec![0.0; M * 64], vec![0.0; 64 * N]);
        (a[17 * 64 + 41], b[41 * N + 35]) = (left, right);
        for (plan, c) in by_each_plan(&a, &b, N)? {
            for (found, expected) in c.into_iter().zip(plain(&a, &b)) {
                let same = found == expected || found.is_nan() && expected.is_nan();
                assert!(
                    same,
                    "{plan:?}: {left:e} × {right:e} gave {found:e} for {expected:e}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn the_same_call_gives_the_same_bits() -> Result<()> {
    let (a, b) = normal(200);
    assert!(by_each_plan(&a, &b, N)? == by_each_plan(&a, &b, N)?);
    Ok(())
}
