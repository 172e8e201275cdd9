//! The general matrix product, C = alpha·A·B + beta·C. `cpu::matmul` chooses among these kernels.
//!
//! | module | from | for |
//! |---|---|---|
//! | [`cuda_cores`] | sm_75 | every type, shape and stride |
//! | [`tiny`] | sm_75 | very small products, and those with a small C |
//! | [`ampere`] | sm_80 | bf16 and f16, of any alignment |
//! | [`hopper`] | sm_90a | bf16, f16 and tf32, aligned or copied by [`pack`] |
//! | [`split`] | sm_90a | f32 |

#![allow(
    clippy::needless_range_loop,
    reason = "the counter of an unrolled loop names a register, and a place in memory with it"
)]

/// Evaluates `$body` on the tile as it is if `$as_is`, and else on its memory in another layout.
/// One kernel then serves every transposition.
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
macro_rules! laid_out {
    ($tile:expr, $as_is:expr, $other:ty, |$name:ident| $body:expr) => {
        if $as_is {
            let $name = &$tile;
            $body
        } else {
            let $name = $tile.with_layout::<$other>();
            $body
        }
    };
}

pub mod cuda_cores;
mod element;
mod output;
mod problem;
pub mod tiny;

#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
pub mod ampere;
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
mod divisor;
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
mod epilogue;
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
pub mod partials;
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
mod schedule;
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
mod unaligned;

#[cfg(any(not(target_os = "cuda"), target_feature = "compute_90a"))]
pub mod hopper;
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_90a"))]
pub mod pack;
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_90a"))]
pub mod split;

pub use element::{Element, Sum};
pub use problem::{Problem, Strides};
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
pub use schedule::{Access, InPlace, Schedule};
