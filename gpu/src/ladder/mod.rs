//! The f32 matrix product C = A·B in five steps, each of which adds one idea to the last.
//!
//! Read them in order: [`naive`], [`coalesced`], [`shared_tiles`], [`register_tiles`], [`tuned`].
//! A is `m` × `k`, B is `k` × `n`, and all three matrices are stored row after row.

pub mod coalesced;
pub mod naive;
pub mod register_tiles;
pub mod shared_tiles;
pub mod tuned;
