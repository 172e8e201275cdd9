//! libdevice's functions are within the bounds that the CUDA programming guide gives.

use std::fmt::Debug;

use approx::UlpsEq;
use cuda_std::launch::Call;
use differential::Input;
use language_kernels::transcendentals::{declared_in_c, methods_f32, methods_f64};
use warpsmith::{Buffer, Launch, Plain};

use crate::KERNELS;

// Rust's own inverse hyperbolic functions are less accurate than those under test.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

/// A function's name, its bounds in `f32` and in `f64`, and the reference.
type Function = (&'static str, u32, u32, fn(f64, f64) -> f64);

const METHODS: [Function; 23] = [
    ("sin", 2, 2, |x, _| x.sin()),
    ("cos", 2, 2, |x, _| x.cos()),
    ("tan", 4, 2, |x, _| x.tan()),
    ("asin", 2, 2, |x, _| x.asin()),
    ("acos", 2, 2, |x, _| x.acos()),
    ("atan", 2, 2, |x, _| x.atan()),
    ("atan2", 3, 2, f64::atan2),
    ("sinh", 3, 2, |x, _| x.sinh()),
    ("cosh", 2, 1, |x, _| x.cosh()),
    ("tanh", 2, 1, |x, _| x.tanh()),
    ("asinh", 3, 3, |x, _| asinh(x)),
    ("acosh", 4, 3, |x, _| acosh(x)),
    ("atanh", 3, 2, |x, _| atanh(x)),
    ("exp", 2, 1, |x, _| x.exp()),
    ("exp2", 2, 1, |x, _| x.exp2()),
    ("exp_m1", 1, 1, |x, _| x.exp_m1()),
    ("ln", 1, 1, |x, _| x.ln()),
    ("log2", 1, 1, |x, _| x.log2()),
    ("log10", 2, 1, |x, _| x.log10()),
    ("ln_1p", 1, 1, |x, _| x.ln_1p()),
    ("powf", 4, 2, f64::powf),
    ("cbrt", 1, 1, |x, _| x.cbrt()),
    ("hypot", 3, 2, f64::hypot),
];

/// Checks `kernel` against `functions`. `expect` rounds a reference, and picks its bound.
fn check<T, const N: usize>(
    functions: [Function; N],
    expect: fn(f64, &Function) -> (T, u32),
    kernel: impl for<'a> FnOnce(&'a Buffer<(T, T)>, &'a mut Buffer<[T; N]>) -> Call<'a>,
) where
    T: Input + Plain + Debug + Default + From<f32> + Into<f64> + UlpsEq<Epsilon = T>,
{
    let mut firsts = T::samples();
    firsts.extend([1e6, 0.1, -0.9, 20.0, -87.0].map(T::from));
    // What a signalling NaN does to `powf` and `hypot` differs from one C library to the next.
    let quiet = |x: T| {
        if x.into().is_nan() {
            f32::NAN.into()
        } else {
            x
        }
    };
    let pairs = |shift| firsts.iter().zip(firsts.iter().cycle().skip(shift));
    let inputs = Vec::from_iter(
        [1, 20, 61]
            .into_iter()
            .flat_map(pairs)
            .map(|(&x, &y)| (quiet(x), quiet(y))),
    );

    let device = KERNELS.device();
    let uploaded = device.upload(&inputs).unwrap();
    let mut results = device.filled([T::default(); N], inputs.len()).unwrap();
    KERNELS
        .launch(Launch::over(inputs.len()), kernel(&uploaded, &mut results))
        .unwrap();
    for (&(x, y), results) in inputs.iter().zip(results.to_vec().unwrap()) {
        for (function @ (name, .., reference), result) in functions.iter().zip(results) {
            let (expected, ulps) = expect(reference(x.into(), y.into()), function);
            let both_nan = result.into().is_nan() && expected.into().is_nan();
            assert!(
                both_nan || result.ulps_eq(&expected, T::default(), ulps),
                "{name} of {x:?}, {y:?} is {result:?}, not within {ulps} ulps of {expected:?}"
            );
        }
    }
}

fn in_f32(reference: f64, function: &Function) -> (f32, u32) {
    (reference as f32, function.1)
}

#[test]
fn of_f32() {
    check(METHODS, in_f32, |inputs, out| methods_f32(inputs, out));
}

#[test]
fn of_f64() {
    /// The host's `f64` functions are not correctly rounded either.
    const REFERENCE_ULPS: u32 = 2;
    let in_f64 = |reference, function: &Function| (reference, function.2 + REFERENCE_ULPS);
    check(METHODS, in_f64, |inputs, out| methods_f64(inputs, out));
}

#[test]
fn under_their_c_names() {
    let method = |name| *METHODS.iter().find(|it| it.0 == name).unwrap();
    let sqrt: Function = ("sqrt", 0, 0, |x, _| x.sqrt());
    let functions = [
        method("sin"),
        method("asinh"),
        method("powf"),
        sqrt,
        method("exp"),
    ];
    check(functions, in_f32, |inputs, out| declared_in_c(inputs, out));
}
