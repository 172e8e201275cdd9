//! Every operator and cast of the floats, and the methods that are exact.

#![allow(
    clippy::unnecessary_cast,
    reason = "the macros cast every type to every type"
)]

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;
use differential::suite;

use crate::suite_with_casts;

macro_rules! operators {
    ($($name:ident, $signs:ident: $ty:ident;)*) => {$(
        suite_with_casts!($name(a: $ty, b: $ty) {
            a as f32; a as f64;
            a + b; a - b; a * b; a / b; a % b; a * a - b; a.mul_add(a, -b);
            a + 0.0; a * 2.0; a / 3.0; a % 1.0; a.recip(); a.sqrt(); a.sqrt().recip();
            a == b; a != b; a < b; a <= b; a > b; a >= b; a.partial_cmp(&b); a.total_cmp(&b);
            // Either zero may be the lesser, and adding 0 makes them one.
            a.min(b) + 0.0; a.max(b) + 0.0; a.max(0.0).min(1.0) + 0.0;
            if a < b { a } else { b }; if a > b { a } else { b };
            a.clamp(0.0, 1.0); a.midpoint(b); a.signum();
            a.floor(); a.ceil(); a.round(); a.round_ties_even(); a.trunc(); a.fract();
            a.floor() as i32; a.round() as i64; a as i32 as $ty;
            a.div_euclid(b); a.rem_euclid(b); a.powi(b as i32 % 9); a.to_degrees();
            a.is_nan(); a.is_finite(); a.is_infinite(); a.is_normal(); a.classify() as u8;
        });

        // These keep a NaN's payload.
        suite!($signs(a: $ty, b: $ty) {
            (-a).to_bits(); a.abs().to_bits(); (-b.abs()).to_bits();
            a.copysign(b).to_bits(); a.copysign(-b).to_bits(); b.copysign(-1.0).to_bits();
            a.copysign(b.abs()).to_bits(); (-a).is_sign_negative();
            (if a < b { -a } else { b.abs() }).to_bits();
            a.next_up().to_bits(); a.next_down().to_bits();
            through_memory(-a, $ty::to_bits); through_memory(b.abs(), $ty::to_bits);
            through_memory($ty::from_bits(b.to_bits() ^ $ty::to_bits(-0.0)), $ty::to_bits);
        });
    )*};
}

operators! {
    of_f32, signs_of_f32: f32;
    of_f64, signs_of_f64: f64;
}

/// `read` of `value`, which LLVM must hold as a float since it cannot see the reader.
fn through_memory<T: Copy, U>(value: T, read: impl FnOnce(T) -> U) -> U {
    // SAFETY: reads a local variable.
    read(unsafe { (&raw const value).read_volatile() })
}
