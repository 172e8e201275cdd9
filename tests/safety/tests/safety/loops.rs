//! The optimiser changes no result and no panic.

use std::panic::{catch_unwind, set_hook, take_hook};

use safety_kernels::loops::*;
use warpsmith::testing::{in_child, isolated};
use warpsmith::{Launch, Result};

use crate::{open, panic_of};

const LEN: usize = 200;

fn values() -> Vec<u32> {
    cpu::data::random(1, LEN, |random| random.u32(..))
}

/// Walks near the edges, each with its digest on the host or its panic's message.
fn walks() -> Vec<(Walk, Result<u32, String>)> {
    let (values, mut random) = (values(), fastrand::Rng::with_seed(2));
    let steps = [
        0,
        1,
        2,
        5,
        129,
        usize::MAX,
        usize::MAX - 2,
        1 << 61,
        1 << 63,
    ];
    let mut draw = |form| {
        let (step, rounds) = (steps[random.usize(..steps.len())], random.usize(..40));
        let ends_at_edge =
            LEN.wrapping_sub(rounds.wrapping_sub(random.usize(..3)).wrapping_mul(step));
        let first = [random.usize(..LEN), ends_at_edge][random.usize(..2)];
        Walk {
            form,
            first,
            step,
            rounds,
        }
    };
    let on_host = |walk: Walk| {
        let outcome = catch_unwind(|| walk.digest(&values));
        (walk, outcome.map_err(|panic| *panic.downcast().unwrap()))
    };
    // The hook would print a backtrace for each, and belongs to the whole process.
    let hook = take_hook();
    set_hook(Box::new(|_| ()));
    let all = (0..100 * Walk::FORMS)
        .map(|i| on_host(draw(i % Walk::FORMS)))
        .collect();
    set_hook(hook);
    all
}

#[test]
fn loops_give_the_hosts_results_and_panics() {
    in_child(&[], || {
        let (device, kernels) = open().unwrap();
        let (fine, failing): (Vec<_>, Vec<_>) = walks().into_iter().partition(|it| it.1.is_ok());
        assert!(fine.len() > 100 && failing.len() > 100);
        let values = device.upload(&values()).unwrap();
        let run = |walks: &[Walk]| {
            let mut digests = device.zeroed(walks.len())?;
            kernels.launch(
                Launch::over(walks.len()),
                digest(&values, &device.upload(walks)?, &mut digests),
            )?;
            digests.to_vec()
        };

        let (walks, expected): (Vec<_>, Vec<_>) = fine
            .into_iter()
            .map(|(walk, it)| (walk, it.unwrap()))
            .unzip();
        assert_eq!(run(&walks).unwrap(), expected);
        // A GPU survives only one panic.
        let count = if device.is_simulator() {
            failing.len()
        } else {
            1
        };
        for (walk, expected) in failing.into_iter().take(count) {
            let report = run(&[walk]).expect_err(&format!("{walk:?}")).to_string();
            assert!(
                report.contains(&expected.unwrap_err()),
                "{walk:?}: {report}"
            );
        }
    });
}

#[test]
fn an_index_that_wraps_back_into_bounds_still_panics() {
    isolated(|| {
        let walk = Walk {
            form: 0,
            first: 3,
            step: 1 << 62,
            rounds: 5,
        };
        let message = panic_of(|device, kernels| {
            let (values, walks) = (device.upload(&values())?, device.upload(&[walk])?);
            kernels.launch(
                Launch::over(1),
                digest(&values, &walks, &mut device.zeroed(1)?),
            )
        });
        assert!(
            message.ends_with("the index is 4611686018427387907"),
            "{message}"
        );
    });
}

#[test]
fn inverse_roots_have_the_hosts_bits() -> Result<()> {
    let (device, kernels) = open()?;
    let mut inputs = cpu::data::random(3, 4000, |random| f32::from_bits(random.u32(..)));
    let near_powers = (0..512)
        .flat_map(|top: u32| (0..8).map(move |low| (top << 23).wrapping_add(low).wrapping_sub(4)));
    inputs.extend(near_powers.map(f32::from_bits));
    let (values, mut roots) = (device.upload(&inputs)?, device.zeroed(inputs.len())?);
    kernels.launch(
        Launch::over(inputs.len()),
        inverse_roots(&values, &mut roots),
    )?;
    let bits = |x: f32| (!x.is_nan()).then(|| x.to_bits());
    for (x, found) in inputs.into_iter().zip(roots.to_vec()?) {
        assert_eq!(found.map(bits), roots_of(x).map(bits), "{:#x}", x.to_bits());
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn every_inverse_root_is_right() -> Result<()> {
    let (device, kernels) = open()?;
    let mut wrong = device.zeroed(1)?;
    kernels.launch(Launch::over(1 << 20), count_wrong_inverse_roots(&mut wrong))?;
    assert_eq!(wrong.to_vec()?, [0]);
    Ok(())
}
