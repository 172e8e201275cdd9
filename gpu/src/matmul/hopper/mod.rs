//! The product of bf16, f16 or tf32 matrices on sm_90a.
//!
//! Blocks stay for the whole launch. In each, one thread keeps a ring of operand tiles filled by the
//! tensor memory accelerator, and one warpgroup for every 64 rows of the tile multiplies them.

mod block;
mod site;
mod sizes;

use cuda_std::prelude::*;
use cuda_std::tensor::{self, ColumnMajor, Layout, RowMajor, TensorMap, TensorMapMut};
use cuda_std::{GridConstant, HalfFloat, bf16};

use self::block::Multiplier;
pub use self::site::{MAX_CLUSTER, Site};
use self::sizes::stages;
pub use self::sizes::{STEP_BYTES, can_cluster, shared_bytes, threads};
use super::{Element, Problem, Schedule};

/// All that a launch needs to know, beside where its memory is.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Work {
    /// The products. A's and B's strides are in their maps.
    pub problem: Problem,
    /// Each of its tiles is a whole cluster's.
    pub schedule: Schedule,
    /// For each rank in a cluster.
    pub sites: [Site; MAX_CLUSTER],
    /// Whether A's lines are its rows, as they must be for tf32.
    pub a_by_rows: bool,
    /// Whether B's lines are its columns, as they must be for tf32.
    pub b_by_columns: bool,
    /// Whether A, and whether B, is not worth keeping in the cache.
    pub streamed: [bool; 2],
    /// Whether whole tiles are written through C's map, which needs a beta of zero.
    pub mapped: bool,
}

/// An element, and the layouts that its operands may have beside those whose lines run along k.
pub trait Operand: Element<Sum = f32> + tensor::Element {
    /// Of A.
    type OtherLeft: Layout;
    /// Of B.
    type OtherRight: Layout;
}

macro_rules! operands {
    ($($ty:ty: $left:ty, $right:ty;)*) => {$(
        impl Operand for $ty {
            type OtherLeft = $left;
            type OtherRight = $right;
        }
    )*};
}

operands! {
    bf16: ColumnMajor, RowMajor;
    f16: ColumnMajor, RowMajor;
    f32: RowMajor, ColumnMajor;
}

/// The products of 16-bit matrices, in `M` × `N` tiles.
///
/// # Safety
///
/// The launch has [`threads`] and [`shared_bytes`], and clusters only if it [`can_cluster`]. In `work`
/// are their sites for this tile. The maps and `c` are its matrices, `c_map` only if it is `mapped`.
/// `partials` has room for every slice, and every job has a step.
#[kernel(max_threads = threads(M, N), min_blocks = 1, instances(
    hopper_bf16_128x256 = <bf16, 128, 256, { stages(128, 256) }>,
    hopper_bf16_192x192 = <bf16, 192, 192, { stages(192, 192) }>,
    hopper_bf16_128x192 = <bf16, 128, 192, { stages(128, 192) }>,
    hopper_bf16_128x128 = <bf16, 128, 128, { stages(128, 128) }>,
    hopper_bf16_64x192 = <bf16, 64, 192, { stages(64, 192) }>,
    hopper_bf16_64x128 = <bf16, 64, 128, { stages(64, 128) }>,
    hopper_bf16_64x64 = <bf16, 64, 64, { stages(64, 64) }>,
    hopper_f16_128x256 = <f16, 128, 256, { stages(128, 256) }>,
    hopper_f16_192x192 = <f16, 192, 192, { stages(192, 192) }>,
    hopper_f16_128x192 = <f16, 128, 192, { stages(128, 192) }>,
    hopper_f16_128x128 = <f16, 128, 128, { stages(128, 128) }>,
    hopper_f16_64x192 = <f16, 64, 192, { stages(64, 192) }>,
    hopper_f16_64x128 = <f16, 64, 128, { stages(64, 128) }>,
    hopper_f16_64x64 = <f16, 64, 64, { stages(64, 64) }>,
))]
pub unsafe fn halves<
    T: Operand + HalfFloat,
    const M: usize,
    const N: usize,
    const STAGES: usize,
>(
    work: GridConstant<Work>,
    a: TensorMap<T>,
    b: TensorMap<T>,
    c_map: TensorMapMut<T, 16>,
    c: *mut T,
    partials: *mut f32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        Multiplier::<T, M, N, 64, STAGES>::run(
            &work,
            a,
            b,
            #[inline(always)]
            |group| match work.mapped {
                true => group.post_all(c_map, c, partials),
                false => group.write_all(c, partials),
            },
        )
    }
}

/// The products of `f32` matrices rounded to tf32, in `M` × `N` tiles.
///
/// # Safety
///
/// As for [`halves`].
#[kernel(max_threads = threads(M, N), min_blocks = 1, instances(
    hopper_tf32_128x256 = <128, 256, { stages(128, 256) }>,
    hopper_tf32_64x128 = <64, 128, { stages(64, 128) }>,
))]
pub unsafe fn tf32<const M: usize, const N: usize, const STAGES: usize>(
    work: GridConstant<Work>,
    a: TensorMap<f32>,
    b: TensorMap<f32>,
    c: *mut f32,
    partials: *mut f32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        Multiplier::<f32, M, N, 32, STAGES>::run(
            &work,
            a,
            b,
            #[inline(always)]
            |group| group.write_all(c, partials),
        )
    }
}
