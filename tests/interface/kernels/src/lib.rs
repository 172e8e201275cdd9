//! Kernels that use each part of the device API.

#![no_std]
#![allow(missing_docs, clippy::missing_safety_doc)]

pub mod atomics;
pub mod generics;
pub mod halves;
pub mod special;
pub mod system;
pub mod warps;
