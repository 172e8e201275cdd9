//! Parallel building blocks whose speed is that of memory. `cpu::primitives` chooses their launches.

pub mod gemv;
pub mod histogram;
mod number;
pub mod reduce;
pub mod rows;
pub mod scan;
mod team;
pub mod transpose;

pub use number::{Filter, Number};
