//! Pinned and unified memory. On a GPU the slow kernels are still running when the host looks.

use runtime_kernels::{index, saxpy};
use warpsmith::testing::isolated;
use warpsmith::{Device, Error, HostBuffer, Launch, Result};

use crate::{LEN, assert_says, copy_slowly, count, open};

type Make = fn(&Device, u32, usize) -> Result<HostBuffer<u32>>;

const KINDS: [Make; 2] = [Device::pinned, Device::unified];

fn counting(device: &Device, make: Make) -> Result<HostBuffer<u32>> {
    let mut buffer = make(device, 0, LEN as usize)?;
    buffer.host_mut()?.copy_from_slice(&count(LEN));
    Ok(buffer)
}

#[test]
fn the_host_waits_to_read_what_a_kernel_writes() -> Result<()> {
    let (device, kernels) = open()?;
    let other = kernels.on(&device.new_stream()?);
    for make in KINDS {
        let (input, mut output) = (counting(&device, make)?, make(&device, 9, LEN as usize)?);
        input.prefetch()?;
        for kernels in [&kernels, &kernels, &other] {
            output.host_mut()?.fill(7);
            copy_slowly(kernels, &input, &mut output)?;
            let seen = std::thread::scope(|scope| scope.spawn(|| output.host()).join().unwrap())?;
            assert_eq!(seen, count(LEN));
        }
    }
    Ok(())
}

#[test]
fn the_host_waits_to_write_or_free_what_a_kernel_reads() -> Result<()> {
    let (device, kernels) = open()?;
    let other = kernels.on(&device.new_stream()?);
    for make in KINDS {
        let (mut input, mut output) = (counting(&device, make)?, device.zeroed(LEN as usize)?);
        copy_slowly(&other, &input, &mut output)?;
        input.host_mut()?.fill(7);
        assert_eq!(output.to_vec()?, count(LEN));

        copy_slowly(&other, &input, &mut output)?;
        drop(input);
        let _in_its_place = make(&device, 8, LEN as usize)?;
        assert_eq!(output.to_vec()?, [7; LEN as usize]);
    }
    Ok(())
}

#[test]
fn copies_and_fills_reach_every_kind_of_memory() -> Result<()> {
    let (device, kernels) = open()?;
    for (from, to) in KINDS
        .into_iter()
        .flat_map(|from| KINDS.map(|to| (from, to)))
    {
        let (first, mut last) = (counting(&device, from)?, to(&device, 9, LEN as usize)?);
        let (mut middle, mut slow) = (device.zeroed(LEN as usize)?, counting(&device, from)?);
        middle.copy_from(&first)?;
        kernels.launch(Launch::over(LEN), saxpy(2, &first, &mut middle))?;
        last.copy_from(&middle)?;
        assert_eq!(last.host()?[..3], [0, 3, 6]);

        copy_slowly(&kernels, &middle, &mut slow)?;
        last.slice_mut(..2).copy_from(slow.slice(3..5))?;
        last.slice_mut(2..3).zero()?;
        last.slice_mut(3..4).write(&[1])?;
        assert_eq!(last.slice(..5).to_vec()?, [9, 12, 0, 1, 12]);
    }
    Ok(())
}

#[test]
fn empty_and_impossible_sizes_are_handled() -> Result<()> {
    let device = Device::open()?;
    for make in KINDS {
        let mut empty = make(&device, 0, 0)?;
        empty.prefetch()?;
        assert_eq!(empty.host_mut()?, []);
        assert_says(
            make(&device, 0, usize::MAX / 2),
            &["out of pinned or unified memory"],
        );
    }
    Ok(())
}

#[test]
fn a_panic_on_a_dropped_stream_is_not_lost() {
    isolated(|| {
        let read = || {
            let (device, kernels) = open()?;
            let (values, mut output) = (device.upload(&count(4))?, device.pinned(0, 1)?);
            let call = index(0, 9, &values, &mut output);
            kernels
                .on(&device.new_stream()?)
                .launch(Launch::over(1), call)?;
            output.host().map(drop)
        };
        assert!(matches!(read(), Err(Error::Panic(_))));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_pinned_copy_is_only_queued_and_overlaps_a_kernel() {
    let test = || -> Result<()> {
        let (device, kernels) = open()?;
        let (slow, quick) = (device.new_stream()?, device.new_stream()?);
        let (input, mut output) = (device.upload(&count(LEN))?, device.zeroed(LEN as usize)?);
        let (mut late, mut early) = (
            device.pinned(0, input.len())?,
            device.pinned(0, input.len())?,
        );
        let call = runtime_kernels::slow_copy(50_000_000, &input, &mut output);
        kernels.on(&slow).launch(Launch::over(LEN), call)?;
        let end = slow.record()?;
        late.as_mut_slice().on(&slow).copy_from(&output)?;
        early.as_mut_slice().on(&quick).copy_from(&input)?;
        assert_eq!(early.host()?, count(LEN));
        assert!(!end.is_reached()?);
        assert_eq!(late.host()?, count(LEN));
        Ok(())
    };
    isolated(|| test().unwrap());
}
