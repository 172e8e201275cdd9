//! Softmax and layer norm.

use std::fmt::Debug;

use approx::relative_eq;
use cpu::Result;
use cpu::data::{self, Float};
use cpu::primitives::reference::{self, widen};
use cpu::primitives::{self, Real};
use fastrand::Rng;
use half::bf16;
use warpsmith::Kernels;

use crate::{Placed, open, size};

const EPSILON: f32 = 1e-5;
/// For a segment of a warp and for a block, in registers and not, and for several blocks.
const WIDTHS: [usize; 6] = [37, 40, 101, 3001, 3000, 40_003];

/// Checks softmax and layer norm on `values`, rounded to `T`.
fn check<T: Real + Float + Debug>(
    kernels: &Kernels,
    random: &mut Rng,
    shape: [usize; 2],
    values: &[f32],
) -> Result<()> {
    check_placed::<T>(kernels, None, shape, values)?;
    check_placed::<T>(kernels, Some(random), shape, values)
}

/// Without `random`, every slice is aligned.
fn check_placed<T: Real + Float + Debug>(
    kernels: &Kernels,
    mut random: Option<&mut Rng>,
    shape: [usize; 2],
    values: &[f32],
) -> Result<()> {
    let mut start = || {
        random
            .as_mut()
            .map_or(0, |random| random.usize(..3) * random.usize(..8))
    };
    let host = Vec::from_iter(values.iter().map(|&x| <T as Float>::from_f32(x)));
    let [weight, bias] = [1, 2].map(|seed| data::normal::<T>(seed, shape[1]));
    let (w, b) = (
        Placed::at(kernels, start(), &weight)?,
        Placed::at(kernels, start(), &bias)?,
    );
    let (weight, bias, input) = (
        widen(&weight),
        widen(&bias),
        Placed::at(kernels, start(), &host)?,
    );
    let max_relative = f64::max(<T as Float>::EPSILON.into(), 1e-5);
    let compare = |found: Vec<T>, epsilon: f64, exact: &dyn Fn(&[f64]) -> Vec<f64>| {
        let exact = host
            .chunks(shape[1].max(1))
            .flat_map(|row| exact(&widen(row)));
        for (i, (found, exact)) in widen(&found).into_iter().zip(exact).enumerate() {
            let is_close =
                relative_eq!(found, exact, epsilon = epsilon, max_relative = max_relative);
            assert!(
                is_close || found.is_nan() && exact.is_nan(),
                "{shape:?}: element {i} is {found}, not {exact}"
            );
        }
    };

    let mut output = Placed::at(kernels, start(), &vec![Placed::poison(); host.len()])?;
    primitives::softmax(kernels, shape, input.get(), output.get_mut())?;
    compare(
        output.read()?,
        f32::MIN_POSITIVE.into(),
        &reference::softmax,
    );

    let mut output = Placed::at(kernels, start(), &vec![Placed::poison(); host.len()])?;
    primitives::layer_norm(
        kernels,
        shape,
        input.get(),
        w.get(),
        b.get(),
        EPSILON,
        output.get_mut(),
    )?;
    compare(output.read()?, 1e-5, &|row| {
        reference::layer_norm(row, &weight, &bias, EPSILON.into())
    });
    Ok(())
}

fn check_shapes<T: Real + Float + Debug>() -> Result<()> {
    let (kernels, random) = (&open()?, &mut Rng::with_seed(1));
    let widest = (112 << 10) / size_of::<T>();
    let mut shapes = vec![
        [0, 0],
        [0, 9],
        [9, 0],
        [1, 1],
        [300, 1],
        [70, 3],
        [33, 64],
        [5, 129],
        [3, 1024],
    ];
    shapes.extend([[1, widest + 1], [2, widest + 9]]);
    shapes.extend((0..8).map(|_| {
        let columns = size(random, 20_000);
        [size(random, 30_000 / columns), columns]
    }));
    shapes.extend([[70, 8], [9, 200], [2, 8192], [131, 176]]);
    // Unaligned rows that fill their teams' registers, and ones that just do not.
    shapes.extend([47, 49, 95, 97, 199, 201, 263, 265, 4099, 8199].map(|columns| [9, columns]));
    shapes.extend([[2, 16_384], [2, 16_387], [1, 32_768], [2, 32_771]]);
    // Enough rows that each thread takes its most runs.
    shapes.push([17 * kernels.device().properties().multiprocessors, 1000]);
    for shape in shapes {
        check::<T>(
            kernels,
            random,
            shape,
            &data::normal(3, shape[0] * shape[1]),
        )?;
    }
    Ok(())
}

#[test]
fn f32_matches_plain_rust() -> Result<()> {
    check_shapes::<f32>()
}

#[test]
fn bf16_matches_plain_rust() -> Result<()> {
    check_shapes::<bf16>()
}

/// Checks rows of each width, whose elements are `change(row, column, a normal value)`.
fn check_changed(rows: usize, change: impl Fn(usize, usize, f32) -> f32) -> Result<()> {
    let (kernels, random) = (&open()?, &mut Rng::with_seed(2));
    for columns in WIDTHS {
        let normal = data::normal(4, rows * columns).into_iter().enumerate();
        let values = Vec::from_iter(normal.map(|(i, x)| change(i / columns, i % columns, x)));
        check::<f32>(kernels, random, [rows, columns], &values)?;
    }
    Ok(())
}

#[test]
fn large_values_and_means_cost_no_precision() -> Result<()> {
    check_changed(3, |row, _, x| [1e6 + x, -3e4 + x, 1e30][row])
}

#[test]
fn a_large_mean_costs_bf16_no_precision() -> Result<()> {
    let (kernels, random) = (&open()?, &mut Rng::with_seed(3));
    for columns in WIDTHS {
        // One row is constant, and the other nearly so.
        let mut values = vec![29_952.0; 2 * columns];
        values[20] = 30_080.0;
        check::<bf16>(kernels, random, [2, columns], &values)?;
    }
    Ok(())
}

#[test]
fn an_outlier_in_the_first_column_costs_no_precision() -> Result<()> {
    check_changed(1, |_, column, x| if column == 0 { 60.0 } else { x })
}

#[test]
fn masked_elements_give_zero() -> Result<()> {
    check_changed(2, |row, column, x| {
        match [column % 3 == 0, column != 35][row] {
            true => f32::NEG_INFINITY,
            false => x - 1e4,
        }
    })
}

#[test]
fn nans_and_infinities_spoil_only_their_own_row() -> Result<()> {
    check_changed(4, |row, column, x| match (row, column) {
        (0, 36) => f32::NAN,
        (2, 20) => f32::INFINITY,
        (3, _) => f32::NEG_INFINITY,
        _ => x,
    })
}
