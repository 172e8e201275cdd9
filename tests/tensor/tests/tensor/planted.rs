//! The simulator reports a missing wait at its lines, and passes the same kernel with the wait.

use cuda_std::bf16;
use tensor_kernels::planted::{Skip, Stage, square_twice, swap_neighbours};
use warpsmith::sim::Kind;
use warpsmith::testing::simulated;
use warpsmith::{Error, Launch, Result, TensorMap};

use crate::open;

fn square(skip: Skip) -> Result<Vec<f32>> {
    let (device, kernels) = open()?;
    let (a, mut firsts) = (device.filled(bf16::ONE, 64 * 64)?, device.zeroed(128)?);
    let map = TensorMap::new(&device, &a, [64, 64])?;
    let launch = Launch::new(1, 128).shared_bytes(size_of::<Stage>());
    // SAFETY: the launch is as the kernel describes, and only the simulator is given a bug.
    kernels.launch(launch, unsafe { square_twice(map, &mut firsts, skip) })?;
    firsts.to_vec()
}

fn swap(skip: Skip) -> Result<Vec<f32>> {
    let (device, kernels) = open()?;
    let input = device.upload(&Vec::from_iter((0..32).map(|it| it as f32)))?;
    let mut output = device.zeroed(32)?;
    // SAFETY: as in `square`.
    kernels.launch(Launch::new(1, 32), unsafe {
        swap_neighbours(&input, &mut output, skip)
    })?;
    output.to_vec()
}

/// Checks that `run` is reported as `kind`, at lines of the kernel that hold each of `code`.
fn reported(run: impl FnOnce() -> Result<Vec<f32>>, kind: Kind, code: &[&str]) {
    simulated(|| {
        let Err(Error::Fault(report)) = run() else {
            panic!("the bug was not reported");
        };
        let source = Vec::from_iter(include_str!("../../kernels/src/planted.rs").lines());
        let lines = Vec::from_iter(
            report
                .locations()
                .iter()
                .map(|it| source[it.line as usize - 1]),
        );
        assert_eq!(report.kind(), kind, "{report}");
        for code in code {
            assert!(
                lines.iter().any(|line| line.contains(code)),
                "{code} in {report}"
            );
        }
    });
}

#[test]
fn with_every_wait_the_kernels_are_clean() -> Result<()> {
    assert_eq!(square(Skip::Nothing)?, [256.0; 128]);
    assert_eq!(swap(Skip::Nothing)?[..4], [1.0, 0.0, 3.0, 2.0]);
    Ok(())
}

#[test]
fn a_tile_read_before_its_copy_lands() {
    reported(
        || square(Skip::Landing),
        Kind::Race,
        &["tile.load", "multiply"],
    );
}

#[test]
fn a_stage_overwritten_in_use() {
    reported(
        || square(Skip::Release),
        Kind::Race,
        &["tile.load", "multiply"],
    );
}

#[test]
fn sums_read_before_their_wait() {
    reported(
        || square(Skip::Product),
        Kind::Race,
        &["multiply", "*out ="],
    );
}

#[test]
fn a_barrier_that_expects_too_many_bytes() {
    reported(|| square(Skip::Bytes), Kind::Deadlock, &["full.wait"]);
}

#[test]
fn a_barrier_does_not_wait_for_a_threads_copies() {
    reported(
        || swap(Skip::Landing),
        Kind::Race,
        &["async_copy::start", ".read()"],
    );
}
