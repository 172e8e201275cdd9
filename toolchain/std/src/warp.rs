//! Operations among the 32 threads of a warp, which are called its lanes.
//!
//! # The mask
//!
//! A `mask` has one bit for each lane that takes part. The calling lane is in it, and every lane in
//! it that has not exited makes the same call with the same mask. The call waits for them all.

#[cfg(target_os = "cuda")]
use core::arch::asm;

use bytemuck::Pod;

#[cfg(target_os = "cuda")]
#[allow(improper_ctypes)]
unsafe extern "llvm-intrinsic" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    safe fn laneid() -> u32;
    #[link_name = "llvm.nvvm.vote.all.sync"]
    fn vote_all(mask: u32, predicate: bool) -> bool;
    #[link_name = "llvm.nvvm.vote.any.sync"]
    fn vote_any(mask: u32, predicate: bool) -> bool;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn vote_ballot(mask: u32, predicate: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    fn match_any_32(mask: u32, value: u32) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i64"]
    fn match_any_64(mask: u32, value: u64) -> u32;
}

/// This thread's number within its warp, below 32.
#[inline(always)]
pub fn lane_id() -> u32 {
    on_device!({ laneid() })
}

/// The lanes that happen to be running this instruction together. Others may take the same path
/// earlier or later.
#[inline(always)]
pub fn activemask() -> u32 {
    special_register!(reg32 "activemask.b32 {};")
}

/// Declares functions whose first parameter is a mask, and whose bodies rely on it.
macro_rules! collectives {
    ($($(#[$doc:meta])* fn $name:ident$(<$generic:ident: $bound:ident>)?($($arg:ident: $ty:ty),*) -> $ret:ty $body:block)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// `mask` is as [the module](self#the-mask) describes.
        #[inline(always)]
        #[track_caller]
        #[allow(clippy::unused_unit)]
        pub unsafe fn $name$(<$generic: $bound>)?($($arg: $ty),*) -> $ret {
            // SAFETY: the caller's promise.
            on_device!(uses($($arg),*) { unsafe { $body } })
        }
    )*};
}

/// `shfl.sync` on each 32-bit word of a value. `$clamp` is the last lane of a segment to read.
#[cfg(target_os = "cuda")]
macro_rules! shuffle {
    ($mode:literal, $mask:ident, $value:ident, $lane:ident, $width:ident, $clamp:literal) => {{
        assert!(
            $width.is_power_of_two() && $width <= 32,
            "the width of a shuffle must be 1, 2, 4, 8, 16 or 32"
        );
        let (mut value, mut in_range) = ($value, 1u32);
        let bytes = bytemuck::bytes_of_mut(&mut value);
        for word in 0..size_of::<T>().div_ceil(4) {
            crate::hint::unroll();
            let part = &mut bytes[4 * word..size_of::<T>().min(4 * word + 4)];
            let mut padded = [0; 4];
            padded[..part.len()].copy_from_slice(part);
            let received: u32;
            asm!(
                "{{ .reg .pred in_range;",
                concat!("shfl.sync.", $mode, ".b32 {}|in_range, {}, {}, {}, {};"),
                "selp.u32 {}, 1, 0, in_range; }}",
                lateout(reg32) received,
                in(reg32) u32::from_le_bytes(padded),
                in(reg32) $lane,
                in(reg32) (32 - $width) << 8 | $clamp,
                in(reg32) $mask,
                lateout(reg32) in_range,
                options(nomem, nostack),
            );
            part.copy_from_slice(&received.to_le_bytes()[..part.len()]);
        }
        (value, in_range != 0)
    }};
}

collectives! {
    /// Waits for the lanes in `mask`, and makes their writes visible to each other.
    fn sync_warp(mask: u32) -> () {
        asm!("bar.warp.sync {};", in(reg32) mask, options(nostack))
    }

    /// The `value` of the lane `delta` above this one, and `true`.
    ///
    /// The warp is cut into segments of `width` lanes, a power of two up to 32. Where the source is
    /// beyond the segment, the result is this lane's own value and `false`. A source that is not in
    /// `mask` gives an unspecified value.
    fn warp_shuffle_down<T: WarpShuffleValue>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
        shuffle!("down", mask, value, delta, width, 31)
    }

    /// As [`warp_shuffle_down`], from the lane `delta` below this one.
    fn warp_shuffle_up<T: WarpShuffleValue>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
        shuffle!("up", mask, value, delta, width, 0)
    }

    /// As [`warp_shuffle_down`], from the lane `index % width` of this lane's segment.
    fn warp_shuffle_idx<T: WarpShuffleValue>(mask: u32, value: T, index: u32, width: u32) -> (T, bool) {
        shuffle!("idx", mask, value, index, width, 31)
    }

    /// As [`warp_shuffle_down`], from the lane `lane_id() ^ flip`, which may be in an earlier segment.
    fn warp_shuffle_xor<T: WarpShuffleValue>(mask: u32, value: T, flip: u32, width: u32) -> (T, bool) {
        shuffle!("bfly", mask, value, flip, width, 31)
    }

    /// Whether `predicate` holds in every lane of `mask`.
    fn warp_vote_all(mask: u32, predicate: bool) -> bool {
        vote_all(mask, predicate)
    }

    /// Whether `predicate` holds in some lane of `mask`.
    fn warp_vote_any(mask: u32, predicate: bool) -> bool {
        vote_any(mask, predicate)
    }

    /// The lanes of `mask` in which `predicate` holds.
    fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
        vote_ballot(mask, predicate)
    }

    /// The lanes of `mask` whose `value` has the same bits as this lane's.
    fn warp_match_any<T: WarpMatchValue>(mask: u32, value: T) -> u32 {
        match size_of::<T>() {
            4 => match_any_32(mask, bytemuck::cast(value)),
            _ => match_any_64(mask, bytemuck::cast(value)),
        }
    }

    /// The lanes of `mask`, if `value` has the same bits in all of them.
    fn warp_match_all<T: WarpMatchValue>(mask: u32, value: T) -> Option<u32> {
        let same = warp_match_any(mask, value);
        (same == vote_ballot(mask, true)).then_some(same)
    }

    /// Combines the values of the lanes in `mask`, and gives each lane the result.
    ///
    /// From `sm_80` it is one instruction.
    fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
        bytemuck::cast(reduce(mask, bytemuck::cast(value), op, T::SIGNED))
    }
}

