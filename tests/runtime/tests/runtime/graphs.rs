//! Capturing work, and replaying it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use runtime_kernels::{SETTING, index, rotate, saxpy};
use warpsmith::testing::isolated;
use warpsmith::{Cooperative, Device, Error, Kernels, Launch, Result, Slice, SliceMut};

use crate::{LEN, assert_says, copy_slowly, count, open};

fn add<'a>(
    kernels: &Kernels,
    x: impl Into<Slice<'a, u32>>,
    y: impl Into<SliceMut<'a, u32>>,
) -> Result<()> {
    kernels.launch(Launch::over(LEN), saxpy(1, x.into(), y.into()))
}

#[test]
fn work_runs_at_each_replay_on_the_buffers_new_contents() -> Result<()> {
    let (device, kernels) = open()?;
    let (mut x, mut y) = (device.pinned(1, 4)?, device.zeroed(4)?);
    let mut result = device.pinned(0, 4)?;
    let mut graph = device.capture(|| {
        y.slice_mut(..1).zero()?;
        y.slice_mut(1..2).fill(100)?;
        add(&kernels, &x, &mut y)?;
        result.copy_from(&y)
    })?;
    drop(kernels);
    assert_eq!(y.to_vec()?, [0; 4]);
    for (value, expected) in [(2, [2, 102, 2, 2]), (3, [3, 103, 5, 5])] {
        x.host_mut()?.fill(value);
        graph.replay((&mut result, &x, &mut y))?;
        assert_eq!(result.host()?, expected);
    }
    Ok(())
}

#[test]
fn a_replay_must_borrow_all_that_the_graph_uses() -> Result<()> {
    let (device, kernels) = open()?;
    let (x, mut y) = (device.filled(1, 4)?, device.zeroed(8)?);
    let mut graph = device.capture(|| add(&kernels, &x, y.slice_mut(4..)))?;
    assert_says(graph.replay(&mut y), &["reads 16 bytes", "`&buffer`"]);
    assert_says(
        graph.replay((&x, &y)),
        &["writes 16 bytes", "`&mut buffer`"],
    );
    assert_says(graph.replay((&x, y.slice_mut(..7))), &["not lent"]);
    graph.replay((vec![&x], y.slice_mut(3..)))?;
    drop(x);
    let in_its_place = device.filled(7u32, 4)?;
    assert_says(graph.replay((&in_its_place, &mut y)), &["dropped"]);
    assert_eq!(y.to_vec()?, [0, 0, 0, 0, 1, 1, 1, 1]);
    Ok(())
}

#[test]
fn a_replay_takes_the_slices_that_the_capture_took() -> Result<()> {
    let device = Device::open()?;
    let mut buffer = device.zeroed(5)?;
    let (mut first, rest) = buffer.split_at_mut(1);
    let (mut second, rest) = rest.split_at(1);
    let (mut unused, mut last) = rest.split_at(1);
    let mut graph = device.capture(|| {
        last.fill(3)?;
        first.fill(1)?;
        second.fill(2)
    })?;
    assert_says(
        graph.replay((&mut first, &second, &mut unused, &mut last)),
        &["writes 8 bytes", "not lent"],
    );
    assert_says(graph.replay((&mut second, &mut last)), &["not lent"]);
    graph.replay((last, second, first))?;
    assert_eq!(buffer.to_vec()?, [1, 2, 0, 3, 3]);
    Ok(())
}

#[test]
fn buffers_made_in_a_capture_are_initialised_by_each_replay() -> Result<()> {
    let (device, kernels) = open()?;
    let (x, mut kept) = (device.filled(1, 2)?, None);
    let mut graph = device.capture(|| {
        let mut temporary = device.upload(&[10, 20])?;
        add(&kernels, &x, &mut temporary)?;
        add(&kernels, &temporary, kept.insert(device.zeroed(2)?))
    })?;
    let mut kept = kept.unwrap();
    assert_says(kept.to_vec(), &["until its graph is replayed"]);
    let mut reader = device.capture(|| device.zeroed(2)?.copy_from(&kept))?;
    assert_says(reader.replay(&kept), &["until its graph is replayed"]);
    for _ in 0..2 {
        graph.replay((&x, &mut kept))?;
        assert_eq!(kept.to_vec()?, [11, 21]);
    }
    reader.replay(&kept)
}

