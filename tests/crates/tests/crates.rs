//! Unmodified `no_std` crates give the same bits in a kernel as on the CPU.

use std::sync::LazyLock;

use warpsmith::{Device, Kernels, include_kernels};

static KERNELS: LazyLock<Kernels> = LazyLock::new(|| {
    let device = Device::open().unwrap();
    device.load(include_kernels!("crates_kernels")).unwrap()
});

differential::tests!(&KERNELS, crates_kernels: [
    sha2_hashes, chacha_streams, glam_geometry, nalgebra_algebra,
    complex_numbers, half_floats, libm_functions,
]);
