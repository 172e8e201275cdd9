//! Unmodified `no_std` crates, compiled for both the device and the host.
//!
//! They do their own mathematics with `libm`, so even their transcendentals give the same bits.

#![no_std]

use cuda_std::glam::{DQuat, DVec3, Mat4, Quat, Vec3};
use cuda_std::{bf16, f16};
use differential::{digest, suite};
use nalgebra::{Matrix3, Vector3};
use num_complex::Complex;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use sha2::{Digest, Sha256, Sha512};

suite!(sha2_hashes(a: u64) {
    digest(Sha256::digest(&[a as u8; 130][..a as usize % 131]));
    digest(Sha512::new().chain_update(a.to_le_bytes()).chain_update("abc").finalize());
});

suite!(chacha_streams(seed: u64) {{
    let mut rng = ChaCha20Rng::seed_from_u64(seed);
    rng.set_stream(!seed);
    let mut bytes = [0; 21];
    rng.fill_bytes(&mut bytes);
    (bytes, rng.next_u64())
};});

/// Three numbers of moderate size.
fn coordinates(a: u64) -> [f32; 3] {
    [a as i16, (a >> 16) as i16, (a >> 32) as i16].map(|it| f32::from(it) / 4096.0 + 0.3)
}

// On the host, glam's `Mat4` and `Quat` add in SSE2's order, so those cases avoid long sums.
suite!(glam_geometry(a: u64) {
    Vec3::from(coordinates(a)).cross(Vec3::new(1.0, 2.0, 3.0)).normalize_or_zero().to_array();
    Vec3::from(coordinates(a)).angle_between(Vec3::ONE);
    Quat::from_rotation_y(coordinates(a)[0]).to_array();
    Mat4::from_translation(coordinates(a).into()).transpose().to_cols_array();
    (DQuat::from_scaled_axis(Vec3::from(coordinates(a)).as_dvec3()) * DVec3::X).to_array();
});

/// On the host, other packages can switch `num-traits` over to the system's transcendentals. So there
/// the `libm` calls that it makes on the device are spelt out.
macro_rules! through_num_traits {
    ($device:expr, $host:expr) => {
        if cfg!(target_os = "cuda") {
            $device
        } else {
            $host
        }
    };
}

fn matrix(a: u64) -> Matrix3<f32> {
    Matrix3::from([a, a.rotate_left(21) ^ 77, !a / 3].map(coordinates))
}

suite!(nalgebra_algebra(a: u64) {
    (matrix(a) * matrix(a).transpose()).determinant();
    matrix(a).try_inverse().map(|inverse| inverse.data.0);
    matrix(a).lu().solve(&Vector3::x()).map(|solution| solution.data.0);
    through_num_traits!(nalgebra::Rotation2::new(coordinates(a)[0]).matrix().data.0, {
        let (sin, cos) = libm::sincosf(coordinates(a)[0]);
        [[cos, sin], [-sin, cos]]
    });
});

fn parts(z: Complex<f64>) -> (f64, f64) {
    (z.re, z.im)
}

suite!(complex_numbers(x: f64) {
    parts(Complex::new(x, 0.5) * Complex::new(-2.0, x) / Complex::new(3.0, 4.0));
    through_num_traits!(
        parts(Complex::new(0.25, x).exp()),
        (libm::exp(0.25) * libm::cos(x), libm::exp(0.25) * libm::sin(x))
    );
    through_num_traits!(parts(Complex::new(x, -1.5).sqrt()), {
        let (root, angle) = (libm::sqrt(libm::hypot(x, -1.5)), libm::atan2(-1.5, x) / 2.0);
        let imaginary = (libm::sqrt(0.75), -libm::sqrt(0.75));
        if x == 0.0 { imaginary } else { (root * libm::cos(angle), root * libm::sin(angle)) }
    });
    parts(Complex::new(x, 1.0).powi(-3));
    through_num_traits!(Complex::new(x, 2.0).norm(), libm::hypot(x, 2.0));
});

suite!(half_floats(x: f32) {
    f16::from_f32(x); bf16::from_f32(x); f16::from_f32(x).to_f64();
    f16::from_bits(x.to_bits() as u16).to_f32();
    f16::from_f32(x) * f16::PI + f16::ONE;
    bf16::from_f32(x) / bf16::E;
    f16::from_f32(x).partial_cmp(&f16::ONE);
});

suite!(libm_functions(x: f64) {
    libm::sin(x); libm::exp(x); libm::log(x); libm::pow(x, 1.7); libm::sqrt(x); libm::erf(x);
    libm::fma(x, x, -1.0); libm::fmod(x, 0.7);
    libm::cosf(x as f32); libm::powf(1.1, x as f32); libm::cbrtf(x as f32); libm::roundf(x as f32);
});