#[test]
fn branches_and_replays_follow_the_work_that_they_conflict_with() -> Result<()> {
    let (device, kernels) = open()?;
    let other = kernels.on(&device.new_stream()?);
    let zeros = || device.zeroed(LEN as usize);
    let (input, mut a, mut b, mut c) = (device.upload(&count(LEN))?, zeros()?, zeros()?, zeros()?);
    let mut graph = device.capture(|| {
        copy_slowly(&other, &a, &mut b)?;
        a.as_mut_slice().zero()?;
        c.copy_from(&b)
    })?;
    copy_slowly(&other, &input, &mut a)?;
    graph.replay((&mut a, &mut b, &mut c))?;
    drop(graph);
    assert_eq!(
        c.as_slice().on(other.device().stream()).to_vec()?,
        count(LEN)
    );
    assert_eq!(a.to_vec()?, [0; LEN as usize]);
    Ok(())
}

#[test]
fn a_graph_has_scratch_memory_of_its_own() -> Result<()> {
    let (device, kernels) = open()?;
    let (one, mut seen) = (device.filled(1, 99)?, device.zeroed(1)?);
    let tick = |len, mut seen: SliceMut<u32>| {
        kernels.with_scratch(len, |mut scratch| {
            add(&kernels, &one, scratch.slice_mut(..1))?;
            seen.copy_from(scratch.as_slice().slice(..1))
        })
    };
    tick(1, seen.as_mut_slice())?;
    let mut graph = device.capture(|| (0..2).try_for_each(|_| tick(1, seen.as_mut_slice())))?;
    for replay in 1..=3 {
        // This makes the stream's scratch memory grow.
        tick(30 * replay as usize, seen.as_mut_slice())?;
        graph.replay((&one, &mut seen))?;
        assert_eq!(seen.to_vec()?, [2 * replay]);
    }
    Ok(())
}

#[test]
fn a_cooperative_kernel_stays_cooperative() -> Result<()> {
    let (device, kernels) = open()?;
    let mut values = device.upload(&count(128))?;
    let mut capture = |grid: u32| {
        device
            .capture(|| kernels.launch(Launch::new(grid, 32), rotate(Cooperative, 3, &mut values)))
    };
    assert_says(capture(1 << 20), &["cannot run cooperatively"]);
    let mut graph = capture(4)?;
    (0..2).try_for_each(|_| graph.replay(&mut values))?;
    assert_eq!(values.to_vec()?, Vec::from_iter((6..128).chain(0..6)));
    Ok(())
}

#[test]
fn what_a_graph_cannot_hold_is_refused() -> Result<()> {
    let (device, kernels) = open()?;
    let (buffer, pinned) = (device.filled(1u8, 1)?, device.pinned(0u8, 1)?);
    let (stream, event) = (device.stream(), device.stream().record()?);
    let mut empty = device.capture(|| Ok::<_, Error>(()))?;
    let mut graph = device.capture(|| {
        for result in [
            buffer.to_vec().map(drop),
            buffer.as_slice().lend(stream).map(drop),
            pinned.host().map(drop),
            device.unified(0u8, 1).map(drop),
            stream.record().map(drop),
            stream.wait(&event),
            kernels.set(&SETTING, &2),
            device.capture(|| Ok(())).map(drop),
            empty.replay(()),
        ] {
            assert_says(result, &["cannot be captured"]);
        }
        Ok::<_, Error>(())
    })?;
    graph.replay(())
}

#[test]
fn a_capture_ends_with_its_closure_and_leaves_other_threads_alone() -> Result<()> {
    let (device, kernels) = open()?;
    let (x, mut y) = (device.filled(1, 1)?, device.zeroed(1)?);
    let elsewhere = || {
        add(&kernels, &x, &mut y)?;
        device.synchronize()?;
        drop(open()?);
        y.to_vec()
    };
    let failed = device.capture(|| {
        assert_eq!(
            std::thread::scope(|scope| scope.spawn(elsewhere).join().unwrap())?,
            [1]
        );
        device.zeroed(2)?.copy_from(&x)
    });
    assert_says(failed, &["cannot copy"]);
    let panicking = || device.capture::<Error>(|| panic!("on purpose"));
    assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
    add(&kernels, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [2]);
    Ok(())
}

#[test]
fn a_panic_in_a_replay_is_reported_and_ends_the_graph() {
    let test = |device: Device, kernels: Kernels| -> Result<()> {
        let (values, mut output) = (device.upload(&count(4))?, device.zeroed(1)?);
        let mut graph = device
            .capture(|| kernels.launch(Launch::over(1), index(0, 9, &values, &mut output)))?;
        for _ in 0..2 {
            let replayed = graph.replay((&values, &mut output));
            assert_says(
                replayed.and_then(|()| device.synchronize()),
                &["the len is 4 but the index is 9"],
            );
        }
        Ok(())
    };
    isolated(|| {
        open()
            .and_then(|(device, kernels)| test(device, kernels))
            .unwrap()
    });
}
