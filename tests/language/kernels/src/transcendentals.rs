//! The functions that come from libdevice.

use cuda_std::prelude::*;

macro_rules! functions {
    ($($name:ident: $ty:ty),*) => {$(
        /// Every transcendental method, of each pair.
        #[kernel]
        pub fn $name(inputs: &[($ty, $ty)], results: Each<[$ty; 23]>) {
            for (i, results) in results {
                let (x, y) = inputs[i];
                *results = [
                    x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y),
                    x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(),
                    x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log2(), x.log10(), x.ln_1p(),
                    x.powf(y), x.cbrt(), x.hypot(y),
                ];
            }
        }
    )*};
}

functions!(methods_f32: f32, methods_f64: f64);

/// Functions that are declared as in C, as a dependency might declare them.
#[kernel]
pub fn declared_in_c(inputs: &[(f32, f32)], results: Each<[f32; 5]>) {
    unsafe extern "C" {
        safe fn sinf(x: f32) -> f32;
        safe fn asinhf(x: f32) -> f32;
        safe fn powf(x: f32, y: f32) -> f32;
        safe fn sqrtf(x: f32) -> f32;
        safe fn exp(x: f64) -> f64;
    }
    for (i, results) in results {
        let (x, y) = inputs[i];
        *results = [
            sinf(x),
            asinhf(x),
            powf(x, y),
            sqrtf(x),
            exp(x.into()) as f32,
        ];
    }
}
