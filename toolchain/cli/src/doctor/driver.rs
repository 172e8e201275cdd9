//! Which device kernels will run on. The runtime decides in the same way.

use std::error::Error as _;
use std::ffi::{CStr, c_char, c_int};

use anyhow::{Result, ensure};
use libloading::Library;

use super::State;

const LIBRARY: &str = "libcuda.so.1";

/// CUDA 12.0, as the driver counts.
const OLDEST_DRIVER: c_int = 12_000;

pub(super) fn state() -> State {
    let choice = std::env::var_os("WARPSMITH_DEVICE").unwrap_or_default();
    let simulated = |why| State::Absent(format!("{why}kernels run on the simulator"));
    match (&*choice.to_string_lossy(), installed()) {
        ("sim", _) => simulated("WARPSMITH_DEVICE is `sim`, so "),
        ("", Ok(None)) => simulated(""),
        ("gpu", Ok(None)) => State::Broken(
            "missing, and WARPSMITH_DEVICE is `gpu`; install it, or run `unset WARPSMITH_DEVICE`"
                .into(),
        ),
        ("" | "gpu", Ok(Some(description))) => State::Found(description),
        ("" | "gpu", Err(error)) => State::Broken(format!(
            "{error}; see what `nvidia-smi` says, or set WARPSMITH_DEVICE=sim"
        )),
        (other, _) => State::Broken(format!(
            "WARPSMITH_DEVICE is {other:?}; set it to `gpu` or `sim`, or unset it"
        )),
    }
}

/// The driver's description, if one is installed.
fn installed() -> Result<Option<String>> {
    // SAFETY: the driver's initialisers have no preconditions.
    let error = match unsafe { Library::new(LIBRARY) } {
        Ok(library) => return describe(&library).map(Some),
        Err(error) => error,
    };
    // Where the library exists, the loader's text starts with its full path or a dependency's name.
    let cause = error.source().unwrap_or(&error).to_string();
    let is_absent = cause.starts_with(&format!("{LIBRARY}: ")) && cause.contains("No such file");
    ensure!(is_absent, "{cause}");
    Ok(None)
}

/// The driver's version and its devices.
fn describe(library: &Library) -> Result<String> {
    macro_rules! call {
        ($name:ident($($argument:expr => $ty:ty),*)) => {{
            // SAFETY: the function has this signature in cuda.h, and each pointer is to a local.
            let status = unsafe {
                library.get::<unsafe extern "C" fn($($ty),*) -> u32>(stringify!($name))?($($argument),*)
            };
            ensure!(status == 0, "{} failed with code {status}", stringify!($name));
        }};
    }
    let (mut version, mut count) = (0, 0);
    call!(cuDriverGetVersion(&raw mut version => *mut c_int));
    let cuda = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
    ensure!(
        version >= OLDEST_DRIVER,
        "it supports {cuda}, and 12.0 is needed"
    );
    call!(cuInit(0 => u32));
    call!(cuDeviceGetCount(&raw mut count => *mut c_int));
    let mut parts = vec![cuda];
    for ordinal in 0..count {
        let (mut device, mut name) = (0, [0u8; 256]);
        call!(cuDeviceGet(&raw mut device => *mut c_int, ordinal => c_int));
        call!(cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => c_int, device => c_int));
        parts.push(
            CStr::from_bytes_until_nul(&name)?
                .to_string_lossy()
                .into_owned(),
        );
    }
    Ok(parts.join(", "))
}
