//! The subcommands that work on a crate of kernels.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use cuda_builder::{CudaBuilder, NvvmArch};

use crate::project;

/// Which kernels to compile, and for what.
#[derive(clap::Args)]
pub(crate) struct Kernels {
    /// The crate of kernels [default: the workspace's gpu]
    #[arg(long = "crate", value_name = "DIR")]
    folder: Option<PathBuf>,
    /// An architecture from sm_75 to sm_121; may be repeated [default: the crate's list, or sm_75]
    #[arg(long = "arch", value_name = "ARCH", value_delimiter = ',')]
    archs: Vec<NvvmArch>,
}

impl Kernels {
    pub(crate) fn builder(self) -> Result<CudaBuilder> {
        let folder = match self.folder {
            Some(folder) => folder,
            None => project::root()?.join("gpu"),
        };
        Ok(CudaBuilder::new(folder).archs(self.archs))
    }
}

#[derive(clap::Args)]
pub(crate) struct BuildPtx {
    #[command(flatten)]
    kernels: Kernels,
    /// Where to write `<crate>.<arch>.ptx` and the cubins [default: the workspace's target/ptx]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl BuildPtx {
    pub(crate) fn run(self) -> Result<()> {
        let out = self.out.map_or_else(project::ptx_folder, Ok)?;
        for built in self.kernels.builder()?.build_into(out)? {
            write!(std::io::stdout(), "{built}")?;
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub(crate) struct Clippy {
    #[command(flatten)]
    kernels: Kernels,
    /// Arguments for clippy, such as `-D warnings`
    #[arg(last = true)]
    lints: Vec<String>,
}

impl Clippy {
    pub(crate) fn run(self) -> Result<()> {
        Ok(self.kernels.builder()?.clippy(&self.lints)?)
    }
}
