//! On a GPU the slow kernels here are still running when the next call is made.

use std::time::Duration;

use cuda_std::launch::Memory;
use runtime_kernels::{saxpy, slow_copy};
use warpsmith::testing::isolated;
use warpsmith::{Buffer, Kernels, Launch, Result, SliceMut};

use crate::{LEN, copy_slowly, count, open, slow_rounds};

/// Kernels on a second stream, a counting buffer and a zeroed one, both of the first stream.
fn two_streams() -> Result<(Kernels, Buffer<u32>, Buffer<u32>)> {
    let (device, kernels) = open()?;
    let other = kernels.on(&device.new_stream()?);
    Ok((
        other,
        device.upload(&count(LEN))?,
        device.zeroed(LEN as usize)?,
    ))
}

#[test]
fn a_read_waits_for_a_write_on_another_stream() -> Result<()> {
    let (other, input, mut output) = two_streams()?;
    copy_slowly(&other, &input, &mut output)?;
    assert_eq!(output.to_vec()?, count(LEN));
    Ok(())
}

#[test]
fn a_write_waits_for_a_read_on_another_stream() -> Result<()> {
    let (other, mut input, mut output) = two_streams()?;
    copy_slowly(&other, &input, &mut output)?;
    input.fill(7)?;
    assert_eq!(output.to_vec()?, count(LEN));
    Ok(())
}

#[test]
fn a_call_keeps_its_order_when_its_input_is_used_before_its_launch() -> Result<()> {
    let (device, kernels) = open()?;
    let (mut input, other) = (device.upload(&count(LEN))?, device.new_stream()?);
    let (mut output, mut copy) = (device.zeroed(input.len())?, device.zeroed(input.len())?);
    let call = slow_copy(slow_rounds(&device), &input, &mut output);
    copy.as_mut_slice().on(&other).copy_from(&input)?;
    kernels.launch(Launch::over(LEN), call)?;
    input.as_mut_slice().on(&other).zero()?;
    assert_eq!([output.to_vec()?, copy.to_vec()?], [count(LEN), count(LEN)]);
    Ok(())
}

#[test]
fn a_region_knows_who_has_used_it_since_it_was_taken() -> Result<()> {
    let (other, input, mut output) = two_streams()?;
    let region = (&input).region();
    assert_ne!(region.sole_user.get(), 0);
    copy_slowly(&other, &input, &mut output)?;
    assert_eq!(region.sole_user.get(), 0);
    Ok(())
}

#[test]
fn a_launch_outlives_its_input_its_stream_and_its_module() -> Result<()> {
    let (other, input, mut output) = two_streams()?;
    copy_slowly(&other, &input, &mut output)?;
    drop(input);
    let _in_its_place = warpsmith::Device::open()?.filled(7u32, LEN as usize)?;
    drop(other);
    assert_eq!(output.to_vec()?, count(LEN));
    Ok(())
}

#[test]
fn parts_of_one_buffer_are_written_on_many_streams() -> Result<()> {
    let (device, kernels) = open()?;
    let (input, mut output) = (
        device.upload(&count(LEN))?,
        device.zeroed(40 * LEN as usize)?,
    );
    let streams = Result::<Vec<_>>::from_iter((0..8).map(|_| device.new_stream()))?;
    for (part, stream) in streams.iter().cycle().take(40).enumerate() {
        let part = output.slice_mut(part * input.len()..(part + 1) * input.len());
        copy_slowly(&kernels.on(stream), &input, part)?;
    }
    assert_eq!(output.to_vec()?, count(LEN).repeat(40));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn streams_overlap_where_their_buffers_do_not_conflict() {
    // Another test that loaded a module would make the two streams wait for each other.
    isolated(|| assert!(copy_overtakes_kernel().unwrap()));
}

fn copy_overtakes_kernel() -> Result<bool> {
    let (device, kernels) = open()?;
    let (input, mut output) = (
        device.upload(&count(LEN))?,
        device.zeroed(2 * LEN as usize)?,
    );
    let (slow, quick) = (device.new_stream()?, device.new_stream()?);
    let (first, second) = output.split_at_mut(input.len());
    let start = slow.record()?;
    kernels
        .on(&slow)
        .launch(Launch::over(LEN), slow_copy(50_000_000, &input, first))?;
    let end = slow.record()?;
    second.on(&quick).copy_from(&input)?;
    let copied = quick.record()?;
    Ok(copied.since(&start)? < end.since(&start)?)
}

#[test]
fn events_order_and_time_streams() -> Result<()> {
    let (other, input, mut output) = two_streams()?;
    let (stream, waiting) = (other.device().stream(), other.device().new_stream()?);
    let start = stream.record()?;
    copy_slowly(&other, &input, &mut output)?;
    let end = stream.record()?;
    waiting.wait(&end)?;
    waiting.record()?.synchronize()?;
    assert!(end.is_reached()?);
    assert!(end.since(&start)? > Duration::ZERO);
    Ok(())
}

#[test]
fn threads_share_kernels_and_buffers() -> Result<()> {
    let (device, kernels) = open()?;
    let (x, mut y) = (
        device.upload(&count(LEN))?,
        device.zeroed(2 * LEN as usize)?,
    );
    let (first, second) = y.split_at_mut(x.len());
    let other = kernels.on(&device.new_stream()?);
    let add = |kernels: &Kernels, mut y: SliceMut<u32>| {
        (0..50).try_for_each(|_| kernels.launch(Launch::over(LEN), saxpy(1, &x, &mut y)))
    };
    std::thread::scope(|scope| {
        let threads = [
            scope.spawn(|| add(&kernels, first)),
            scope.spawn(|| add(&other, second)),
        ];
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })?;
    let sums = std::thread::spawn(move || y.to_vec()).join().unwrap()?;
    assert_eq!(sums, Vec::from_iter((0..2 * LEN).map(|i| i % LEN * 50)));
    Ok(())
}
