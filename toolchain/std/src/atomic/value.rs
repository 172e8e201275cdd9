//! The numbers that can be atomic, and how each does its arithmetic.

use core::sync::atomic::Ordering;

use half::{bf16, f16};

use super::Scope;
use super::raw::{Raw, op, resize};

/// An integer or float of up to 64 bits.
pub trait Number: Arithmetic + crate::Plain {}

/// Declares each method as an update that is one operation.
macro_rules! updates {
    ($($name:ident = $op:expr, $combine:expr;)*) => {$(
        #[inline(always)]
        fn $name<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self {
            atomic.update::<{ $op }>(value, order, $combine)
        }
    )*};
}

/// Declares the bitwise methods, which are the same for every number.
macro_rules! bitwise {
    ($($name:ident = $op:ident $operator:tt)*) => {
        updates! {
            swap = op::SWAP, |_, new| new;
            $($name = op::$op, |a, b| resize(resize::<_, u64>(a) $operator resize::<_, u64>(b));)*
        }
    };
}

pub trait Arithmetic: bytemuck::Pod {
    fn swap<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self;
    fn and<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self;
    fn or<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self;
    fn xor<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self;
    fn add<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self;
    fn sub<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self;
    fn min<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self;
    fn max<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self;
}

macro_rules! number {
    ($ty:ty, negated by $negate:path, { $($methods:tt)* }) => {
        impl Number for $ty {}

        impl Arithmetic for $ty {
            bitwise!(and = AND & or = OR | xor = XOR ^);
            $($methods)*

            #[inline(always)]
            fn sub<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self {
                <Self as Arithmetic>::add(atomic, $negate(value), order)
            }
        }
    };
}

macro_rules! integers {
    ($min:ident $max:ident: $($ty:ty),*) => {$(
        number!($ty, negated by Self::wrapping_neg, {
            updates! {
                add = op::ADD, Self::wrapping_add;
                min = op::$min, Ord::min;
                max = op::$max, Ord::max;
            }
        });
    )*};
}

integers!(UNSIGNED_MIN UNSIGNED_MAX: u8, u16, u32, u64, usize);
integers!(MIN MAX: i8, i16, i32, i64, isize);

macro_rules! floats {
    ($($ty:ty: $add:ident),*) => {$(
        number!($ty, negated by core::ops::Neg::neg, {
            updates!(add = op::$add, |a, b| a + b;);
            floats!(@extreme min is_lt);
            floats!(@extreme max is_gt);
        });
    )*};
    (@extreme $name:ident $wins:ident) => {
        #[inline(always)]
        fn $name<S: Scope>(atomic: Raw<'_, Self, S>, value: Self, order: Ordering) -> Self {
            atomic.update_by_loop(value, order, |old, new| {
                let wins = !new.is_nan() && (old.is_nan() || new.total_cmp(&old).$wins());
                if wins { new } else { old }
            })
        }
    };
}

floats!(f16: FLOAT_ADD, bf16: BFLOAT_ADD, f32: FLOAT_ADD, f64: FLOAT_ADD);