/// A value that lanes can exchange: any number, array of numbers, vector or other [`Pod`] type.
pub trait WarpShuffleValue: Pod {}

impl<T: Pod> WarpShuffleValue for T {}

/// A number of 32 or 64 bits, which lanes can compare.
pub trait WarpMatchValue: Pod {}

impl WarpMatchValue for u32 {}
impl WarpMatchValue for i32 {}
impl WarpMatchValue for f32 {}
impl WarpMatchValue for u64 {}
impl WarpMatchValue for i64 {}
impl WarpMatchValue for f64 {}

/// A 32-bit integer, which a warp can reduce.
pub trait WarpReduceValue: Pod {
    #[doc(hidden)]
    const SIGNED: bool;
}

impl WarpReduceValue for u32 {
    const SIGNED: bool = false;
}

impl WarpReduceValue for i32 {
    const SIGNED: bool = true;
}

/// How [`warp_reduce`] combines values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpReductionOp {
    /// The wrapping sum.
    Add,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// The bits that all have.
    And,
    /// The bits that any has.
    Or,
    /// The bits that an odd number have.
    Xor,
}

#[cfg(all(target_os = "cuda", target_feature = "compute_80"))]
#[inline(always)]
unsafe fn reduce(mask: u32, value: u32, op: WarpReductionOp, signed: bool) -> u32 {
    use WarpReductionOp::*;
    let result;
    macro_rules! redux {
        ($($case:pat => $name:literal,)*) => {
            match (op, signed) {
                // SAFETY: the caller's promise.
                $($case => unsafe {
                    asm!(
                        concat!("redux.sync.", $name, " {}, {}, {};"),
                        lateout(reg32) result, in(reg32) value, in(reg32) mask,
                        options(nomem, nostack),
                    )
                },)*
            }
        };
    }
    redux! {
        (Add, _) => "add.u32",
        (Min, false) => "min.u32",
        (Min, true) => "min.s32",
        (Max, false) => "max.u32",
        (Max, true) => "max.s32",
        (And, _) => "and.b32",
        (Or, _) => "or.b32",
        (Xor, _) => "xor.b32",
    }
    result
}

#[cfg(all(target_os = "cuda", not(target_feature = "compute_80")))]
#[inline(always)]
unsafe fn reduce(mask: u32, value: u32, op: WarpReductionOp, signed: bool) -> u32 {
    // With this bit flipped, signed numbers sort as unsigned ones.
    let sign = u32::from(signed) << 31;
    let combine = |a: u32, b: u32| match op {
        WarpReductionOp::Add => a.wrapping_add(b),
        WarpReductionOp::Min => (a ^ sign).min(b ^ sign) ^ sign,
        WarpReductionOp::Max => (a ^ sign).max(b ^ sign) ^ sign,
        WarpReductionOp::And => a & b,
        WarpReductionOp::Or => a | b,
        WarpReductionOp::Xor => a ^ b,
    };
    // SAFETY: the caller's promise. `lanes` is the same in every lane, so they take one path.
    unsafe {
        let mut lanes = vote_ballot(mask, true);
        if lanes == u32::MAX {
            let step = |sum, flip| combine(sum, warp_shuffle_xor(mask, sum, flip, 32).0);
            return [16, 8, 4, 2, 1].into_iter().fold(value, step);
        }
        let mut result = warp_shuffle_idx(mask, value, lanes.trailing_zeros(), 32).0;
        loop {
            lanes &= lanes - 1;
            if lanes == 0 {
                return result;
            }
            let next = warp_shuffle_idx(mask, value, lanes.trailing_zeros(), 32).0;
            result = combine(result, next);
        }
    }
}
