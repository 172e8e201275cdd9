//! Buffers that another library allocated.

use std::error::Error;
use std::sync::Arc;

use warpsmith::Device;
use warpsmith::cust::prelude::*;

use crate::{LEN, assert_says, copy_slowly, count, open};

#[test]
fn adopted_memory_is_kept_until_its_work_is_done_and_never_freed() -> Result<(), Box<dyn Error>> {
    let (device, kernels) = open()?;
    let (other, input) = (
        kernels.on(&device.new_stream()?),
        device.upload(&count(LEN))?,
    );
    let (theirs, keeper) = (
        DeviceBuffer::from_slice(&[7u32; 1 + LEN as usize])?,
        Arc::new(()),
    );
    // SAFETY: `theirs` outlives the buffer, and is left alone meanwhile.
    let mut ours = unsafe {
        device.adopt(
            theirs.as_device_ptr().as_raw() + 4,
            input.len(),
            keeper.clone(),
        )
    }?;
    copy_slowly(&other, &input, &mut ours)?;
    let end = other.device().stream().record()?;
    assert_eq!(Arc::strong_count(&keeper), 2);
    drop(ours);
    assert!(end.is_reached()?);
    assert_eq!(Arc::strong_count(&keeper), 1);
    assert_eq!(theirs.as_host_vec()?, [vec![7], count(LEN)].concat());
    Ok(())
}

#[test]
fn an_address_that_cannot_be_right_is_refused() -> warpsmith::Result<()> {
    let device = Device::open()?;
    let (buffer, on_host) = (device.zeroed::<u32>(4)?, [0u32; 4]);
    let address = buffer.as_slice().address();
    // SAFETY: each of these is refused or empty.
    let adopt = |address, len| unsafe { device.adopt::<u32>(address, len, ()) };
    assert_says(adopt(address + 2, 1), &["not aligned"]);
    assert_says(adopt(address, 1 << 50), &["has not allocated"]);
    assert_says(adopt(address, usize::MAX), &["end of the address space"]);
    assert_says(adopt(on_host.as_ptr() as u64, 4), &["has not allocated"]);
    assert_says(adopt(0, 1), &["has not allocated"]);
    assert_eq!(adopt(0, 0)?.to_vec()?, []);
    Ok(())
}
