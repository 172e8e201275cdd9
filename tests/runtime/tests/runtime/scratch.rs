//! Scratch memory that is kept between calls.

use warpsmith::{Error, Kernels, Result};

use crate::open;

/// The first element of the scratch memory, which is then set to `next`.
fn exchange(kernels: &Kernels, len: usize, next: u32) -> Result<u32> {
    kernels.with_scratch(len, |mut scratch| {
        assert!(scratch.len() >= len);
        let before = scratch.as_slice().to_vec()?[0];
        scratch.fill(next)?;
        Ok(before)
    })
}

#[test]
fn scratch_is_kept_until_it_grows() -> Result<()> {
    let (_, kernels) = open()?;
    assert_eq!(exchange(&kernels, 100, 1)?, 0);
    assert_eq!(exchange(&kernels.clone(), 10, 2)?, 1);
    assert_eq!(exchange(&kernels, 101, 3)?, 0);
    assert_eq!(exchange(&kernels, 102, 4)?, 3);
    Ok(())
}

#[test]
fn each_stream_and_type_has_its_own_scratch() -> Result<()> {
    let (device, kernels) = open()?;
    exchange(&kernels, 4, 1)?;
    assert_eq!(exchange(&kernels.on(&device.new_stream()?), 4, 2)?, 0);
    kernels.with_scratch(4, |mut scratch| scratch.fill(3i32))?;
    assert_eq!(exchange(&kernels, 4, 4)?, 1);
    Ok(())
}

#[test]
fn scratch_is_zero_again_after_a_failure() -> Result<()> {
    let (_, kernels) = open()?;
    exchange(&kernels, 4, 1)?;
    let failure = kernels.with_scratch(4, |mut scratch| scratch.write(&[7u32; 99]));
    assert!(matches!(failure, Err(Error::LengthMismatch { .. })));
    assert_eq!(exchange(&kernels, 4, 2)?, 0);
    Ok(())
}
