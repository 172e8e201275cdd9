//! Every element of an output has exactly one owner, whatever the launch's shape.

use cuda_std::launch::Call;
use safety_kernels::outputs::*;
use warpsmith::testing::isolated;
use warpsmith::{Error, Launch, Result, SliceMut};

use crate::{open, panic_of};

/// Shapes that are too small, too large, exact or one short, and that use every axis.
fn launches(rows: usize, columns: usize) -> Vec<Launch> {
    let mut random = fastrand::Rng::with_seed((rows * columns) as u64);
    let mut dims = |most: [u32; 3]| most.map(|most| random.u32(1..=most));
    let mut all = Vec::from_iter((0..8).map(|_| Launch::new(dims([4, 3, 2]), dims([9, 5, 2]))));
    let (rows, columns) = (rows.max(2), columns.max(2));
    all.extend([
        Launch::new(1, 1),
        Launch::over(rows * columns),
        Launch::over((columns, rows)),
        Launch::over((columns, rows, 2)),
        Launch::new(rows * columns, 1),
        Launch::new(rows * columns - 1, 1),
        Launch::new((columns, rows - 1), 1),
        Launch::new((columns - 1, rows), 1),
        Launch::new((columns.div_ceil(3), rows.div_ceil(2)), 1),
        Launch::new(((columns - 1).div_ceil(3), rows / 2), 1),
    ]);
    all
}

/// Checks that `mark` reaches each element once, and none beside them.
fn marks_once(mark: impl for<'a> Fn(SliceMut<'a, u32>, [usize; 2]) -> Call<'a>) -> Result<()> {
    let (device, kernels) = open()?;
    for [rows, columns] in [[0, 3], [3, 0], [1, 1], [1, 40], [33, 1], [7, 10]] {
        let len = rows * columns;
        let expected = Vec::from_iter((0..=len as u32).chain([0]));
        for launch in launches(rows, columns) {
            let mut output = device.zeroed(len + 2)?;
            kernels.launch(launch, mark(output.slice_mut(1..=len), [rows, columns]))?;
            assert_eq!(output.to_vec()?, expected, "{rows} × {columns}, {launch:?}");
        }
    }
    Ok(())
}

#[test]
fn each() -> Result<()> {
    marks_once(|output, _| mark_each(output))
}

#[test]
fn each_2d() -> Result<()> {
    marks_once(|output, shape| mark_each_2d((output, shape)))
}

#[test]
fn tiles() -> Result<()> {
    marks_once(|output, shape| mark_tiles((output, shape)))
}

#[test]
fn per_block() -> Result<()> {
    marks_once(|output, _| mark_blocks(output))
}

#[test]
fn a_launch_may_cover_one_output_and_not_the_other() -> Result<()> {
    let (device, kernels) = open()?;
    for lens in [[8, 20], [20, 8], [8, 5]] {
        let (mut first, mut second) = (device.zeroed(lens[0])?, device.zeroed(lens[1])?);
        kernels.launch(Launch::new(1, 8), mark_both(&mut first, &mut second))?;
        let expected = lens.map(|len| Vec::from_iter(1..=len as u32));
        assert_eq!([first.to_vec()?, second.to_vec()?], expected);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn positions_past_32_bits_do_not_wrap_into_the_output() -> Result<()> {
    let (device, kernels) = open()?;
    let (mut output, launch) = (device.zeroed(6)?, Launch::new((1 << 22) + 1, 1024));
    kernels.launch(launch, mark_each(&mut output))?;
    kernels.launch(launch, mark_each_2d((&mut output, [2, 3])))?;
    kernels.launch(launch, mark_tiles((&mut output, [2, 3])))?;
    assert_eq!(output.to_vec()?, [3, 6, 9, 12, 15, 18]);
    Ok(())
}

#[test]
fn a_launch_whose_thread_count_would_wrap_is_refused() -> Result<()> {
    let (device, kernels) = open()?;
    let launch = Launch::new((1 << 30, 1 << 15, 1 << 15), 16);
    let result = kernels.launch(launch, mark_each(&mut device.zeroed(1)?));
    assert!(
        matches!(result, Err(Error::TooManyThreads { .. })),
        "{result:?}"
    );
    Ok(())
}

#[test]
#[should_panic = "`mark_each_2d` was given 6 elements as a 2 × 4 matrix"]
fn a_matrix_must_fill_its_buffer() {
    let (device, _) = open().unwrap();
    drop(mark_each_2d((&mut device.zeroed(6).unwrap(), [2, 4])));
}

#[test]
fn a_misfit_is_blamed_on_the_callers_line() {
    // The hook would also see the panics of other tests.
    warpsmith::testing::in_child(&[], || {
        let (sender, places) = std::sync::mpsc::channel();
        let mut output = open().unwrap().0.zeroed(6).unwrap();
        std::panic::set_hook(Box::new(move |panic| {
            _ = sender.send(panic.location().map(|at| (at.file().to_owned(), at.line())));
        }));
        let line = line!() + 1;
        let misfit = || drop(mark_each_2d((&mut output, [2, 4])));
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(misfit));
        drop(std::panic::take_hook());
        assert_eq!(places.try_recv(), Ok(Some((file!().into(), line))));
    });
}

#[test]
#[should_panic = "a side is at most 2147483647"]
fn a_matrix_whose_size_would_wrap_is_refused() {
    let (device, _) = open().unwrap();
    drop(mark_each_2d((
        &mut device.zeroed(0).unwrap(),
        [1 << 32, 1 << 32],
    )));
}

#[test]
fn a_thread_cannot_write_into_the_next_tile() {
    isolated(|| {
        let message = panic_of(|device, kernels| {
            kernels.launch(
                Launch::new(1, 1),
                write_tile_row(2, (&mut device.zeroed(12)?, [4, 3])),
            )
        });
        assert_eq!(
            message,
            "index out of bounds: the len is 2 but the index is 2"
        );
    });
}

#[test]
fn a_column_cannot_run_into_the_next_row() {
    isolated(|| {
        let message = panic_of(|device, kernels| {
            let (input, mut output) = (device.zeroed(12)?, device.zeroed(1)?);
            kernels.launch(Launch::over(1), pick((&input, [4, 3]), 0, 3, &mut output))
        });
        assert_eq!(
            message,
            "index out of bounds: the len is 3 but the index is 3"
        );
    });
}

#[test]
fn buffers_can_be_dropped_and_read_while_a_launch_is_in_flight() -> Result<()> {
    let (device, kernels) = open()?;
    let len = if device.is_simulator() { 100 } else { 100_000 };
    let (input, mut output) = (device.filled(7, 1)?, device.zeroed(len)?);
    let elsewhere = kernels.on(&device.new_stream()?);
    elsewhere.launch(Launch::new(1, 1), mark_each(&mut output))?;
    elsewhere.launch(
        Launch::new(1, 1),
        pick((&input, [1, 1]), 0, 0, output.slice_mut(1..)),
    )?;
    drop((input, elsewhere));
    let _in_its_place = device.filled(9u32, 1)?;
    assert_eq!(output.to_vec()?, [vec![1], vec![7; len - 1]].concat());
    Ok(())
}
