//! Kernels that write back what they were passed, and kernels with awkward names.

use cuda_std::prelude::*;

/// Three bytes, with no alignment.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
pub struct Three(pub u8, pub u8, pub u8);

/// A value that is aligned to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(align(16))]
pub struct Align16(pub u16);

/// A value that is aligned as a tensor map is.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(align(64))]
pub struct Align64(pub [u64; 9]);

/// Every parameter of [`echo`] that has bytes.
pub type Echo = (
    (u8, Three, bool, [u128; 4]),
    (i16, Align16, char, Align64),
    (i128, Option<f64>),
);

/// Writes back parameters of each size and alignment, ordered so that each needs padding.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn echo(
    byte: u8,
    _nothing: (),
    three: Three,
    flag: bool,
    wide: [u128; 4],
    short: i16,
    align16: Align16,
    letter: char,
    align64: Align64,
    long: i128,
    maybe: Option<f64>,
    results: Each<Echo>,
) {
    for (_, results) in results {
        *results = (
            (byte, three, flag, wide),
            (short, align16, letter, align64),
            (long, maybe),
        );
    }
}

/// Writes the low bits of an over-aligned parameter's address, which must be 0.
#[kernel]
pub fn misalignment(_byte: u8, value: Align64, results: Each<usize>) {
    for (_, result) in results {
        *result = core::hint::black_box(&raw const value).addr() % 64;
    }
}

/// Reads 6,000 bytes of parameters at an index of the thread's own.
#[kernel]
pub fn large(table: [u32; 1500], results: Each<u32>) {
    for (i, result) in results {
        *result = table[i];
    }
}

/// Changes its parameter, of which each thread has its own copy.
#[kernel]
pub fn overwrite(mut values: [u32; 8], results: Each<[u32; 8]>) {
    for (i, results) in results {
        values[i % 8] = 0;
        *results = values;
    }
}

macro_rules! same_body {
    ($($name:ident)*) => {$(
        /// Writes 1. Its name means something to PTX or to C, and its body is that of the others.
        #[kernel]
        pub fn $name(results: Each<u32>) {
            results.into_iter().for_each(|(_, result)| *result = 1);
        }
    )*};
}

same_body!(add ret call generic memset r#loop);
