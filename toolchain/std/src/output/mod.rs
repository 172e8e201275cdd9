//! Outputs that are shared out, so that each element has one owner under any launch shape.
//!
//! The way of sharing is part of the parameter's type, and any size that it uses comes from the
//! host. If a method chose either, two threads could choose differently and own the same element.

mod each;
mod each_2d;
mod per_block;
mod tiles;
mod walk;

pub use each::{Each, EachIter};
pub use each_2d::{Each2d, Each2dIter};
pub use per_block::{PerBlock, PerBlockIter};
pub use tiles::{Tile, Tiles, TilesIter};
