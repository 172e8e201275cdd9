//! Compiles the peers that are written in CUDA C++.

use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempPath};
use warpsmith::Device;

/// Runs this machine's `nvcc` on `source`, for `device`, and returns the file that it made.
pub fn compile(device: &Device, source: &str, options: &[&str]) -> Result<TempPath> {
    let mut input = NamedTempFile::with_suffix(".cu")?;
    input.write_all(source.as_bytes())?;
    let made = NamedTempFile::new()?.into_temp_path();
    let output = Command::new("nvcc")
        .args([
            "-O3",
            "-arch",
            &device.properties().architecture.to_string(),
        ])
        .args(options)
        .args([input.path(), "-o".as_ref(), &made])
        .output()
        .context("cannot run `nvcc`, which these rows need on the PATH")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`nvcc` failed:\n{said}");
    Ok(made)
}
