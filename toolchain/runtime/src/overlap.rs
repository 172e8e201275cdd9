//! Launches that may start before the one ahead of them in the stream has ended.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use cust::sys::{CUfunction, CUstream};

use crate::driver::{self, Status};
use crate::{Result, Stream};

const LAUNCH: &str = "cuLaunchKernelEx";
const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;

/// `CUlaunchAttribute`.
#[repr(C)]
struct Attribute {
    id: u32,
    value: [u64; 8],
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    shape: [u32; 6],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *const Attribute,
    attribute_count: u32,
}

type Launch =
    unsafe extern "C" fn(&Config, CUfunction, *mut *mut c_void, *mut *mut c_void) -> Status;

/// `shape` is the grid and then the block.
///
/// # Safety
///
/// As for `cuLaunchKernel`, and for [`Launch::overlapping`](crate::Launch::overlapping).
pub(crate) unsafe fn launch(
    stream: &Stream,
    function: CUfunction,
    shape: [u32; 6],
    shared_bytes: u32,
    parameters: *mut *mut c_void,
) -> Result<()> {
    static FUNCTION: OnceLock<Result<Launch>> = OnceLock::new();
    // SAFETY: the driver's function has this signature.
    let typed = |address| unsafe { std::mem::transmute::<*const c_void, Launch>(address) };
    let launch = FUNCTION
        .get_or_init(|| driver::function(LAUNCH).map(typed))
        .clone()?;
    let allowed = Attribute {
        id: PROGRAMMATIC_STREAM_SERIALIZATION,
        value: [1, 0, 0, 0, 0, 0, 0, 0],
    };
    let config = Config {
        shape,
        shared_bytes,
        stream: stream.raw(),
        attributes: &raw const allowed,
        attribute_count: 1,
    };
    // SAFETY: the caller's promise.
    let run = || unsafe { launch(&config, function, parameters, ptr::null_mut()) };
    stream.context().call(LAUNCH, run)
}
