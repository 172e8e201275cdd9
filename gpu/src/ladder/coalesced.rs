//! Step 2: neighbouring threads touch neighbouring addresses.
//!
//! The kernel is still [`sgemm_naive`](super::naive::sgemm_naive), and only the block's shape
//! changes. A warp now runs along a row of C. Its threads all read one element of A, and 32 adjacent
//! elements of B, which the hardware coalesces into one request that wastes nothing.
//!
//! What remains is that every multiplication needs two loads from global memory.

/// The threads of a block along a row of C, and down a column.
pub const BLOCK: [usize; 2] = [32, 8];
