use runtime_kernels::saxpy;
use warpsmith::{Device, Launch, Result};

use crate::{assert_says, count, open};

#[test]
fn values_survive_the_round_trip() -> Result<()> {
    let values = [(1u8, Some(u128::MAX), 'é'), (2, None, 'z')];
    assert_eq!(Device::open()?.upload(&values)?.to_vec()?, values);
    Ok(())
}

#[test]
fn zeroed_and_filled_reach_every_element() -> Result<()> {
    let device = Device::open()?;
    for len in [1, 1366, 1367, 10_001] {
        assert_eq!(
            device.filled([1u8, 2, 3], len)?.to_vec()?,
            vec![[1, 2, 3]; len]
        );
        assert_eq!(device.zeroed::<[u8; 3]>(len)?.to_vec()?, vec![[0; 3]; len]);
    }
    Ok(())
}

#[test]
fn copies_touch_only_their_slice() -> Result<()> {
    let device = Device::open()?;
    let (source, mut target) = (device.upload(&count(8))?, device.filled(9, 8)?);
    target.slice_mut(1..3).copy_from(source.slice(5..=6))?;
    target.slice_mut(4..).slice_mut(..1).write(&[7])?;
    target.slice_mut(6..7).zero()?;
    assert_eq!(target.to_vec()?, [9, 5, 6, 9, 7, 9, 0, 9]);

    let mut tail = [0; 2];
    source.slice(2..).slice(4..).read(&mut tail)?;
    assert_eq!(tail, [6, 7]);
    Ok(())
}

#[test]
fn one_half_of_a_buffer_can_feed_the_other() -> Result<()> {
    let (device, kernels) = open()?;
    let mut buffer = device.upload(&count(6))?;
    let (x, y) = buffer.split_at_mut(3);
    kernels.launch(Launch::over(3), saxpy(10, &x, y))?;
    assert_eq!(buffer.to_vec()?, [0, 1, 2, 3, 14, 25]);
    Ok(())
}

#[test]
fn any_slice_splits_at_its_16_byte_boundaries() -> Result<()> {
    let buffer = Device::open()?.upload(&count(14))?;
    for (start, end) in (0..5).flat_map(|start| (start..=14).map(move |end| (start, end))) {
        let (head, middle, tail) = buffer.slice(start..end).as_wide::<4>();
        assert_eq!(middle.address() % 16, 0);
        assert!(head.len() < 4 && tail.len() < 4);
        let wide = middle
            .to_vec()?
            .into_iter()
            .flat_map(|wide| wide.0)
            .collect();
        let parts = [head.to_vec()?, wide, tail.to_vec()?];
        assert_eq!(parts.concat(), count(14)[start..end]);
    }
    Ok(())
}

#[test]
#[should_panic = "range end index 5 out of range for slice of length 4"]
fn a_slice_cannot_leave_its_buffer() {
    Device::open().unwrap().zeroed::<u8>(4).unwrap().slice(1..5);
}

#[test]
fn empty_buffers_work() -> Result<()> {
    let (device, kernels) = open()?;
    let (x, mut y) = (device.upload::<u32>(&[])?, device.filled(1, 0)?);
    y.copy_from(&x)?;
    kernels.launch(Launch::over(32), saxpy(2, &x, &mut y))?;
    assert_eq!(y.to_vec()?, []);
    assert_eq!(device.upload(&[(); 3])?.to_vec()?.len(), 3);
    Ok(())
}

#[test]
fn a_copy_of_the_wrong_length_changes_nothing() -> Result<()> {
    let device = Device::open()?;
    let mut buffer = device.upload(&count(4))?;
    assert_says(buffer.write(&[7; 5]), &["5 elements into 4"]);
    assert_says(buffer.read(&mut [0; 3]), &["4 elements into 3"]);
    assert_says(buffer.copy_from(&device.zeroed(2)?), &["2 elements into 4"]);
    assert_eq!(buffer.to_vec()?, count(4));
    Ok(())
}

#[test]
fn running_out_of_memory_gives_the_figures_and_is_survived() -> Result<()> {
    let device = Device::open()?;
    let (held, total) = (device.upload(&count(4))?, device.properties().memory);
    let all = total.to_string();
    assert_says(
        device.zeroed::<u8>(total),
        &["out of device memory", &all, "free"],
    );
    assert_says(
        device.zeroed::<u64>(usize::MAX),
        &["147573952589676412920 bytes", &all],
    );
    assert_eq!(held.to_vec()?, count(4));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_buffer_can_hold_over_four_billion_elements() -> Result<()> {
    let len = (1 << 32) + 5;
    let mut buffer = Device::open()?.filled(3u8, len)?;
    buffer.slice_mut(len - 2..).write(&[4, 5])?;
    assert_eq!(buffer.slice(len - 4..).to_vec()?, [3, 3, 4, 5]);
    Ok(())
}
