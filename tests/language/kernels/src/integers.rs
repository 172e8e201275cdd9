//! Every operator and cast of the integers, `bool` and `char`.

#![allow(
    clippy::unnecessary_cast,
    reason = "the macros cast every type to every type"
)]

use core::hint::black_box;

use differential::suite;

use crate::suite_with_casts;

/// The operators wrap in kernels and panic in the host's test build, so both use `wrapping_*`.
macro_rules! operators {
    ($($name:ident: $ty:ty, $a:ident, $b:ident { $($more:tt)* })*) => {$(
        suite_with_casts!($name($a: $ty, $b: $ty) {
            $a as f32; $a as f64;
            !$a; $a & $b; $a | $b; $a ^ $b;
            $a == $b; $a != $b; $a < $b; $a <= $b; $a > $b; $a >= $b; $a.cmp(&$b);
            $a.min($b); $a.max($b); $a.abs_diff($b); $a.midpoint($b);
            $a.wrapping_add($b); $a.wrapping_sub($b); $a.wrapping_mul($b); $a.wrapping_neg();
            $a.overflowing_add($b); $a.overflowing_sub($b); $a.overflowing_mul($b);
            $a.saturating_add($b); $a.saturating_sub($b); $a.saturating_mul($b);
            $a.checked_div($b); $a.checked_rem($b);
            $a.checked_div_euclid($b); $a.checked_rem_euclid($b);
            $a / 7; $a % 10; $a / 16; $a % 16; $a.wrapping_mul(9);
            $a.wrapping_shl($b as u32); $a.wrapping_shr($b as u32); $a << 3; $a >> 3;
            $a.unbounded_shl($b as u32); $a.unbounded_shr($b as u32);
            $a.rotate_left($b as u32); $a.rotate_right($b as u32); $a.rotate_left(5);
            $a >> 2 & 0x1f; $a << 2 >> 5; ($a >> (<$ty>::BITS - 3)) as u8;
            $a.count_ones(); $a.leading_zeros(); $a.trailing_zeros(); $a.leading_ones();
            $a.swap_bytes(); $a.reverse_bits(); $a.to_be_bytes()[$b as usize % size_of::<$ty>()];
            $a.checked_pow($b as u32 & 7); $a.checked_ilog2(); $a.checked_ilog10();
            ($a as i128).wrapping_mul($b as i128) >> (<$ty>::BITS % 128);
            $($more)*
        });
    )*};
}

macro_rules! unsigned {
    ($($name:ident: $ty:ty),*) => {$(
        operators!($name: $ty, a, b {
            a.isqrt(); a.checked_next_power_of_two(); a.is_power_of_two(); a.div_ceil(b | 1);
            a.carrying_mul(b, a); a.carrying_add(b, a < b); a.borrowing_sub(b, a > b);
        });
    )*};
}

macro_rules! signed {
    ($($name:ident: $ty:ty),*) => {$(
        operators!($name: $ty, a, b {
            a.checked_isqrt(); a.wrapping_abs(); a.unsigned_abs(); a.saturating_neg(); a.signum();
            a / -3; a.clamp(-5, 100);
        });
    )*};
}

unsigned!(of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64, of_u128: u128, of_usize: usize);
signed!(of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64, of_i128: i128, of_isize: isize);

suite_with_casts!(of_bool(a: bool, b: bool) {
    !a; a & b; a | b; a ^ b; a && b; a || b; a == b; a != b; a.cmp(&b);
    f32::from(a); f64::from(b); -(a as i64);
});

suite_with_casts!(of_char(a: char, b: char) {
    a == b; a < b; a.cmp(&b); a as u8 as char; char::from_u32(a as u32 + 1);
    a.len_utf8(); a.to_digit(16); a.to_ascii_uppercase(); a.is_alphabetic(); a.to_lowercase().next();
});

/// Keeps `shift` from its neighbours, with which LLVM would share one branch for the guard.
#[inline(never)]
fn apart<X, S>(x: X, s: S, shift: impl FnOnce(X, S) -> X) -> X {
    shift(x, s)
}

/// Shifts by a count of each type, behind each form of a guard that gives 0 when it is too large.
macro_rules! guarded {
    ($($name:ident: $count:ty),*) => {$(
        guarded!(@suite $name: $count, u8, u16, u32, u64, u128, i16, i32, i64);
    )*};
    (@suite $name:ident: $count:ty, $($ty:ty),*) => {
        suite!($name(x: u128, s: $count) {$(
            apart(x as $ty, s, |x, s| if s < <$ty>::BITS as $count { x << s } else { 0 });
            apart(x as $ty, s, |x, s| if s < <$ty>::BITS as $count { x >> s } else { 0 });
            apart(x as $ty, s, |x, s| if s >= <$ty>::BITS as $count { 0 } else { x << s });
            // SAFETY: the count is in range.
            apart(x as $ty, s, |x, s| if s < <$ty>::BITS as $count { unsafe { x.unchecked_shr(s as u32) } } else { 0 });
        )*});
    };
}

guarded!(shifts_by_u8: u8, shifts_by_u32: u32, shifts_by_u64: u64, shifts_by_u128: u128);

/// The distance between the addresses at two signed offsets, one of which may have wrapped.
#[inline(always)]
fn distance(first: isize, second: isize) -> usize {
    let base = black_box(core::ptr::dangling::<u32>());
    let [first, second] = [first, second].map(|it| black_box(base.wrapping_offset(it)));
    second.addr().wrapping_sub(first.addr())
}

suite!(signed_offsets(a: i32, b: i32) {
    distance(-isize::from(a < b), -isize::from(a >= b));
    distance(a as i8 as isize, (a as i8).wrapping_add(127) as isize);
    distance(a as i16 as isize + 3, (a as i16).wrapping_sub(32767) as isize + 9);
    distance(a as isize, a.wrapping_add(1) as isize);
    distance(b as isize, b.wrapping_add(a) as isize);
});
