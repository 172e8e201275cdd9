//! Why a build fails.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fmt, io};

use crate::NvvmArch;

/// Why a build failed.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum CudaBuilderError {
    /// The kernel crate's folder has no manifest.
    #[error("no kernel crate at `{}`: it has no Cargo.toml", .0.display())]
    CratePathDoesntExist(PathBuf),
    /// The kernel crate's manifest does not describe a crate that can hold kernels.
    #[error("`{}`: {problem}", manifest.display())]
    Manifest {
        /// The manifest.
        manifest: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// rustc refused the crate. Its messages are on standard error.
    #[error("the kernels do not compile; the compiler's messages are above")]
    BuildFailed,
    /// The crate is valid Rust that cannot run on a GPU.
    #[error("the kernels cannot be compiled for {arch}\n{message}")]
    Codegen {
        /// The architecture being compiled.
        arch: NvvmArch,
        /// What is wrong, and where.
        message: String,
    },
    /// The Rust toolchain is not the release that the builder drives.
    #[error(
        "kernels need Rust {release}, but the toolchain in use is `{}`\n\
         put `channel = \"{release}\"` under `[toolchain]` in rust-toolchain.toml",
        .0.display(),
        release = crate::tools::RUST_RELEASE
    )]
    WrongRust(PathBuf),
    /// A tool is not installed, and could not be fetched.
    #[error("{what} is missing, and {why}\ninstall it with: {command}")]
    Missing {
        /// What is missing.
        what: &'static str,
        /// Why it was not fetched.
        why: String,
        /// The command that installs it.
        command: String,
    },
    /// A program that the builder runs failed.
    #[error("`{program}` failed: {output}")]
    Tool {
        /// The program.
        program: String,
        /// What it said.
        output: String,
    },
    /// A file could not be read or written.
    #[error("`{}`: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

/// Build scripts end in `unwrap()` or `?`, which print this, so it reads as the message does.
impl fmt::Debug for CudaBuilderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub(crate) type Result<T, E = CudaBuilderError> = std::result::Result<T, E>;

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| CudaBuilderError::Io {
            path: path.as_ref().to_owned(),
            cause: cause.into(),
        })
    }
}

/// Runs `command` to its end, whatever its exit status.
pub(crate) fn run(command: &mut Command) -> Result<Output> {
    command.output().at(command.get_program())
}

/// Runs `command`, which must succeed, and returns what it printed.
pub(crate) fn stdout_of(command: &mut Command) -> Result<String> {
    let output = run(command)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy_owned(output.stdout));
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(CudaBuilderError::Tool {
        program: command.get_program().display().to_string(),
        output: format!("{}\n{}", output.status, said.trim_end()),
    })
}
