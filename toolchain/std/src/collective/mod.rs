//! Reductions and scans, by a [`warp`], a [`block`] or the whole [`grid`].
//!
//! Each takes any [`Pod`](bytemuck::Pod) type and an associative operator. Every thread of the group
//! makes the same call: one that stays away is a bug that can hang the kernel, and the simulator
//! reports it. Values are always combined in the same order, so float results repeat bit for bit.
//!
//! ```
//! use cuda_std::collective::block;
//! use cuda_std::prelude::*;
//!
//! /// The length of each row.
//! #[kernel]
//! pub fn norms(input: Matrix<f32>, output: PerBlock<f32>) {
//!     let (first, step) = (thread::rank_in_block() as usize, thread::block_size() as usize);
//!     for (row, out) in output {
//!         let own = input.row(row).iter().skip(first).step_by(step);
//!         let squares = block::reduce(own.map(|x| x * x).sum::<f32>(), |a, b| a + b);
//!         if let Some(out) = out {
//!             *out = squares.sqrt();
//!         }
//!     }
//! }
//! ```

pub mod block;
pub mod grid;
mod relay;
mod tiling;
pub mod warp;

pub use relay::{Relay, RelayWord, Ticket, Turn};
pub use tiling::{Prefix, Tiling};

/// What a scan gives one thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scan<T> {
    /// The values of the threads before this one, combined. The first thread gets the identity.
    pub exclusive: T,
    /// The same, with this thread's own value.
    pub inclusive: T,
    /// The values of all threads, combined.
    pub total: T,
}

/// Evaluates its body for each `$i` below the constant `$len`, in straight-line code.
macro_rules! unrolled {
    (for $i:ident in $len:expr => $body:expr) => {
        for $i in 0..$len {
            $crate::hint::unroll();
            $body;
        }
    };
}
use unrolled;
