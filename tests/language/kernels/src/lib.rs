//! Ordinary Rust, compiled for both the device and the host so that the two can be compared.

#![no_std]

pub mod features;
pub mod floats;
pub mod integers;
pub mod libraries;
pub mod memory;
pub mod parameters;
pub mod statics;
pub mod transcendentals;

/// A suite of the given expressions, and of the casts of `$a` to every integer type.
macro_rules! suite_with_casts {
    ($name:ident($a:ident: $ty:ty $(, $b:ident: $other:ty)?) { $($cases:tt)* }) => {
        differential::suite!($name($a: $ty $(, $b: $other)?) {
            $a as u8; $a as u16; $a as u32; $a as u64; $a as u128; $a as usize;
            $a as i8; $a as i16; $a as i32; $a as i64; $a as i128; $a as isize;
            $($cases)*
        });
    };
}
use suite_with_casts;
