//! 16-bit floats, alone and in pairs.
//!
//! The builder gives `half`'s conversions, operators and comparisons the device's instructions. This
//! module adds what `half` lacks. All results are the CPU's bits, apart from the payloads of NaNs.

use core::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

use crate::Plain;

/// [`f16`](struct@f16) or [`bf16`].
pub trait HalfFloat:
    sealed::Format
    + Plain
    + Pod
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    /// The nearest value; halves go to the even one.
    fn from_f32(value: f32) -> Self;

    /// The same number.
    fn to_f32(self) -> f32;

    /// `self * a + b`, rounded once.
    #[inline(always)]
    fn mul_add(self, a: Self, b: Self) -> Self {
        match Self::HAS_FMA {
            true => Pair::splat(self).mul_add(Pair::splat(a), Pair::splat(b)).0[0],
            false => Self::from_f32(odd_mul_add(self.to_f32(), a.to_f32(), b.to_f32())),
        }
    }
}

mod sealed {
    pub trait Format {
        /// Whether the code being compiled has `fma` on pairs of this type.
        const HAS_FMA: bool;
        const IS_BF16: bool;
    }
}

macro_rules! formats {
    ($($ty:ident: is_bf16 = $is_bf16:literal, fma from $feature:literal;)*) => {$(
        impl sealed::Format for $ty {
            const HAS_FMA: bool = cfg!(target_feature = $feature);
            const IS_BF16: bool = $is_bf16;
        }

        impl HalfFloat for $ty {
            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                Self::from_f32(value)
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self.to_f32()
            }
        }
    )*};
}

formats! {
    f16: is_bf16 = false, fma from "compute_75";
    bf16: is_bf16 = true, fma from "compute_80";
}

/// `a * b + c` for 16-bit values. An inexact result is made odd, so that it is no tie when it is
/// rounded again.
fn odd_mul_add(a: f32, b: f32, c: f32) -> f32 {
    let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + c;
    // Knuth's two-sum gives what the addition lost.
    let from_c = sum - product;
    let lost = (product - (sum - from_c)) + (c - from_c);
    let near = sum as f32;
    let rest = (sum - f64::from(near)) + lost;
    if rest == 0.0 || !near.is_finite() || near.to_bits() & 1 == 1 {
        near
    } else if rest > 0.0 {
        near.next_up()
    } else {
        near.next_down()
    }
}

/// Two 16-bit floats in one register, on which one instruction does the work of two.
///
/// ```
/// use cuda_std::{Pair, bf16};
///
/// let pair = Pair::<bf16>::from_f32(1.0, 2.0);
/// assert_eq!(pair.mul_add(pair, pair).to_f32(), [2.0, 6.0]);
/// ```
#[repr(C, align(4))]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pair<T>(pub [T; 2]);

// SAFETY: two 16-bit numbers fill it.
unsafe impl<T: HalfFloat> Zeroable for Pair<T> {}
// SAFETY: as for `Zeroable`.
unsafe impl<T: HalfFloat> Pod for Pair<T> {}
// SAFETY: as for `Zeroable`.
unsafe impl<T: HalfFloat> Plain for Pair<T> {}

/// The pair that one instruction gives, whose name has `T`'s type between `$before` and `$after`.
macro_rules! instruction {
    ($before:literal, $after:literal, $($input:expr),*) => {
        on_device!({
            let bits;
            // SAFETY: computes on registers.
            unsafe {
                match T::IS_BF16 {
                    true => instruction!(@asm concat!($before, "bf16x2", $after), bits, $($input),*),
                    false => instruction!(@asm concat!($before, "f16x2", $after), bits, $($input),*),
                }
            }
            Self::from_bits(bits)
        })
    };
    (@asm $text:expr, $bits:ident, $($input:expr),*) => {
        core::arch::asm!($text, lateout(reg32) $bits, $(in(reg32) $input,)* options(pure, nomem, nostack))
    };
}

impl<T: HalfFloat> Pair<T> {
    /// `value`, twice.
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self([value; 2])
    }

    /// The nearest values. From `sm_80` this is one instruction.
    #[inline(always)]
    pub fn from_f32(first: f32, second: f32) -> Self {
        if cfg!(target_feature = "compute_80") {
            instruction!("cvt.rn.", ".f32 {}, {}, {};", second, first)
        } else {
            Self([first, second].map(T::from_f32))
        }
    }

    /// The same numbers.
    #[inline(always)]
    pub fn to_f32(self) -> [f32; 2] {
        [self.0[0].to_f32(), self.0[1].to_f32()]
    }

    /// The pair whose first number is in the low half of `bits`.
    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        bytemuck::cast(bits)
    }

    /// The bits, with the first number in the low half.
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        bytemuck::cast(self)
    }

    /// `self * a + b`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, a: Self, b: Self) -> Self {
        if T::HAS_FMA {
            instruction!(
                "fma.rn.",
                " {}, {}, {}, {};",
                self.to_bits(),
                a.to_bits(),
                b.to_bits()
            )
        } else {
            Self([0, 1].map(|i| self.0[i].mul_add(a.0[i], b.0[i])))
        }
    }
}

/// Implements an operator as the `fma` that gives the same bits, where there is one.
macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident = |$a:ident, $b:ident| $fused:expr;)*) => {$(
        impl<T: HalfFloat> $trait for Pair<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                match T::HAS_FMA {
                    true => $fused,
                    false => Self([$a.0[0].$method($b.0[0]), $a.0[1].$method($b.0[1])]),
                }
            }
        }

        impl<T: HalfFloat> $assign_trait for Pair<T> {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign = |a, b| a.mul_add(Self::splat(T::from_f32(1.0)), b);
    Sub sub SubAssign sub_assign = |a, b| b.mul_add(Self::splat(T::from_f32(-1.0)), a);
    Mul mul MulAssign mul_assign = |a, b| a.mul_add(b, Self::splat(T::from_f32(-0.0)));
}

impl<T: HalfFloat> Neg for Pair<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_bits(self.to_bits() ^ 0x8000_8000)
    }
}
