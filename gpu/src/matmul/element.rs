//! The types that are multiplied, and the types in which they are summed.

use core::convert::identity;
use core::ops::{Add, Mul};

use bytemuck::Pod;
use cuda_std::{GpuFloat, HalfFloat, Pair, Plain, bf16, f16};

/// An element of a matrix.
pub trait Element: Plain + Pod {
    /// The type in which products are formed and added up.
    type Sum: Sum;

    /// The same value.
    fn widen(self) -> Self::Sum;

    /// The nearest value.
    fn narrow(sum: Self::Sum) -> Self;

    /// The nearest values. For 16 bits, two take less time than one alone.
    fn narrow_pair(sums: [Self::Sum; 2]) -> [Self; 2];
}

/// A type that the CUDA cores multiply and add in one instruction.
pub trait Sum: Plain + Pod + Send + GpuFloat + Add<Output = Self> + Mul<Output = Self> {
    /// The nearest value.
    fn from_f64(value: f64) -> Self;
}

macro_rules! elements {
    ($($element:ty as $sum:ty: $narrow:expr, $pair:expr;)*) => {$(
        impl Element for $element {
            type Sum = $sum;

            #[inline(always)]
            fn widen(self) -> $sum {
                self.into()
            }

            #[inline(always)]
            fn narrow(sum: $sum) -> Self {
                $narrow(sum)
            }

            #[inline(always)]
            fn narrow_pair(sums: [$sum; 2]) -> [Self; 2] {
                $pair(sums)
            }
        }
    )*};
}

#[inline(always)]
fn halves<T: HalfFloat>([first, second]: [f32; 2]) -> [T; 2] {
    Pair::from_f32(first, second).0
}

elements! {
    f32 as f32: f32::from, identity;
    f64 as f64: f64::from, identity;
    f16 as f32: f16::from_f32, halves;
    bf16 as f32: bf16::from_f32, halves;
}

impl Sum for f32 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Sum for f64 {
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}
