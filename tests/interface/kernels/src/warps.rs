use cuda_std::bf16;
use cuda_std::prelude::*;
use cuda_std::warp::{self, WarpReductionOp::*, WarpShuffleValue};

const ALL: u32 = u32::MAX;

/// The shuffles by index, up, down and xor. Launched in whole warps, one thread for each value.
#[kernel(instances(
    shuffles_u8 = <u8>, shuffles_i16 = <i16>, shuffles_u32 = <u32>, shuffles_u64 = <u64>,
    shuffles_u128 = <u128>, shuffles_bf16 = <bf16>, shuffles_f64 = <f64>, shuffles_bytes = <[u8; 7]>,
))]
pub unsafe fn shuffles<T: WarpShuffleValue>(
    values: &[T],
    b: u32,
    width: u32,
    results: Each<[(T, bool); 4]>,
) {
    for (i, result) in results {
        // SAFETY: every lane comes here once.
        *result = unsafe {
            [
                warp::warp_shuffle_idx(ALL, values[i], b, width),
                warp::warp_shuffle_up(ALL, values[i], b, width),
                warp::warp_shuffle_down(ALL, values[i], b, width),
                warp::warp_shuffle_xor(ALL, values[i], b, width),
            ]
        };
    }
}

/// What one lane learns from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
pub struct Gathered {
    pub lane: u32,
    pub is_active: bool,
    pub all_odd: bool,
    pub any_odd: bool,
    pub odd: u32,
    pub same: u32,
    pub same_wide: u32,
    pub same_float: u32,
    pub all_same: Option<u32>,
    pub signed: [i32; 3],
    pub unsigned: [u32; 5],
}

/// Votes, matches and reductions among the lanes of `mask`. Launched as one warp.
#[kernel]
pub unsafe fn gather(mask: u32, values: &[i32], results: Each<Gathered>) {
    for (i, result) in results {
        let (lane, value) = (warp::lane_id(), values[i]);
        if mask >> lane & 1 == 0 {
            continue;
        }
        // SAFETY: the lanes of the mask come here once.
        *result = unsafe {
            warp::sync_warp(mask);
            Gathered {
                lane,
                is_active: warp::activemask() >> lane & 1 == 1,
                all_odd: warp::warp_vote_all(mask, value & 1 == 1),
                any_odd: warp::warp_vote_any(mask, value & 1 == 1),
                odd: warp::warp_vote_ballot(mask, value & 1 == 1),
                same: warp::warp_match_any(mask, value),
                same_wide: warp::warp_match_any(mask, i64::from(value) << 32),
                same_float: warp::warp_match_any(mask, f32::from_bits(value as u32)),
                all_same: warp::warp_match_all(mask, value),
                signed: [Add, Min, Max].map(|op| warp::warp_reduce(mask, value, op)),
                unsigned: [Min, Max, And, Or, Xor]
                    .map(|op| warp::warp_reduce(mask, value as u32, op)),
            }
        };
    }
}
