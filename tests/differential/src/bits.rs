//! Results, as the numbers that are compared.

use core::cmp::Ordering;
use core::fmt::{self, Write};

/// A result that fits in 128 bits, or can be hashed into them.
pub trait Bits {
    /// Its bits. Every NaN has the same, since arithmetic promises no payload: compare `to_bits()`
    /// where Rust does promise one.
    fn bits(self) -> u128;
}

macro_rules! by_cast {
    ($($ty:ty),*) => {$(
        impl Bits for $ty {
            fn bits(self) -> u128 {
                self as u128
            }
        }
    )*};
}

by_cast!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, bool, char, Ordering
);

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Bits for $ty {
            fn bits(self) -> u128 {
                if self.is_nan() { u128::MAX } else { self.to_bits().into() }
            }
        }
    )*};
}

floats!(f32, f64, cuda_std::f16, cuda_std::bf16);

impl<T: Bits> Bits for Option<T> {
    fn bits(self) -> u128 {
        self.map_or(0x4e6f_6e65 << 80, T::bits)
    }
}

impl<A: Bits, B: Bits> Bits for (A, B) {
    fn bits(self) -> u128 {
        self.0.bits() ^ self.1.bits().rotate_left(64)
    }
}

impl<T: Bits, const N: usize> Bits for [T; N] {
    fn bits(self) -> u128 {
        digest(self)
    }
}

/// A hash of the items, in order.
pub fn digest(items: impl IntoIterator<Item: Bits>) -> u128 {
    let mut digest = Digest::default();
    items.into_iter().for_each(|item| digest.add(item));
    digest.0
}

/// A hash of all that is written to it.
#[derive(Default)]
pub struct Digest(u128);

impl Digest {
    /// The hash of formatted text.
    pub fn of(text: fmt::Arguments<'_>) -> u128 {
        let mut digest = Self::default();
        digest.write_fmt(text).map_or(0, |()| digest.0)
    }

    fn add(&mut self, item: impl Bits) {
        self.0 = (self.0.rotate_left(11) ^ 0x9e37_79b9).wrapping_add(item.bits());
    }
}

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(|byte| self.add(byte));
        Ok(())
    }
}
