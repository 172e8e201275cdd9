//! The elements of reductions, scans and selections.

use cuda_std::Plain;
use cuda_std::bytemuck::{Pod, cast};

/// Which elements a selection keeps. The comparisons are Rust's, so a NaN is in no range.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
pub struct Filter<T> {
    /// The least value of the range.
    pub low: T,
    /// The greatest value of the range.
    pub high: T,
    /// Whether to keep the elements in the range, rather than all others.
    pub inside: bool,
}

/// `u32`, `i32` or `f32`.
pub trait Number: Pod + Plain + PartialOrd {
    /// No number is less.
    const LEAST: Self;
    /// No number is greater.
    const GREATEST: Self;

    /// The sum, which wraps for integers.
    fn plus(self, other: Self) -> Self;
    /// The lesser number. A NaN loses to any other.
    fn lesser(self, other: Self) -> Self;
    /// The greater number. A NaN loses to any other.
    fn greater(self, other: Self) -> Self;
    /// The test of a filter.
    fn filter(filter: Filter<Self>) -> impl Fn(Self) -> bool;
}

macro_rules! numbers {
    ($($ty:ty: $least:ident to $greatest:ident, $plus:expr, $filter:ident;)*) => {$(
        impl Number for $ty {
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }

            #[inline(always)]
            fn filter(filter: Filter<Self>) -> impl Fn(Self) -> bool {
                $filter(filter)
            }
        }
    )*};
}

numbers! {
    u32: MIN to MAX, u32::wrapping_add, integer_filter;
    i32: MIN to MAX, i32::wrapping_add, integer_filter;
    f32: NEG_INFINITY to INFINITY, core::ops::Add::add, float_filter;
}

/// Compares once, by the distance from the range's start.
#[inline(always)]
fn integer_filter<T: Number>(Filter { low, high, inside }: Filter<T>) -> impl Fn(T) -> bool {
    let distance = move |x: T| cast::<T, u32>(x).wrapping_sub(cast(low));
    // What is outside an empty range is inside the widest.
    let (width, inside) = if low <= high {
        (distance(high), inside)
    } else {
        (u32::MAX, !inside)
    };
    move |x| (distance(x) <= width) == inside
}

#[inline(always)]
fn float_filter(Filter { low, high, inside }: Filter<f32>) -> impl Fn(f32) -> bool {
    move |x| (low <= x) & (x <= high) == inside
}
