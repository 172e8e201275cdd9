//! Runs a kernel on another library's memory, and lends that library a buffer. Here it is `cust`.

use anyhow::Result;
use warpsmith::Device;
use warpsmith::cust::memory::AsyncCopyDestination;
use warpsmith::cust::memory::{DeviceBuffer, DevicePointer, DeviceSlice};

/// Run with `cargo run --example lending`.
pub fn main() -> Result<()> {
    let device = Device::open()?;
    let (kernels, stream) = (cpu::load(&device)?, device.stream());
    device.bind()?;
    let theirs = DeviceBuffer::from_slice(&[1.0f32, 2.0, 3.0])?;

    let (address, len) = (theirs.as_device_ptr().as_raw(), theirs.len());
    // SAFETY: the memory holds `len` floats, and the value that owns it moves into the buffer.
    let x = unsafe { device.adopt::<f32>(address, len, theirs) }?;
    let mut sum = device.zeroed(len)?;
    cpu::vector_add(&kernels, &x, &x, &mut sum)?;

    let (lent, mut result) = (sum.as_slice().lend(stream)?, [0.0f32; 3]);
    // SAFETY: the copy reads `sum` on the stream that it is lent to, and ends before `result` is read.
    unsafe {
        let lent = DeviceSlice::from_raw_parts(DevicePointer::from_raw(lent), len);
        lent.async_copy_to(&mut result, stream.as_cust())?;
    }
    stream.synchronize()?;
    assert_eq!(result, [2.0, 4.0, 6.0]);
    println!("{result:?}");
    Ok(())
}
