//! The operations that all atomics are made of.
//!
//! Rust's atomics have no scope and no floats. So on the device each operation is a call that the
//! builder turns into LLVM's instruction, and on the host it is done with `core`'s atomics.

use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use super::{Atomic, Number, Scope};

pub trait ScopeCode {
    /// The scope's place in the builder's table.
    const CODE: u32;
}

/// The operations, by their places in the builder's table.
pub mod op {
    pub const SWAP: u32 = 0;
    pub const ADD: u32 = 1;
    pub const AND: u32 = 2;
    pub const OR: u32 = 3;
    pub const XOR: u32 = 4;
    pub const MAX: u32 = 5;
    pub const MIN: u32 = 6;
    pub const UNSIGNED_MAX: u32 = 7;
    pub const UNSIGNED_MIN: u32 = 8;
    pub const FLOAT_ADD: u32 = 9;
    pub const BFLOAT_ADD: u32 = 10;
}

// The order, scope, size and operation are constants. Values are in the low bytes of a `u64`.
#[cfg(target_os = "cuda")]
unsafe extern "C" {
    safe fn __warpsmith_atomic_fence(order: u32, scope: u32);
    fn __warpsmith_atomic_load(order: u32, scope: u32, size: usize, at: *mut u8) -> u64;
    fn __warpsmith_atomic_store(order: u32, scope: u32, size: usize, at: *mut u8, value: u64);
    fn __warpsmith_atomic_update(
        order: u32,
        scope: u32,
        size: usize,
        at: *mut u8,
        value: u64,
        op: u32,
    ) -> u64;
    fn __warpsmith_atomic_compare(
        order: u32,
        scope: u32,
        size: usize,
        at: *mut u8,
        current: u64,
        new: u64,
    ) -> u64;
}

/// Calls `$function` on an atomic, with `$order` as a constant: its place in the builder's table.
#[cfg(target_os = "cuda")]
macro_rules! call {
    ($function:ident($atomic:expr $(, $arg:expr)*), $order:expr) => {
        call!($function($atomic $(, $arg)*), $order, Relaxed 0 Acquire 1 Release 2 AcqRel 3 SeqCst 4)
    };
    ($function:ident $arguments:tt, $order:expr, $($name:ident $code:literal)*) => {
        match $order {
            $($name => call!(@one $function $arguments $code),)*
            _ => unreachable!(),
        }
    };
    (@one $function:ident($atomic:expr $(, $arg:expr)*) $code:literal) => {
        // SAFETY: the address is that of a live atomic of this size.
        unsafe { $function($code, S::CODE, const { size_of::<T>() }, $atomic.as_ptr().cast() $(, $arg)*) }
    };
}

/// Evaluates `$body` with `$word` as `core`'s atomic integer at the same address.
#[cfg(not(target_os = "cuda"))]
macro_rules! on_host {
    ($word:ident = $atomic:expr => $body:expr) => {
        on_host!($word = $atomic => $body, 1 AtomicU8 2 AtomicU16 4 AtomicU32 8 AtomicU64)
    };
    ($word:ident = $atomic:expr => $body:expr, $($size:literal $ty:ident)*) => {
        match size_of::<T>() {
            $($size => {
                // SAFETY: a live atomic of this size, which is also its alignment.
                let $word = unsafe { core::sync::atomic::$ty::from_ptr($atomic.as_ptr().cast()) };
                $body
            })*
            _ => unreachable!(),
        }
    };
}

#[inline(always)]
#[allow(clippy::extra_unused_type_parameters)]
pub fn fence<S: Scope>(order: Ordering) {
    #[cfg(target_os = "cuda")]
    match order {
        Relaxed => (),
        Acquire | Release | AcqRel => __warpsmith_atomic_fence(3, S::CODE),
        _ => __warpsmith_atomic_fence(4, S::CODE),
    }
    #[cfg(not(target_os = "cuda"))]
    if order != Relaxed {
        core::sync::atomic::fence(order);
    }
}

/// The strongest ordering that the load in an update of this ordering can have.
#[inline(always)]
pub fn load_part(order: Ordering) -> Ordering {
    match order {
        Release => Relaxed,
        AcqRel => Acquire,
        other => other,
    }
}

/// The bits of `from`, cut or padded with zeros to the size of a `To`.
#[inline(always)]
pub fn resize<From: bytemuck::Pod, To: bytemuck::Pod>(from: From) -> To {
    let (mut to, len) = (To::zeroed(), size_of::<From>().min(size_of::<To>()));
    bytemuck::bytes_of_mut(&mut to)[..len].copy_from_slice(&bytemuck::bytes_of(&from)[..len]);
    to
}

pub struct Raw<'a, T, S>(pub &'a Atomic<T, S>);

impl<T: Number, S: Scope> Raw<'_, T, S> {
    #[inline(always)]
    #[track_caller]
    pub fn load(self, order: Ordering) -> T {
        assert!(load_part(order) == order, "a load cannot release");
        #[cfg(target_os = "cuda")]
        return resize(call!(__warpsmith_atomic_load(self.0), order, Relaxed 0 Acquire 1 SeqCst 4));
        #[cfg(not(target_os = "cuda"))]
        return on_host!(word = self.0 => resize(word.load(order)));
    }

    #[inline(always)]
    #[track_caller]
    pub fn store(self, value: T, order: Ordering) {
        assert!(
            matches!(order, Relaxed | Release | SeqCst),
            "a store cannot acquire"
        );
        #[cfg(target_os = "cuda")]
        call!(__warpsmith_atomic_store(self.0, resize(value)), order, Relaxed 0 Release 2 SeqCst 4);
        #[cfg(not(target_os = "cuda"))]
        on_host!(word = self.0 => word.store(resize(value), order));
    }

    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(
        self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        assert!(
            load_part(failure) == failure,
            "a failed exchange cannot release"
        );
        // One instruction serves both outcomes.
        let order = match (success, failure) {
            (_, SeqCst) => SeqCst,
            (Relaxed, Acquire) => Acquire,
            (Release, Acquire) => AcqRel,
            _ => success,
        };
        #[cfg(target_os = "cuda")]
        let before: T = resize(call!(
            __warpsmith_atomic_compare(self.0, resize(current), resize(new)),
            order
        ));
        #[cfg(not(target_os = "cuda"))]
        let before: T = on_host!(word = self.0 => {
            let (Ok(bits) | Err(bits)) =
                word.compare_exchange(resize(current), resize(new), order, failure);
            resize(bits)
        });
        match resize::<T, u64>(before) == resize::<T, u64>(current) {
            true => Ok(before),
            false => Err(before),
        }
    }

    /// The operation `OP`, which does what `combine` does.
    #[inline(always)]
    pub fn update<const OP: u32>(
        self,
        value: T,
        order: Ordering,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        #[cfg(target_os = "cuda")]
        {
            _ = combine;
            resize(call!(
                __warpsmith_atomic_update(self.0, resize(value), OP),
                order
            ))
        }
        #[cfg(not(target_os = "cuda"))]
        self.update_by_loop(value, order, combine)
    }

    #[inline(always)]
    pub fn update_by_loop(self, value: T, order: Ordering, combine: impl Fn(T, T) -> T) -> T {
        let change = |before| Some(combine(before, value));
        let (Ok(before) | Err(before)) = self.0.try_update(order, Relaxed, change);
        before
    }
}
