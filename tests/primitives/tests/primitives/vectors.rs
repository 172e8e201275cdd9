//! Reductions, scans, selections and histograms.

use std::fmt::Debug;

use approx::assert_relative_eq;
use cpu::primitives::{self, Filter, Number, reference};
use cpu::{Result, data};
use fastrand::Rng;
use warpsmith::Kernels;

use crate::{Placed, assert_same, bits, open, prefixes, size};

/// Lengths around the tiles, and some from the seed.
fn lengths(random: &mut Rng) -> Vec<usize> {
    let drawn = [(); 5].map(|()| size(random, 60_000));
    [
        &[0, 1, 3, 8189, 8192, 8193, 16_384, 16_385, 50_001],
        &drawn[..],
    ]
    .concat()
}

/// The sum, the least, the greatest, and the index of the greatest.
fn reduce<T: Number + Debug>(
    kernels: &Kernels,
    random: &mut Rng,
    host: &[T],
) -> Result<([T; 3], usize)> {
    let input = Placed::input(kernels, random, host)?;
    let (mut results, mut index) = (
        Placed::output(kernels, random, 3)?,
        Placed::output(kernels, random, 1)?,
    );
    primitives::sum(kernels, input.get(), results.get_mut().slice_mut(..1))?;
    primitives::min(kernels, input.get(), results.get_mut().slice_mut(1..2))?;
    primitives::max(kernels, input.get(), results.get_mut().slice_mut(2..))?;
    primitives::argmax(kernels, input.get(), index.get_mut())?;
    Ok((
        results.read()?.try_into().expect("there are three"),
        index.read()?[0],
    ))
}

/// Checks every operation on elements whose sums are exact in any order.
fn check_exactly<T: Number + Debug + Send + Sync>(
    seed: u64,
    draw: impl Fn(&mut Rng) -> T + Sync,
) -> Result<()> {
    let (kernels, random) = (&open()?, &mut Rng::with_seed(seed));
    for len in lengths(random) {
        let host = data::random(random.u64(..), len, &draw);
        let sums = prefixes(&host, T::zeroed(), T::plus);
        let min = host
            .iter()
            .fold(T::GREATEST, |a, &b| if b < a { b } else { a });
        let max = host
            .iter()
            .fold(T::LEAST, |a, &b| if b > a { b } else { a });
        let index = host.iter().position(|&x| x == max).unwrap_or(len);
        assert_eq!(
            reduce(kernels, random, &host)?,
            ([sums[len], min, max], index),
            "length {len}"
        );

        let (input, mut output) = (
            Placed::input(kernels, random, &host)?,
            Placed::output(kernels, random, len)?,
        );
        primitives::inclusive_scan(kernels, input.get(), output.get_mut())?;
        assert_same(&output.read()?, &sums[1..], len);
        primitives::exclusive_scan(kernels, input.get(), output.get_mut())?;
        assert_same(&output.read()?, &sums[..len], len);

        let filter = Filter {
            low: draw(random),
            high: draw(random),
            inside: random.bool(),
        };
        check_select(kernels, random, &host, filter)?;
    }
    Ok(())
}

fn check_select<T: Number + Debug>(
    kernels: &Kernels,
    random: &mut Rng,
    host: &[T],
    filter: Filter<T>,
) -> Result<()> {
    let input = Placed::input(kernels, random, host)?;
    let (mut output, mut count) = (
        Placed::output(kernels, random, host.len())?,
        Placed::output(kernels, random, 1)?,
    );
    primitives::select(
        kernels,
        input.get(),
        filter,
        output.get_mut(),
        count.get_mut(),
    )?;
    let mut kept = host.to_vec();
    kept.retain(|x| (filter.low..=filter.high).contains(x) == filter.inside);
    assert_eq!(count.read()?, [kept.len()], "{filter:?}");
    kept.resize(host.len(), Placed::poison());
    assert_same(bits(&output.read()?), bits(&kept), filter);
    Ok(())
}

#[test]
fn u32_matches_plain_rust() -> Result<()> {
    check_exactly(1, |random| random.u32(..))
}

#[test]
fn i32_with_many_ties_matches_plain_rust() -> Result<()> {
    check_exactly(2, |random| random.i32(..) & !0xff_ffff)
}

#[test]
fn f32_matches_plain_rust() -> Result<()> {
    check_exactly(3, |random| f32::from(random.i8(..)))
}

