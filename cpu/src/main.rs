//! The host program behind `cargo xtask run` and `cargo xtask bench`.

mod bench;
mod output;
mod tour;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Runs and times the kernels of `gpu`.
#[derive(Parser)]
enum Command {
    /// Take the tour: run each kernel, check it and time it
    Run,
    /// Time the kernels beside their peers, on a GPU
    Bench(bench::Options),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Run => tour::run(),
            Self::Bench(options) => bench::run(&options),
        }
    }
}

fn main() -> ExitCode {
    match Command::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
