//! The builder and `build-ptx`, on crates that the tests write. None of it needs a device.

mod attributes;
mod cache;
mod codegen;
mod commands;
mod costs;
mod crates;
mod errors;
mod optimiser;
mod parts;
mod scratch;
mod setup;
