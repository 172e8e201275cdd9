//! Tensor cores, and the machinery that feeds them.
//!
//! Operands lie in shared memory as [`Tile`]s, whose type gives their element, size, layout and
//! swizzle. Sums lie in registers as [`Accumulator`]s, sixteen rows to a warp.
//!
//! | from | what | PTX |
//! |---|---|---|
//! | sm_80 | [`Fragment::load`], [`warp::multiply`] | `ldmatrix`, `mma.sync` |
//! | sm_90a | [`Barrier`], [`Ring`], [`cluster`] | `mbarrier`, `barrier.cluster` |
//! | sm_90a | [`Tile::load`], [`Tile::store`], [`Outbox`] | `cp.async.bulk.tensor`, `stmatrix` |
//! | sm_90a | [`warpgroup`] | `wgmma`, `setmaxnreg`, `barrier.arrive` |
//!
//! An item exists only when the device has its instructions, so put a kernel that uses it under
//! `#[cfg(any(not(target_os = "cuda"), target_feature = "compute_90a"))]`. Blocks are
//! one-dimensional and hold whole warps.

#![allow(
    clippy::needless_range_loop,
    reason = "the counter of an unrolled loop names a register"
)]
// The host compiles the signatures, and none of the PTX, so its view of the bodies misleads lints.
#![cfg_attr(
    not(target_os = "cuda"),
    allow(
        unused,
        clippy::extra_unused_type_parameters,
        clippy::if_same_then_else,
        clippy::never_loop,
        clippy::while_immutable_condition
    )
)]

/// PTX that may touch memory.
macro_rules! ptx {
    ($($arguments:tt)*) => {
        on_device!({ core::arch::asm!($($arguments)*, options(nostack)) })
    };
}

macro_rules! from_sm_90a {
    ($($item:item)*) => {$(
        #[cfg(any(not(target_os = "cuda"), target_feature = "compute_90a"))]
        $item
    )*};
}

mod element;
mod registers;
mod tile;
pub mod warp;

pub use element::{Element, Format};
pub use registers::{Accumulator, Fragment};
pub use tile::{ColumnMajor, Layout, RowMajor, Tile};

from_sm_90a! {
    mod barrier;
    pub mod cluster;
    mod map;
    mod outbox;
    mod ring;
    pub mod warpgroup;
    mod wgmma;

    pub use barrier::Barrier;
    pub use map::{EncodedMap, Origin, Readers, TensorMap, TensorMapMut};
    pub use map::{fence_async, wait_for_stores};
    pub use outbox::{Outbox, Staging};
    pub use ring::{Consumer, Producer, Ring};
}

/// The launch's dynamic shared memory, as a struct of tiles, rings and other cells.
///
/// # Safety
///
/// The launch gave the block `size_of::<T>()` bytes, and `T` is valid while uninitialised.
#[inline(always)]
pub unsafe fn shared<T>() -> &'static T {
    // SAFETY: the caller's promise.
    unsafe { &*crate::shared::dynamic_shared_mem() }
}

#[inline(always)]
fn address_of<T>(shared: *const T) -> u32 {
    on_device!({ crate::shared::address_of(shared) })
}

/// # Safety
///
/// The whole warp calls it.
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_90a"))]
#[inline(always)]
unsafe fn sync_warp() {
    // SAFETY: the caller's promise.
    unsafe { crate::warp::sync_warp(u32::MAX) }
}
