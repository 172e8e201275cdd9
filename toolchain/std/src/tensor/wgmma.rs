//! The `wgmma.mma_async` instruction, which names every register of the sums, at each width.

use super::{Accumulator, Element, Format, Layout};

/// A left operand: a tile's descriptor, or a fragment's words.
pub(super) trait Left: Copy {
    const IN_REGISTERS: bool;

    /// Itself in one place, and zeros in the other.
    fn forms(self) -> (u64, [u32; 4]);
}

impl Left for u64 {
    const IN_REGISTERS: bool = false;

    #[inline(always)]
    fn forms(self) -> (u64, [u32; 4]) {
        (self, [0; 4])
    }
}

impl Left for [u32; 4] {
    const IN_REGISTERS: bool = true;

    #[inline(always)]
    fn forms(self) -> (u64, [u32; 4]) {
        (0, self)
    }
}

/// One instruction, given the names of the sums and the operands that follow them.
macro_rules! instruction {
    ([$first:ident $($sum:ident)*], $types:literal, $add:ident, $rest:literal, $($operands:tt)*) => {
        ptx!(
            "{{ .reg .pred add; setp.ne.u32 add, {add}, 0;",
            concat!(
                "wgmma.mma_async.sync.aligned.m64n{n}", $types,
                " {{{}", $(instruction!(@comma $sum),)* "}}, ", $rest, "; }}"
            ),
            inout(reg32) *$first, $(inout(reg32) *$sum,)* $($operands)*,
            add = in(reg32) u32::from($add), n = const N
        )
    };
    (@comma $sum:ident) => {
        ", {}"
    };
}

/// Defines `$name` for `$width`, and goes on to the next width with more names for the sums.
macro_rules! widths {
    ([$($sum:ident)*]) => {};
    ([$($sum:ident)*] $name:ident $($wider:ident)*) => {
        widths!(@define $name [$($sum)* a b c d e f g h]);
        widths!([$($sum)* a b c d e f g h] $($wider)*);
    };
    (@define $name:ident [$($sum:ident)*]) => {
        #[inline(always)]
        unsafe fn $name<T: Element, A: Layout, B: Layout, const N: usize, L: Left>(
            [$($sum,)* ..]: &mut [f32; 128],
            left: L,
            right: u64,
            add: bool,
        ) {
            let (tile, [w, x, y, z]) = left.forms();
            macro_rules! half {
                ($types:literal) => {
                    if const { L::IN_REGISTERS } {
                        instruction!(
                            [$($sum)*], $types, add, "{{{}, {}, {}, {}}}, {}, add, 1, 1, {}",
                            in(reg32) w, in(reg32) x, in(reg32) y, in(reg32) z, in(reg64) right,
                            const B::ROW_MAJOR as u32
                        )
                    } else {
                        instruction!(
                            [$($sum)*], $types, add, "{}, {}, add, 1, 1, {}, {}",
                            in(reg64) tile, in(reg64) right,
                            const !A::ROW_MAJOR as u32, const B::ROW_MAJOR as u32
                        )
                    }
                };
            }
            // SAFETY: the promise to `issue`.
            unsafe {
                if const { matches!(T::FORMAT, Format::Bf16) } {
                    half!("k16.f32.bf16.bf16")
                } else if const { matches!(T::FORMAT, Format::F16) } {
                    half!("k16.f32.f16.f16")
                } else if const { L::IN_REGISTERS } {
                    instruction!(
                        [$($sum)*], "k8.f32.tf32.tf32", add, "{{{}, {}, {}, {}}}, {}, add, 1, 1",
                        in(reg32) w, in(reg32) x, in(reg32) y, in(reg32) z, in(reg64) right
                    )
                } else {
                    instruction!(
                        [$($sum)*], "k8.f32.tf32.tf32", add, "{}, {}, add, 1, 1",
                        in(reg64) tile, in(reg64) right
                    )
                }
            }
        }
    };
}

macro_rules! issue {
    ($($width:literal $name:ident)*) => {
        widths!(@define n8 [a b c d]);
        widths!([] $($name)*);

        /// Starts one step of a product, on the terms of [`super::warpgroup`].
        #[inline(always)]
        pub(super) unsafe fn issue<T: Element, A: Layout, B: Layout, const N: usize, L: Left>(
            sums: &mut Accumulator<N>,
            left: L,
            right: u64,
            add: bool,
        ) {
            const {
                assert!(N == 8 || N.is_multiple_of(16), "the width is 8 or a multiple of 16");
                assert!(
                    size_of::<T>() == 2 || A::ROW_MAJOR && !B::ROW_MAJOR,
                    "a tf32 operand's lines must run along the sum"
                );
            }
            // SAFETY: the caller's promise.
            unsafe {
                $(if const { N == $width } {
                    $name::<T, A, B, N, L>(&mut sums.0, left, right, add)
                } else)* {
                    n8::<T, A, B, N, L>(&mut sums.0, left, right, add)
                }
            }
        }
    };
}

issue! {
    16 n16 32 n32 48 n48 64 n64 80 n80 96 n96 112 n112 128 n128
    144 n144 160 n160 176 n176 192 n192 208 n208 224 n224 240 n240 256 n256
}
