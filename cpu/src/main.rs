//! The host program behind `cargo xtask run` and `cargo xtask bench`.

mod bench;
mod multiply_files;
mod npy;
mod output;
mod tour;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Runs and times the kernels of `gpu`.
#[derive(Parser)]
enum Command {
    /// Take the tour: run each kernel, check it and time it
    Run {
        #[command(subcommand)]
        task: Option<Task>,
    },
    /// Time the kernels beside their peers, on a GPU
    Bench(bench::Options),
    /// One sample of the `first_launch` rows, which each need a new process
    #[command(hide = true)]
    FirstLaunch(bench::Probe),
}

#[derive(clap::Subcommand)]
enum Task {
    /// Multiply two matrices that NumPy saved, instead of taking the tour
    Matmul(multiply_files::Options),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Run { task: None } => tour::run(),
            Self::Run {
                task: Some(Task::Matmul(options)),
            } => multiply_files::run(&options),
            Self::Bench(options) => bench::run(&options),
            Self::FirstLaunch(probe) => probe.run(),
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
