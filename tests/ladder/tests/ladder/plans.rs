//! Which plan is chosen depends on the device, so these tests run them all.
//!
//! The inputs are small integers. Every sum is then exact in any order, and results are compared by
//! their bits.

use cpu::data::Float;
use cpu::matmul::cuda_cores::{self, Element, Plan, Tile};
use cpu::matmul::{Problem, Strides};
use half::{bf16, f16};

use crate::KERNELS;

const TILES: [Tile; 4] = [Tile::Wide, Tile::Large, Tile::Thin, Tile::Small];

/// A batch of matrices of random integers, with NaNs in the gaps that `strides` leave.
fn matrices<T: Float>(seed: u64, strides: Strides, [batch, rows, columns]: [usize; 3]) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut values = Vec::new();
    for (matrix, row, column) in positions([batch, rows, columns]) {
        let at = strides.offset(matrix, row, column);
        values.resize(values.len().max(at + 1), T::NAN);
        values[at] = T::from_f32(random.i8(-3..=3).into());
    }
    values
}

fn positions([batch, rows, columns]: [usize; 3]) -> impl Iterator<Item = (usize, usize, usize)> {
    (0..batch * rows * columns)
        .map(move |at| (at / columns / rows, at / columns % rows, at % columns))
}

/// Bits that are equal for equal values, and for any two NaNs.
fn bits<T: Float>(values: &[T]) -> Vec<Option<u64>> {
    let canonical = |value: f64| (!value.is_nan()).then_some((value + 0.0).to_bits());
    Vec::from_iter(values.iter().map(|&value| canonical(value.into())))
}

/// Runs the chosen plan and all with up to three slices, and returns the tiles among the latter.
fn check<T: Element + Float>(problem: Problem) -> Vec<Tile> {
    let Problem { m, n, k, batch, .. } = problem;
    let a = matrices::<T>(1, problem.a, [batch, m, k]);
    let b = matrices::<T>(2, problem.b, [batch, k, n]);
    let mut before = matrices::<T>(3, problem.c, [batch, m, n]);
    let mut expected = before.clone();
    for (matrix, row, column) in positions([batch, m, n]) {
        let term = |i| {
            let (a, b) = (
                a[problem.a.offset(matrix, row, i)],
                b[problem.b.offset(matrix, i, column)],
            );
            a.into() * b.into()
        };
        let c = &mut expected[problem.c.offset(matrix, row, column)];
        let value =
            (0..k).map(|i| problem.alpha * term(i)).sum::<f64>() + problem.beta * (*c).into();
        *c = T::from_f32(value as f32);
    }
    if problem.beta == 0.0 {
        before.fill(T::NAN);
    }

    let device = KERNELS.device();
    let (a, b) = (device.upload(&a).unwrap(), device.upload(&b).unwrap());
    let (a, b) = (a.as_slice(), b.as_slice());
    let plans = Vec::from_iter(
        Plan::all(&KERNELS, &problem, a, b)
            .unwrap()
            .into_iter()
            .filter(|plan| plan.slices.count <= 3),
    );
    for plan in plans.iter().map(Some).chain([None]) {
        let mut c = device.upload(&before).unwrap();
        // SAFETY: the buffers were made to fit the strides, and no test lets C's elements overlap.
        let launched = unsafe {
            match plan {
                Some(plan) => plan.launch(&KERNELS, problem, a, b, c.as_mut_slice()),
                None => cuda_cores::multiply(&KERNELS, problem, a, b, c.as_mut_slice()),
            }
        };
        launched.unwrap();
        assert!(
            bits(&c.to_vec().unwrap()) == bits(&expected),
            "{plan:?} for {problem:?}"
        );
    }
    let mut tiles = Vec::from_iter(plans.iter().map(|plan| plan.tile));
    tiles.dedup();
    tiles
}

/// Matrices with `gap` unused elements after each row, or each column, and after each matrix.
fn padded(rows: usize, columns: usize, gap: usize, by_columns: bool) -> Strides {
    match by_columns {
        true => padded(columns, rows, gap, false).transposed(),
        false => Strides {
            row: columns + gap,
            column: 1,
            batch: rows * (columns + gap) + gap,
        },
    }
}

/// Two products with both factors, in which bit `i` of `by_columns` transposes operand `i`.
fn general([m, n, k]: [usize; 3], gap: usize, by_columns: u8) -> Problem {
    Problem {
        batch: 2,
        a: padded(m, k, gap, by_columns & 1 != 0),
        b: padded(k, n, gap, by_columns & 2 != 0),
        c: padded(m, n, gap, by_columns & 4 != 0),
        alpha: -0.5,
        beta: 2.0,
        ..Problem::dense(m, n, k)
    }
}

#[test]
fn every_tile_at_the_edges() {
    for k in [0, 4, 16, 20, 48] {
        assert_eq!(check::<f32>(Problem::dense(129, 132, k)), TILES);
    }
    for k in [1, 15, 17] {
        assert_eq!(check::<f32>(Problem::dense(128, 129, k)), TILES[1..]);
    }
    assert_eq!(check::<f32>(Problem::dense(1, 4, 4)), TILES);
}

#[test]
fn every_tile_is_placed_in_a_last_short_band() {
    assert_eq!(check::<f32>(Problem::dense(10 * 128 + 1, 132, 4)), TILES);
}

#[test]
fn every_layout() {
    for by_columns in 0..8 {
        check::<f32>(general([65, 67, 19], 3, by_columns));
    }
    assert_eq!(check::<f32>(general([7, 12, 36], 4, 0)), TILES);
    assert_eq!(check::<f32>(general([7, 12, 36], 2, 0)), TILES[1..]);
}

#[test]
fn every_element_type() {
    for problem in [
        general([65, 9, 37], 1, 0),
        general([9, 65, 37], 1, 3),
        Problem::dense(3, 5, 7),
    ] {
        check::<f64>(problem);
        check::<f16>(problem);
        check::<bf16>(problem);
    }
}

#[test]
fn no_terms_scale_c_and_no_elements_launch_nothing() {
    let alpha = f64::INFINITY;
    check::<f32>(Problem {
        alpha,
        ..general([5, 7, 0], 1, 0)
    });
    assert_eq!(
        check::<f32>(Problem {
            batch: 0,
            ..Problem::dense(4, 4, 4)
        }),
        []
    );
}

#[test]
fn an_operand_may_repeat_its_elements() {
    let mut problem = general([5, 8, 20], 0, 0);
    (problem.a.batch, problem.b.row) = (0, 0);
    check::<f32>(problem);
}

#[test]
fn a_long_k_is_cut_into_many_slices() {
    check::<f32>(Problem::dense(3, 2, 1001));
    check::<f32>(general([40, 3, 300], 1, 0));
}

#[test]
#[ignore = "needs a GPU"]
fn more_products_than_a_grid_is_high() {
    check::<f32>(Problem {
        batch: 2 * 65_535 + 1,
        ..general([2, 4, 20], 0, 0)
    });
}
