//! The numbers that tensor cores multiply.

use bytemuck::Pod;
use half::{bf16, f16};

use crate::Plain;

/// How the tensor cores read an [`Element`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// 8 bits of exponent and 7 of fraction.
    Bf16,
    /// 5 bits of exponent and 10 of fraction.
    F16,
    /// An `f32` of which only 10 bits of fraction count.
    Tf32,
}

/// `bf16`, `f16`, or `f32` read as tf32. Products are summed in `f32`.
pub trait Element: Plain + Pod + sealed::Element {
    /// Which of them this is.
    const FORMAT: Format;
    /// The number of terms that one instruction sums.
    const DEPTH: usize = 32 / size_of::<Self>();
}

mod sealed {
    pub trait Element {}
}

macro_rules! elements {
    ($($ty:ident: $format:ident),*) => {$(
        impl sealed::Element for $ty {}

        impl Element for $ty {
            const FORMAT: Format = Format::$format;
        }
    )*};
}

elements!(bf16: Bf16, f16: F16, f32: Tf32);
