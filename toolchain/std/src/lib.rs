//! The device API for Warpsmith's GPU kernels.

#![no_std]

#[cfg(not(target_os = "cuda"))]
extern crate std;

#[cfg(not(target_os = "cuda"))]
pub mod launch;
pub mod mailbox;
mod plain;

pub use glam;
pub use half::{self, bf16, f16};
pub use plain::Plain;
