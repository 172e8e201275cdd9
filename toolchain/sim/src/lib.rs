//! Runs and checks PTX on the CPU.
//!
//! [`driver`] is the way in: it implements the CUDA driver API. A module is parsed (`ptx`), decoded
//! into operations (`program`, with one file of `isa` for each family of instructions) and run a
//! warp at a time (`machine`), while `check` looks for races and for uses of unwritten memory.

mod check;
mod device;
pub mod driver;
mod isa;
mod machine;
mod memory;
mod program;
mod ptx;
mod report;
mod settings;
mod tensor_map;

pub use report::{Kind, Location, Report};
pub use settings::{Settings, with_settings};
