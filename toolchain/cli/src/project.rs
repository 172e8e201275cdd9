//! The project that a command is run in: a workspace with kernels in `gpu` and a program in `cpu`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

/// The cargo that started this program.
pub(crate) fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// The nearest folder that holds `gpu`, else the current one. Asking cargo would add a tenth to the
/// time of a small build.
pub(crate) fn root() -> Result<PathBuf> {
    let current = std::env::current_dir()?;
    let found = current
        .ancestors()
        .find(|it| it.join("gpu/Cargo.toml").exists());
    Ok(found.unwrap_or(&current).to_owned())
}

/// Where PTX and cubins go, unless the user names a folder.
pub(crate) fn ptx_folder() -> Result<PathBuf> {
    Ok(root()?.join("target/ptx"))
}

/// The optimised host program, running `subcommand`.
pub(crate) fn host_program(subcommand: &str) -> Result<Command> {
    let mut cargo = cargo();
    cargo
        .args(["run", "--release", "--manifest-path"])
        .arg(root()?.join("cpu/Cargo.toml"));
    cargo.args(["--", subcommand]);
    Ok(cargo)
}

/// Becomes the host program.
pub(crate) fn run_host_program(subcommand: &str, arguments: &[OsString]) -> Result<()> {
    Err(host_program(subcommand)?.args(arguments).exec()).context("cannot run cargo")
}
