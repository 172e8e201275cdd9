//! The special functions that libdevice has and `std` lacks.

use crate::{GpuFloat, intrinsics};

/// Declares the trait's methods. In each body, the name in bars is the libdevice function of that
/// name for the float type at hand.
macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt -> $ret:ty = |$function:ident| $body:expr;)*) => {
        /// Special functions from NVIDIA's libdevice, within the bounds that CUDA states.
        ///
        /// They run only on the device.
        pub trait FloatExt: GpuFloat {
            $($(#[$doc])* fn $name $parameters -> $ret;)*

            /// The nearest number from 0 to 1. NaN becomes 0.
            fn saturate(self) -> Self;
        }

        methods!(@for f32 "f" $($name $parameters -> $ret = $function $body;)*);
        methods!(@for f64 "" $($name $parameters -> $ret = $function $body;)*);
    };
    (@for $float:ident $suffix:literal $($name:ident $parameters:tt -> $ret:ty = $function:ident $body:expr;)*) => {
        impl FloatExt for $float {
            $(
                #[inline(always)]
                fn $name $parameters -> $ret {
                    let $function = pastey::paste!(intrinsics::[<$function $suffix>]);
                    // SAFETY: the only pointers are to local variables.
                    unsafe { $body }
                }
            )*

            #[inline(always)]
            fn saturate(self) -> Self {
                if self > 0.0 { self.min(1.0) } else { 0.0 }
            }
        }
    };
}

methods! {
    /// The cosine of `self * π`.
    fn cospi(self) -> Self = |cospi| cospi(self);
    /// The sine of `self * π`.
    fn sinpi(self) -> Self = |sinpi| sinpi(self);
    /// The sine and the cosine of `self * π`.
    fn sincospi(self) -> (Self, Self) = |sincospi| {
        let mut both = (0.0, 0.0);
        sincospi(self, &raw mut both.0, &raw mut both.1);
        both
    };
    /// The error function, erf.
    fn error_function(self) -> Self = |erf| erf(self);
    /// `1 - erf(self)`, accurate for large numbers.
    fn complementary_error_function(self) -> Self = |erfc| erfc(self);
    /// The number whose complementary error function this is.
    fn inv_complementary_error_function(self) -> Self = |erfcinv| erfcinv(self);
    /// `exp(self²) * (1 - erf(self))`, without overflow in between.
    fn scaled_complementary_error_function(self) -> Self = |erfcx| erfcx(self);
    /// A fraction whose magnitude is at least 0.5 and below 1, and the power of 2 that scales it to this.
    fn frexp(self) -> (Self, i32) = |frexp| {
        let mut exponent = 0;
        (frexp(self, &raw mut exponent), exponent)
    };
    /// The logarithm to base 2 of the magnitude, rounded down.
    fn unbiased_exp(self) -> i32 = |ilogb| ilogb(self);
    /// This number times 2 to the power `exponent`.
    fn ldexp(self, exponent: i32) -> Self = |ldexp| ldexp(self, exponent);
    /// The same as [`ldexp`](Self::ldexp).
    fn scale_by_n(self, exponent: i32) -> Self = |scalbn| scalbn(self, exponent);
    /// Bessel's J of order 0.
    fn j0(self) -> Self = |j0| j0(self);
    /// Bessel's J of order 1.
    fn j1(self) -> Self = |j1| j1(self);
    /// Bessel's J of any order from 0.
    fn jn(self, order: i32) -> Self = |jn| jn(order, self);
    /// Bessel's Y of order 0.
    fn y0(self) -> Self = |y0| y0(self);
    /// Bessel's Y of order 1.
    fn y1(self) -> Self = |y1| y1(self);
    /// Bessel's Y of any order from 0.
    fn yn(self, order: i32) -> Self = |yn| yn(order, self);
    /// The gamma function.
    fn gamma(self) -> Self = |tgamma| tgamma(self);
    /// The natural logarithm of the gamma function's magnitude.
    fn log_gamma(self) -> Self = |lgamma| lgamma(self);
    /// The same as [`GpuFloat::ln_1p`].
    fn log1p(self) -> Self = |log1p| log1p(self);
    /// The chance that a standard normal variable is below this number.
    fn norm_cdf(self) -> Self = |normcdf| normcdf(self);
    /// The number whose [`norm_cdf`](Self::norm_cdf) this is.
    fn inv_norm_cdf(self) -> Self = |normcdfinv| normcdfinv(self);
    /// One over the cube root.
    fn rcbrt(self) -> Self = |rcbrt| rcbrt(self);
}
