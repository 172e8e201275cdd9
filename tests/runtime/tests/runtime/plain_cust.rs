use std::error::Error;

use warpsmith::cust::context::{CurrentContext, ResourceLimit};
use warpsmith::cust::prelude::*;
use warpsmith::testing::in_child;
use warpsmith::{Architecture, cust};

use crate::IMAGE;
use crate::modules::ANSWER;

#[test]
fn cust_and_the_safe_api_share_buffers_and_streams() -> Result<(), Box<dyn Error>> {
    let device = warpsmith::Device::open()?;
    let mut output = device.zeroed::<u32>(2)?;
    device.bind()?;
    let module = Module::from_ptx(ANSWER, &[])?;
    let (address, stream) = (
        output.slice_mut(1..).lend(device.stream())?,
        device.stream().as_cust(),
    );
    // SAFETY: the entry takes one pointer, and writes one word there.
    unsafe { launch!(module.answer<<<1, 1, 0, stream>>>(address)) }?;
    assert_eq!(output.to_vec()?, [0, 42]);
    Ok(())
}

#[test]
fn a_panic_reaches_standard_error() {
    let program = || -> Result<(), Box<dyn Error>> {
        let _context = cust::quick_init()?;
        let ptx = IMAGE.code_for(Architecture { major: 7, minor: 5 })?[0].ptx;
        let module = Module::from_ptx(ptx, &[])?;
        let (stream, buffer) = (
            Stream::new(StreamFlags::DEFAULT, None)?,
            DeviceBuffer::from_slice(&[0u32; 5])?,
        );
        let (values, output) = (buffer.as_device_ptr(), buffer.index(4).as_device_ptr());
        // SAFETY: these are the kernel's parameters.
        unsafe {
            launch!(module.index<<<1, 1, 0, stream>>>(0usize, 7usize, values, 4usize, output, 1usize))
        }?;
        Ok(stream.synchronize()?)
    };
    if let Some(printed) = in_child(&[], || assert!(program().is_err())) {
        let report = "index out of bounds: the len is 4 but the index is 7";
        assert_eq!(printed.matches(report).count(), 1, "{printed}");
    }
}

#[test]
fn a_module_raises_the_stack_limit_and_never_lowers_it() {
    in_child(&[], || {
        let _context = cust::quick_init().unwrap();
        for bytes in [4096, 2048] {
            let ptx = format!("{ANSWER}\n.visible .global .u32 __warpsmith_stack_bytes = {bytes};");
            Module::from_ptx(ptx, &[]).unwrap();
            assert_eq!(
                CurrentContext::get_resource_limit(ResourceLimit::StackSize),
                Ok(4096)
            );
        }
    });
}
