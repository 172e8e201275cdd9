//! Every step gives the product, for every shape.

use cpu::check::Product;
use cpu::ladder::{self, Shape, Step};
use cpu::{Error, data};
use warpsmith::Buffer;

use crate::KERNELS;

/// `values` on the device, with `margin` NaNs on each side.
fn framed(values: &[f32], margin: usize) -> Buffer<f32> {
    let frame = vec![f32::NAN; margin];
    let all = [&frame, values, &frame].concat();
    KERNELS.device().upload(&all).unwrap()
}

/// A·B by `step`, in the middle of buffers that have these margins, which must stay untouched.
fn multiply(step: Step, shape: Shape, a: &[f32], b: &[f32], margins: [usize; 3]) -> Vec<f32> {
    let len = shape.m * shape.n;
    let [before_a, before_b, before_c] = margins;
    let (all_a, all_b) = (framed(a, before_a), framed(b, before_b));
    let mut all_c = framed(&vec![f32::NAN; len], before_c);
    let a = all_a.slice(before_a..before_a + a.len());
    let b = all_b.slice(before_b..before_b + b.len());
    let c = all_c.slice_mut(before_c..before_c + len);
    ladder::multiply(&KERNELS, step, shape, a, b, c).unwrap();

    let mut frame = all_c.to_vec().unwrap();
    let c = frame.drain(before_c..before_c + len).collect();
    let untouched = frame.iter().all(|it| it.to_bits() == f32::NAN.to_bits());
    assert!(untouched, "{step:?} wrote outside C for {shape:?}");
    c
}

fn check(steps: &[Step], [m, n, k]: [usize; 3], margins: [usize; 3]) {
    let (a, b) = (data::normal(1, m * k), data::normal(2, k * n));
    for &step in steps {
        let c = multiply(step, Shape { m, n, k }, &a, &b, margins);
        if let Err(error) = Product::new(m, n, k).check(&a, &b, &c) {
            panic!("{step:?} at {m} × {n} × {k}, margins {margins:?}: {error}");
        }
    }
}

#[test]
fn sides_of_none_one_and_a_few() {
    let sides = [0, 1, 3];
    for m in sides {
        for n in sides {
            for k in sides {
                check(&Step::ALL, [m, n, k], [0; 3]);
            }
        }
    }
}

#[test]
fn sides_around_each_tile() {
    for side in [16, 32, 64, 128] {
        for side in side - 1..=side + 1 {
            for shape in [[side, 4, 4], [4, side, 4], [4, 4, side]] {
                check(&Step::ALL, shape, [0; 3]);
            }
        }
    }
    check(&Step::ALL, [129, 129, 33], [0; 3]);
}

#[test]
fn operands_that_start_anywhere() {
    for margins in [[4, 4, 4], [1, 4, 4], [4, 2, 4], [4, 4, 3]] {
        check(&Step::ALL, [12, 20, 24], margins);
    }
}

#[test]
fn random_shapes() {
    let mut random = fastrand::Rng::with_seed(1);
    let (cases, longest) = match KERNELS.device().is_simulator() {
        true => (6, 80),
        false => (30, 700),
    };
    for _ in 0..cases {
        let multiple = random.choice([1, 4]).unwrap();
        let shape = [(); 3].map(|()| random.usize(1..longest).next_multiple_of(multiple));
        check(
            &Step::ALL,
            shape,
            [(); 3].map(|()| multiple * random.usize(..4)),
        );
    }
}

#[test]
fn an_infinity_reaches_only_its_own_row_and_column() {
    let shape @ Shape { m, n, k } = Shape { m: 5, n: 8, k: 20 };
    let (mut a, mut b) = (vec![1.0; m * k], vec![1.0; k * n]);
    // The last elements lie next to the padding of every tile.
    (a[m * k - 1], b[k * n - 1]) = (f32::INFINITY, f32::INFINITY);
    let expected = Vec::from_iter(
        (0..m * n).map(|at| match at / n == m - 1 || at % n == n - 1 {
            true => f32::INFINITY.to_bits(),
            false => (k as f32).to_bits(),
        }),
    );
    for step in Step::ALL {
        let c = multiply(step, shape, &a, &b, [0; 3]);
        assert_eq!(
            Vec::from_iter(c.iter().map(|it| it.to_bits())),
            expected,
            "{step:?}"
        );
    }
}

#[test]
fn a_wrong_length_is_named_and_nothing_is_written() {
    let device = KERNELS.device();
    let shape = Shape { m: 2, n: 3, k: 4 };
    for (name, lengths) in [("a", [7, 12, 6]), ("b", [8, 13, 6]), ("c", [8, 12, 5])] {
        let [a, b, mut c] = lengths.map(|len| device.filled(1f32, len).unwrap());
        for step in Step::ALL {
            let error = ladder::multiply(&KERNELS, step, shape, &a, &b, &mut c).unwrap_err();
            assert!(
                matches!(error, Error::Length { operand, .. } if operand == name),
                "{error}"
            );
        }
        assert!(
            c.to_vec()
                .unwrap()
                .iter()
                .all(|it| it.to_bits() == 1f32.to_bits())
        );
    }
}

#[test]
fn a_shape_that_overflows_is_refused_unless_it_is_empty() {
    let [a, b, mut c] = [(); 3].map(|()| KERNELS.device().zeroed::<f32>(0).unwrap());
    for step in Step::ALL {
        let mut multiply =
            |m, n, k| ladder::multiply(&KERNELS, step, Shape { m, n, k }, &a, &b, &mut c);
        let error = multiply(1 << 32, 1 << 32, 0).unwrap_err();
        assert!(
            matches!(error, Error::Length { operand: "c", .. }),
            "{error}"
        );
        multiply(usize::MAX, 0, 0).unwrap();
        multiply(0, 0, usize::MAX).unwrap();
    }
}

#[test]
#[ignore = "needs a GPU"]
fn more_tiles_than_a_grid_is_high() {
    let long = 256 * 65_536 + 1;
    for shape in [[long, 1, 1], [1, long, 1]] {
        check(&Step::ALL, shape, [0; 3]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn more_elements_than_32_bits_count() {
    let (device, side) = (KERNELS.device(), 65_540);
    let (host_a, host_b) = (data::normal(1, side * 4), data::normal(2, 4 * side));
    let (a, b) = (framed(&host_a, 0), framed(&host_b, 0));
    let mut c = device.zeroed::<f32>(side * side).unwrap();
    for step in Step::ALL {
        c.fill(f32::NAN).unwrap();
        let shape = Shape {
            m: side,
            n: side,
            k: 4,
        };
        ladder::multiply(&KERNELS, step, shape, &a, &b, &mut c).unwrap();
        for row in [0, side / 2, side - 1] {
            let found = c.slice(row * side..(row + 1) * side).to_vec().unwrap();
            let checked = Product::new(1, side, 4).check(&host_a[4 * row..][..4], &host_b, &found);
            assert!(checked.is_ok(), "{step:?}, row {row}: {checked:?}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_side_past_the_limit_is_refused() {
    let (device, n) = (KERNELS.device(), 1 << 31);
    let [a, b, mut c] = [0, 0, n].map(|len| device.zeroed::<f32>(len).unwrap());
    for step in Step::ALL {
        let error = ladder::multiply(&KERNELS, step, Shape { m: 1, n, k: 0 }, &a, &b, &mut c);
        let message = "`n` is 2147483648, but can be at most 2147483647";
        assert_eq!(error.unwrap_err().to_string(), message);
    }
}
