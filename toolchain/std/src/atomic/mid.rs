//! Atomic operations on raw pointers, with the type and the scope in each name.
//!
//! Each is the method of [`Atomic`] that it links to, on [`Atomic::from_ptr`].

use super::raw::load_part;
use super::{Atomic, Block, Device, Ordering, System, fence};

/// Declares one function on `pointer`, which the body sees as the atomic `$atomic`.
macro_rules! function {
    ([$($name:tt)*] $method:ident, $atomic:ident: $ty:ident $scope:ident, ($($parameters:tt)*) $(-> $ret:ty)? $body:block) => {
        pastey::paste! {
            #[doc = concat!("[`Atomic::", stringify!($method), "`] at [`", stringify!($scope), "`] scope.")]
            ///
            /// # Safety
            ///
            /// As for [`Atomic::from_ptr`], during the call.
            #[inline(always)]
            #[track_caller]
            pub unsafe fn [<atomic_ $($name)* _ $scope:lower>](pointer: *mut $ty, $($parameters)*) $(-> $ret)? {
                // SAFETY: the caller's promise.
                let $atomic = unsafe { Atomic::<$ty, $scope>::from_ptr(pointer) };
                $body
            }
        }
    };
}

macro_rules! accesses {
    ($scope:ident: $($bits:literal $ty:ident),*) => {$(
        function!([load_ $bits] load, atomic: $ty $scope, (order: Ordering) -> $ty {
            atomic.load(order)
        });
        function!([store_ $bits] store, atomic: $ty $scope, (order: Ordering, value: $ty) {
            atomic.store(value, order)
        });
    )*};
}

macro_rules! updates {
    ($scope:ident: $($ty:ident)*) => {$(
        updates!($scope $ty: add fetch_add, sub fetch_sub, and fetch_and, or fetch_or);
        updates!($scope $ty: xor fetch_xor, min fetch_min, max fetch_max, exch swap);
        function!([compare_and_swap_ $ty] compare_exchange, atomic: $ty $scope,
            (current: $ty, new: $ty, order: Ordering) -> $ty {
            let (Ok(before) | Err(before)) =
                atomic.compare_exchange(current, new, order, load_part(order));
            before
        });
    )*};
    ($scope:ident $ty:ident: $($name:ident $method:ident),*) => {$(
        function!([fetch_ $name _ $ty] $method, atomic: $ty $scope, (order: Ordering, value: $ty) -> $ty {
            atomic.$method(value, order)
        });
    )*};
}

macro_rules! scopes {
    ($($scope:ident $fence:ident),*) => {$(
        #[doc = concat!("[`fence`] at [`", stringify!($scope), "`] scope.")]
        #[inline(always)]
        pub fn $fence(order: Ordering) {
            fence::<$scope>(order);
        }

        accesses!($scope: 32 u32, 64 u64);
        updates!($scope: u32 u64 i32 i64 f32 f64);
    )*};
}

scopes!(Block block_thread_fence, Device device_thread_fence, System system_thread_fence);
