//! A program that names nothing of this crate still links, and reaches a device.

use cust::prelude::*;
use warpsmith as _;

#[test]
fn one_line_is_enough() -> cust::error::CudaResult<()> {
    let _context = cust::quick_init()?;
    let buffer = DeviceBuffer::from_slice(&[1u32, 2, 3])?;
    assert_eq!(buffer.as_host_vec()?, [1, 2, 3]);
    Ok(())
}
