//! The workspace that a command is run in.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

/// A workspace with kernels in `gpu` and a host program in `cpu`.
#[derive(Deserialize)]
pub(crate) struct Project {
    #[serde(rename = "workspace_root")]
    pub(crate) root: PathBuf,
    #[serde(rename = "target_directory")]
    pub(crate) target: PathBuf,
}

/// The cargo that started this program.
pub(crate) fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

impl Project {
    /// The workspace around the current folder.
    pub(crate) fn find() -> Result<Self> {
        let mut cargo = cargo();
        cargo.args(["metadata", "--no-deps", "--format-version=1"]);
        let output = cargo
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo")?;
        ensure!(
            output.status.success(),
            "this command must be run inside a cargo workspace"
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// Becomes the optimised host program, running `subcommand`.
    pub(crate) fn run_host_program(&self, subcommand: &str, arguments: &[OsString]) -> Result<()> {
        let mut cargo = cargo();
        cargo
            .args(["run", "--release", "--manifest-path"])
            .arg(self.root.join("cpu/Cargo.toml"));
        Err(cargo.args(["--", subcommand]).args(arguments).exec()).context("cannot run cargo")
    }
}
