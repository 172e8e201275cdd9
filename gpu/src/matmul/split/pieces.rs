//! An `f32` as the sum of three `bf16`s.

use cuda_std::{Pair, bf16};

/// Splits numbers, and remembers whether any was too small to be split exactly.
///
/// Each piece is the nearest `bf16` to what the larger ones left, which makes the products that are
/// left out as small as they can be, and unbiased. The split is exact from 2^-110 up. An infinity,
/// a NaN or a number that rounds to infinity gives pieces that are not finite.
#[derive(Default)]
pub(super) struct Splitter {
    /// The bits of all the smallest pieces, as `f32`s.
    seen: u32,
}

impl Splitter {
    /// The pairs of pieces of two numbers, largest first.
    #[inline(always)]
    pub fn split(&mut self, numbers: [f32; 2]) -> [u32; 3] {
        let (high, rest) = take_piece(numbers);
        let (middle, [first, second]) = take_piece(rest);
        self.seen |= first.to_bits() | second.to_bits();
        [high, middle, take_piece([first, second]).0]
    }

    /// If bits were lost, makes a pair of pieces NaN, which shows in the sums that it goes into.
    #[inline(always)]
    pub fn spoil_if_inexact(&self, pair: &mut u32) {
        if self.seen & 0xffff != 0 {
            *pair = Pair::splat(bf16::NAN).to_bits();
        }
    }
}

#[inline(always)]
fn take_piece([first, second]: [f32; 2]) -> (u32, [f32; 2]) {
    let pair = Pair::<bf16>::from_f32(first, second).to_bits();
    let taken = [pair << 16, pair & 0xffff_0000].map(f32::from_bits);
    (pair, [first - taken[0], second - taken[1]])
}
