//! Runs and checks PTX on the CPU.

pub mod driver;
mod report;

pub use report::{Kind, Location, Report};
