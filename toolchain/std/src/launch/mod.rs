//! The host's side of a kernel.
//!
//! Compiled for the host, `#[kernel] fn saxpy(..)` is a function that checks its arguments against
//! the kernel's signature and packs them into a [`Call`], which the `warpsmith` runtime launches.
//! This module is all that the two share, so a kernel crate does not depend on the runtime.

mod arg;
mod call;
mod cover;
mod list;
mod views;

pub use arg::{Arg, Memory, MemoryMut, Region, SoleUser};
pub use call::{Access, Call, Kernel};
pub use views::Misfit;
