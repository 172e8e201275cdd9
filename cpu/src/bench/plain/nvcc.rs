//! The CUDA C++ peers, compiled by this machine's `nvcc`.

use std::fs;

use anyhow::Result;
use warpsmith::{Code, Device, Entry, Image, Kernels};

const SOURCE: &str = concat!(
    include_str!("black_scholes.cu"),
    include_str!("n_body.cu"),
    include_str!("product.cu"),
    include_str!("reduction.cu"),
    include_str!("saxpy.cu"),
    include_str!("sha256.cu"),
    include_str!("stencil.cu"),
);

const NAMES: [&str; 8] = [
    "black_scholes",
    "n_body",
    "naive_product",
    "reduction",
    "saxpy",
    "sha256",
    "stencil",
    "tiled_product",
];

/// A call of one of the C++ kernels. The caller is in an `unsafe` block, and vouches for the types.
macro_rules! cuda {
    ($name:ident($($argument:expr => $ty:ty),*)) => {{
        use cuda_std::launch::{Arg, Call, Kernel};
        static KERNEL: Kernel = Kernel::named(stringify!($name));
        let mut call = Call::new(&KERNEL);
        $(Arg::<fn($ty)>::pass($argument, &mut call).expect("a number or a pointer always fits");)*
        call
    }};
}
pub(super) use cuda;

/// Compiles the peers to machine code for `device`, and loads them.
pub(super) fn load(device: &Device) -> Result<Kernels> {
    let arch = device.properties().architecture.to_string();
    let cubin = crate::bench::nvcc::compile(device, SOURCE, &["-cubin"])?;
    let entries = NAMES.map(|name| Entry {
        name,
        fingerprint: 0,
    });
    let code = Code {
        arch: arch.leak(),
        ptx: "",
        cubin: fs::read(cubin)?.leak(),
        entries: Vec::from(entries).leak(),
    };
    // SAFETY: there is no PTX to disagree with, and only an unsafe call has the fingerprint 0.
    Ok(device.load(unsafe { Image::new("the CUDA C++ peers", vec![code].leak()) })?)
}
