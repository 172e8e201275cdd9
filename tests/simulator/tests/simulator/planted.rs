//! Each planted bug is reported at its line, and each mended twin is clean.

use std::num::NonZero;

use simulator_kernels::races::rotate_with_one_barrier;
use simulator_tests::{PLANTED, Planted};
use warpsmith::sim::{Kind, Report, with_settings};
use warpsmith::testing::{in_child, simulated};
use warpsmith::{Cooperative, Error, Launch};

use crate::kernels;

fn named(name: &str) -> &'static Planted {
    PLANTED.iter().find(|planted| planted.name == name).unwrap()
}

fn report(kernels: &warpsmith::Kernels, planted: &Planted) -> Result<Report, String> {
    match with_settings(
        |settings| settings.budget = 1_000_000,
        || planted.run(kernels, true),
    ) {
        Err(Error::Fault(report)) => Ok(*report),
        other => Err(format!("{} gives {other:?}", planted.name)),
    }
}

/// The lines of a kernel that a comment marks with `kind`.
fn marked(planted: &Planted, kind: Kind) -> Vec<u32> {
    let (start, mark) = (
        format!("fn plant_{}<", planted.name),
        format!("// {kind:?}"),
    );
    let lines = (1..)
        .zip(planted.source.lines())
        .skip_while(|(_, line)| !line.contains(&start));
    lines
        .take_while(|&(_, line)| line != "}")
        .filter(|(_, line)| line.ends_with(&mark))
        .map(|line| line.0)
        .collect()
}

#[test]
fn every_bug_is_reported_at_its_line() {
    simulated(|| {
        let kernels = kernels();
        let check = |planted: &Planted| {
            let report = report(&kernels, planted)?;
            let count = if report.kind() == Kind::Race { 2 } else { 1 };
            let places = &report.locations()[..count];
            let mut lines: Vec<u32> = places.iter().map(|place| place.line).collect();
            lines.sort();
            lines.dedup();
            let in_users_file = places
                .iter()
                .all(|place| place.file.contains("kernels/src/"));
            if lines == marked(planted, report.kind()) && in_users_file {
                Ok(())
            } else {
                Err(report.to_string())
            }
        };
        let wrong: Vec<String> = PLANTED
            .iter()
            .filter_map(|planted| check(planted).err())
            .collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    });
}

#[test]
fn every_mended_twin_is_clean() {
    let kernels = kernels();
    PLANTED
        .iter()
        .for_each(|planted| planted.run(&kernels, false).unwrap());
}

#[test]
fn reports_do_not_depend_on_the_number_of_cores() {
    simulated(|| {
        let kernels = kernels();
        for planted in PLANTED {
            let [one, many] = [1, 8].map(|threads| {
                let run = || report(&kernels, planted).unwrap().to_string();
                with_settings(
                    |settings| settings.threads = NonZero::new(threads).unwrap(),
                    run,
                )
            });
            assert_eq!(one, many);
        }
    });
}

#[test]
fn a_race_names_the_kernel_both_threads_and_the_memory() {
    simulated(|| {
        let text = report(&kernels(), named("blocks_share_output"))
            .unwrap()
            .to_string();
        for part in [
            "data race on global memory in kernel `blocks_share_output`",
            "thread (0, 0, 0) of block (1, 0, 0) writes 4 bytes at offset 0 of a device buffer of 512 bytes",
            "thread (0, 0, 0) of block (0, 0, 0) writes it",
        ] {
            assert!(text.contains(part), "{text}");
        }
    });
}

#[test]
fn a_missing_grid_barrier_is_a_race_in_any_grid() {
    simulated(|| {
        let kernels = kernels();
        for (blocks, is_first) in (2..=5).flat_map(|blocks| [(blocks, true), (blocks, false)]) {
            let mut values = kernels.device().zeroed(64 * blocks).unwrap();
            let call = rotate_with_one_barrier(Cooperative, &mut values, is_first);
            match kernels.launch(Launch::new(blocks, 64), call) {
                Err(Error::Fault(report)) => assert_eq!(report.kind(), Kind::Race),
                other => panic!("{blocks} blocks give {other:?}"),
            }
        }
    });
}

#[test]
fn the_environment_turns_the_checks_off() {
    in_child(
        &[
            ("WARPSMITH_DEVICE", "sim".as_ref()),
            ("WARPSMITH_SIM_CHECKS", "off".as_ref()),
        ],
        || {
            let kernels = kernels();
            for name in ["blocks_share_output", "sum_into_fresh", "barrier_in_branch"] {
                named(name).run(&kernels, true).unwrap();
            }
            assert_eq!(
                report(&kernels, named("read_past_end")).unwrap().kind(),
                Kind::OutOfBounds
            );
        },
    );
}
