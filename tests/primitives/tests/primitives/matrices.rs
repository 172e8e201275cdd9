//! Transposes, and products of a matrix and a vector.

use cpu::check::Product;
use cpu::{Result, data, primitives};
use fastrand::Rng;
use warpsmith::{Architecture, Device, Kernels};

use crate::{Placed, assert_same, bits, open, size};

/// Empty, narrow, flat and tile-sized shapes, some that fill the device, and some from the seed.
fn shapes(kernels: &Kernels, random: &mut Rng) -> Vec<[usize; 2]> {
    let fixed = [
        [0, 0],
        [0, 5],
        [1, 1],
        [1, 9001],
        [2, 2049],
        [3, 20_000],
        [17, 64],
        [64, 64],
        [65, 129],
        [36, 4100],
    ];
    let mut shapes = Vec::from_iter(fixed.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]));
    let filling = kernels.device().properties().multiprocessors << 16;
    shapes.extend([7, 64, 257].map(|columns| [filling / columns + 3, columns]));
    shapes.extend((0..12).map(|_| {
        let rows = size(random, 3000);
        [rows, size(random, 60_000 / rows)]
    }));
    shapes
}

#[test]
fn transposes_match_plain_rust() -> Result<()> {
    let (kernels, random) = (&open()?, &mut Rng::with_seed(1));
    for shape @ [rows, columns] in shapes(kernels, random) {
        let host = data::normal::<f32>(1, rows * columns);
        let (input, mut output) = (
            Placed::input(kernels, random, &host)?,
            Placed::output(kernels, random, host.len())?,
        );
        primitives::transpose(kernels, shape, input.get(), output.get_mut())?;
        let expected = Vec::from_iter((0..host.len()).map(|i| host[i % rows * columns + i / rows]));
        assert_same(bits(&output.read()?), bits(&expected), shape);
    }
    Ok(())
}

fn check_products(kernels: &Kernels, a_transposed: bool) -> Result<()> {
    let random = &mut Rng::with_seed(2);
    for [m, k] in shapes(kernels, random) {
        let (host_a, host_x) = (data::normal::<f32>(2, m * k), data::normal(3, k));
        let (a, x) = (
            Placed::input(kernels, random, &host_a)?,
            Placed::input(kernels, random, &host_x)?,
        );
        let mut y = Placed::output(kernels, random, m)?;
        let mut run = || {
            match a_transposed {
                true => primitives::gemv_transposed(kernels, [k, m], a.get(), x.get(), y.get_mut()),
                false => primitives::gemv(kernels, [m, k], a.get(), x.get(), y.get_mut()),
            }?;
            y.read()
        };
        let (found, product) = (
            run()?,
            Product {
                a_transposed,
                ..Product::new(m, 1, k)
            },
        );
        if let Err(mismatch) = product.check(&host_a, &host_x, &found) {
            panic!("{product:?}: {mismatch}");
        }
        assert_same(bits(&run()?), bits(&found), product);
    }
    Ok(())
}

#[test]
fn products_match_plain_rust_and_repeat_their_bits() -> Result<()> {
    check_products(&open()?, false)
}

#[test]
fn transposed_products_match_plain_rust_and_repeat_their_bits() -> Result<()> {
    check_products(&open()?, true)
}

/// That architecture has no asynchronous copies.
#[test]
fn products_match_plain_rust_in_the_code_for_sm_75() -> Result<()> {
    let image = cpu::IMAGE.up_to(Architecture { major: 7, minor: 5 });
    check_products(&Device::open()?.load(image)?, false)
}

/// Each sum is shared among the blocks of a cooperative launch.
#[test]
fn long_sums_can_be_captured_in_a_graph() -> Result<()> {
    let (kernels, [sums, terms]) = (&open()?, [3, 20_000]);
    let device = kernels.device();
    let (mut a, x) = (device.zeroed(sums * terms)?, device.filled(1.0, terms)?);
    let (mut y, mut z) = (device.zeroed(sums)?, device.zeroed(sums)?);
    let mut graph = device.capture(|| {
        primitives::gemv(kernels, [sums, terms], &a, &x, &mut y)?;
        primitives::gemv_transposed(kernels, [terms, sums], &a, &x, &mut z)
    })?;
    for value in [2.0, 3.0] {
        a.fill(value)?;
        graph.replay((&a, &x, &mut y, &mut z))?;
        let expected = vec![value * terms as f32; sums];
        assert_eq!([y.to_vec()?, z.to_vec()?], [expected.clone(), expected]);
    }
    Ok(())
}

#[test]
fn a_nan_spoils_only_its_own_sum() -> Result<()> {
    let kernels = &open()?;
    let device = kernels.device();
    for side in [12, 13] {
        let mut host = vec![1.0; side * side];
        host[5 * side] = f32::NAN;
        let (a, x, mut y) = (
            device.upload(&host)?,
            device.filled(1.0, side)?,
            device.zeroed(2 * side)?,
        );
        primitives::gemv(kernels, [side; 2], &a, &x, y.slice_mut(..side))?;
        primitives::gemv_transposed(kernels, [side; 2], &a, &x, y.slice_mut(side..))?;
        let y = y.to_vec()?;
        assert_eq!(
            Vec::from_iter((0..y.len()).filter(|&i| y[i].is_nan())),
            [5, side]
        );
    }
    Ok(())
}
