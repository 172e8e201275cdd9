//! `sanitize`: `cargo test` on a GPU, with each test program run by `compute-sanitizer`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};

use crate::project::cargo;

/// Tests provoke driver errors on purpose, and kernels' faults in child processes. A program
/// whose tests all run in those never opens the GPU itself, however long it takes.
pub(crate) const FLAGS: &str = "--error-exitcode 1 --require-cuda-init no --report-api-errors no \
                                --target-processes application-only --launch-timeout 0";

#[derive(clap::Args)]
pub(crate) struct Sanitize {
    /// What to look for
    #[arg(long, default_value = "memcheck")]
    #[arg(value_parser = ["memcheck", "racecheck", "initcheck", "synccheck"])]
    tool: String,
    /// Arguments for `cargo test`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Sanitize {
    pub(crate) fn run(self) -> Result<()> {
        let sanitizer = cuda_builder::compute_sanitizer().context(
            "compute-sanitizer is missing: it comes with the CUDA toolkit, and needs a GPU\n\
             without one, `cargo test` runs the simulator's own checks",
        )?;
        let sanitizer = sanitizer.to_string_lossy();
        let runner = [&sanitizer, "--tool", &self.tool]
            .into_iter()
            .chain(FLAGS.split(' '));
        let runner = serde_json::to_string(&Vec::from_iter(runner))?;
        let mut cargo = cargo();
        cargo.args([
            "test",
            "--config",
            &format!("target.'cfg(all())'.runner={runner}"),
        ]);
        cargo.args(self.arguments).env("WARPSMITH_DEVICE", "gpu");
        Err(cargo.exec()).context("cannot run cargo")
    }
}