#[test]
fn nans_are_passed_over_except_by_sums() -> Result<()> {
    let (kernels, random) = (&open()?, &mut Rng::with_seed(4));
    let mut host = vec![f32::NAN; 20_000];
    let ([sum, min, max], index) = reduce(kernels, random, &host)?;
    assert!(sum.is_nan());
    assert_eq!(
        (bits(&[min, max]), index),
        (bits(&[f32::INFINITY, f32::NEG_INFINITY]), host.len())
    );

    host[12_345] = f32::NEG_INFINITY;
    assert_eq!(reduce(kernels, random, &host)?.1, 12_345);
    (host[19_000], host[19_999]) = (-2.0, -2.0);
    let ([_, min, max], index) = reduce(kernels, random, &host)?;
    assert_eq!(
        (bits(&[min, max]), index),
        (bits(&[f32::NEG_INFINITY, -2.0]), 19_000)
    );
    for inside in [true, false] {
        check_select(
            kernels,
            random,
            &host,
            Filter {
                low: -3.0,
                high: f32::INFINITY,
                inside,
            },
        )?;
    }
    Ok(())
}

#[test]
fn float_sums_are_accurate_and_repeat_their_bits() -> Result<()> {
    let kernels = &open()?;
    // Only a GPU varies the order of its blocks, and only on a long input.
    let (len, runs) = if kernels.device().is_simulator() {
        (300_000, 2)
    } else {
        (20_000_000, 5)
    };
    let host = data::random(5, len, Rng::f32);
    let exact = prefixes(&reference::widen(&host), 0.0, |a, b| a + b);
    let (input, mut output) = (
        kernels.device().upload(&host)?,
        kernels.device().zeroed(len + 1)?,
    );
    let mut run = || -> Result<Vec<f32>> {
        primitives::exclusive_scan(kernels, &input, output.slice_mut(..len))?;
        primitives::sum(kernels, &input, output.slice_mut(len..))?;
        Ok(output.to_vec()?)
    };
    let first = run()?;
    for (&found, exact) in first.iter().zip(exact) {
        assert_relative_eq!(f64::from(found), exact, max_relative = 1e-6);
    }
    for _ in 1..runs {
        assert!(bits(&run()?) == bits(&first));
    }
    Ok(())
}

#[test]
fn histograms_count_even_and_skewed_bytes() -> Result<()> {
    let (kernels, random) = (&open()?, &mut Rng::with_seed(6));
    for (len, mask) in [
        (0, 0),
        (1, 0xff),
        (15, 0xff),
        (65_536, 0),
        (65_537, 0x81),
        (200_003, 0xff),
    ] {
        let host = data::random(7, len, |random| !(random.u8(..) & mask));
        let (input, mut counts) = (
            Placed::input(kernels, random, &host)?,
            Placed::output(kernels, random, 256)?,
        );
        primitives::histogram(kernels, input.get(), counts.get_mut())?;
        assert_same(&counts.read()?, &reference::histogram(&host), len);
    }
    Ok(())
}

#[test]
fn streams_do_not_disturb_each_other() -> Result<()> {
    let kernels = &open()?;
    let host = data::random(8, 40_000, |random| random.u32(..));
    let input = kernels.device().upload(&host)?;
    let queue = |_| -> Result<_> {
        let kernels = kernels.on(&kernels.device().new_stream()?);
        let mut output = kernels.device().zeroed(host.len())?;
        primitives::inclusive_scan(&kernels, &input, &mut output)?;
        Ok(output)
    };
    for output in [0, 1, 2].map(queue) {
        assert_same(
            &output?.to_vec()?,
            &prefixes(&host, 0, u32::wrapping_add)[1..],
            (),
        );
    }
    Ok(())
}

#[test]
fn vectors_are_added_at_any_alignment() -> Result<()> {
    let kernels = open()?;
    let long = (1 << 20) + 2;
    for (len, starts) in [
        (0, [1; 3]),
        (9, [3; 3]),
        (long, [0; 3]),
        (long, [3, 7, 3]),
        (long, [0, 1, 0]),
    ] {
        let (a, b) = (cpu::data::normal(1, len), cpu::data::normal(2, len));
        let [left, right, mut sum] = [
            Placed::at(&kernels, starts[0], &a)?,
            Placed::at(&kernels, starts[1], &b)?,
            Placed::at(&kernels, starts[2], &vec![f32::NAN; len])?,
        ];
        cpu::vector_add(&kernels, left.get(), right.get(), sum.get_mut())?;
        let expected = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a + b));
        assert!(
            bits(&sum.read()?) == bits(&expected),
            "{len} from {starts:?}"
        );
    }
    Ok(())
}
