//! Warpsmith's subcommands, for a project's `xtask` and for `cargo warpsmith`.

mod bundle;
mod doctor;
mod inspect;
mod kernels;
mod new;
mod profile;
mod project;
mod sanitize;
mod sources;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// Builds, runs and ships GPU kernels written in Rust.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Start a project with one kernel and one test
    New(new::New),
    /// Compile a crate of kernels to PTX, and show what each kernel costs
    BuildPtx(kernels::BuildPtx),
    /// Run clippy on a crate of kernels as the device sees it
    Clippy(kernels::Clippy),
    /// Show one kernel's code beside its Rust lines, and what it costs
    Inspect(inspect::Inspect),
    /// Count uncoalesced accesses, bank conflicts and divergence by line, with no GPU
    Profile(profile::Profile),
    /// Run the host program: `run --help` says what it can do
    Run(Forwarded),
    /// Time the kernels beside their peers: `bench --help` says how
    Bench(Forwarded),
    /// Pack the tests, the tour and the benchmarks into one file, for a GPU machine without Rust
    Bundle(bundle::Bundle),
    /// Run the tests on a GPU, under NVIDIA's compute-sanitizer
    Sanitize(sanitize::Sanitize),
    /// Say what is installed, what is missing, and how to mend it
    Doctor,
}

/// Arguments for the project's host program.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Forwarded {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::BuildPtx(command) => command.run(),
            Self::New(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Sanitize(command) => command.run(),
            Self::Profile(command) => command.run(),
            Self::Doctor => doctor::run(),
            Self::Clippy(command) => command.run(),
            Self::Bundle(command) => command.run(),
            Self::Run(it) => project::run_host_program("run", &it.arguments),
            Self::Bench(it) => project::run_host_program("bench", &it.arguments),
        }
    }
}

/// Runs the subcommand that the program's arguments name.
pub fn main() -> ExitCode {
    // Cargo calls `cargo-warpsmith warpsmith ..` for `cargo warpsmith ..`.
    let is_wanted = |(at, word): &(usize, OsString)| *at != 1 || word != "warpsmith";
    let words = std::env::args_os().enumerate().filter(is_wanted);
    match Command::parse_from(words.map(|(_, word)| word)).run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
