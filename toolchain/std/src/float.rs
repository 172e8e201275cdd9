//! The float methods that `core` lacks.

/// Declares the trait's methods, and implements them for `f32` and `f64`.
///
/// On the host each is `std`'s method of the same name. On the device it is the given expression,
/// in which `math` and `libdevice` are the modules for the float type at hand.
macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident($this:ident $(, $arg:ident: $ty:ty)*) -> $ret:ty = $device:expr;)*) => {
        /// `std`'s float methods, for kernels.
        ///
        /// Rounding, `sqrt`, `mul_add` and the Euclidean operations give the CPU's bits. The
        /// transcendental functions come from NVIDIA's libdevice, within the bounds that CUDA states.
        pub trait GpuFloat: Copy + PartialOrd + sealed::Float {
            $($(#[$doc])* fn $name($this $(, $arg: $ty)*) -> $ret;)*
        }

        methods!(@for f32, $($name($this $(, $arg: $ty)*) -> $ret = $device;)*);
        methods!(@for f64, $($name($this $(, $arg: $ty)*) -> $ret = $device;)*);
    };
    (@for $float:ident, $($name:ident($this:ident $(, $arg:ident: $ty:ty)*) -> $ret:ty = $device:expr;)*) => {
        const _: () = {
            #[allow(unused_imports)]
            #[cfg(target_os = "cuda")]
            use {core::$float::math, device::$float as libdevice};

            impl sealed::Float for $float {}

            impl GpuFloat for $float {$(
                #[inline(always)]
                fn $name($this $(, $arg: $ty)*) -> $ret {
                    #[cfg(target_os = "cuda")]
                    #[allow(unused_unsafe)]
                    // SAFETY: these functions take no pointers.
                    return unsafe { $device };
                    #[cfg(not(target_os = "cuda"))]
                    return $float::$name($this $(, $arg)*);
                }
            )*}
        };
    };
}

mod sealed {
    pub trait Float {}
}

methods! {
    /// The largest integer that is not greater.
    fn floor(self) -> Self = math::floor(self);
    /// The smallest integer that is not less.
    fn ceil(self) -> Self = math::ceil(self);
    /// The nearest integer; halves go away from zero.
    fn round(self) -> Self = math::round(self);
    /// The nearest integer; halves go to the even one.
    fn round_ties_even(self) -> Self = math::round_ties_even(self);
    /// The integer part.
    fn trunc(self) -> Self = math::trunc(self);
    /// The fractional part.
    fn fract(self) -> Self = math::fract(self);
    /// The magnitude.
    fn abs(self) -> Self = Self::abs(self);
    /// 1 with this number's sign, or NaN.
    fn signum(self) -> Self = Self::signum(self);
    /// This magnitude with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self = Self::copysign(self, sign);
    /// `self * a + b`, rounded once.
    fn mul_add(self, a: Self, b: Self) -> Self = math::mul_add(self, a, b);
    /// The quotient that goes with [`rem_euclid`](Self::rem_euclid).
    fn div_euclid(self, divisor: Self) -> Self = math::div_euclid(self, divisor);
    /// The remainder that is not negative.
    fn rem_euclid(self, divisor: Self) -> Self = math::rem_euclid(self, divisor);
    /// An integer power.
    fn powi(self, exponent: i32) -> Self = math::powi(self, exponent);
    /// A power.
    fn powf(self, exponent: Self) -> Self = libdevice::pow(self, exponent);
    /// The square root.
    fn sqrt(self) -> Self = math::sqrt(self);
    /// The cube root.
    fn cbrt(self) -> Self = libdevice::cbrt(self);
    /// The length of the vector `(self, other)`.
    fn hypot(self, other: Self) -> Self = libdevice::hypot(self, other);
    /// e to this power.
    fn exp(self) -> Self = libdevice::exp(self);
    /// 2 to this power.
    fn exp2(self) -> Self = libdevice::exp2(self);
    /// `exp(self) - 1`, accurate near zero.
    fn exp_m1(self) -> Self = libdevice::expm1(self);
    /// The natural logarithm.
    fn ln(self) -> Self = libdevice::log(self);
    /// `ln(1 + self)`, accurate near zero.
    fn ln_1p(self) -> Self = libdevice::log1p(self);
    /// The logarithm to `base`.
    fn log(self, base: Self) -> Self = libdevice::log(self) / libdevice::log(base);
    /// The logarithm to base 2.
    fn log2(self) -> Self = libdevice::log2(self);
    /// The logarithm to base 10.
    fn log10(self) -> Self = libdevice::log10(self);
    /// The sine, of radians.
    fn sin(self) -> Self = libdevice::sin(self);
    /// The cosine, of radians.
    fn cos(self) -> Self = libdevice::cos(self);
    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self) = (libdevice::sin(self), libdevice::cos(self));
    /// The tangent, of radians.
    fn tan(self) -> Self = libdevice::tan(self);
    /// The inverse sine.
    fn asin(self) -> Self = libdevice::asin(self);
    /// The inverse cosine.
    fn acos(self) -> Self = libdevice::acos(self);
    /// The inverse tangent.
    fn atan(self) -> Self = libdevice::atan(self);
    /// The angle of the point `(x, self)`.
    fn atan2(self, x: Self) -> Self = libdevice::atan2(self, x);
    /// The hyperbolic sine.
    fn sinh(self) -> Self = libdevice::sinh(self);
    /// The hyperbolic cosine.
    fn cosh(self) -> Self = libdevice::cosh(self);
    /// The hyperbolic tangent.
    fn tanh(self) -> Self = libdevice::tanh(self);
    /// The inverse hyperbolic sine.
    fn asinh(self) -> Self = libdevice::asinh(self);
    /// The inverse hyperbolic cosine.
    fn acosh(self) -> Self = libdevice::acosh(self);
    /// The inverse hyperbolic tangent.
    fn atanh(self) -> Self = libdevice::atanh(self);
}

/// libdevice's functions under their `f64` names, in one module for each type.
#[cfg(target_os = "cuda")]
mod device {
    macro_rules! functions {
        ($($name:ident)*) => {
            pub mod f32 {
                pastey::paste!(pub use crate::intrinsics::{$([<$name f>] as $name),*};);
            }
            pub use crate::intrinsics as f64;
        };
    }

    functions! {
        pow cbrt hypot exp exp2 expm1 log log1p log2 log10
        sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh
    }
}
