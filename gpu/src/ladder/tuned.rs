//! Step 5: never wait.
//!
//! A multiprocessor's schedulers each issue one instruction a cycle, so the aim is that one is always
//! ready, and that nine in ten are multiply-adds. The tiles are those of step 4, and the rest is:
//!
//! - **Two tiles in shared memory.** A block fetches the next while it multiplies this one, which
//!   hides the wait for global memory and takes one barrier a tile. From sm_80, most copies go
//!   straight there, and need no registers.
//! - **Two fragments in registers,** which hides the wait for shared memory in the same way.
//! - **16 bytes a load.** A is transposed on its way to shared memory, so that a thread's values
//!   lie side by side there as B's do.
//! - **No test in the loop.** The partial tile along k goes first, and a thread that would read
//!   past the last row or column reads that one again.
//! - **A shape for each size.** The host gives a small product smaller tiles, or cuts k into slices,
//!   so that every multiprocessor has work.
//!
//! The same code is the general product's path on CUDA cores, so it lives in
//! [`cuda_cores`](crate::matmul::cuda_cores). Start at `Tiling::multiply` in its `tiling.rs`.

pub use crate::matmul::cuda_cores::sgemm_wide;
