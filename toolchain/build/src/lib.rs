//! Compiles a Rust crate of GPU kernels to PTX.
//!
//! A host crate's `build.rs` embeds its kernels, for `warpsmith::include_kernels!`:
//!
//! ```no_run
//! # fn main() -> Result<(), cuda_builder::CudaBuilderError> {
//! cuda_builder::CudaBuilder::new("../gpu").embed()
//! # }
//! ```
//!
//! Stable rustc turns the crate into unoptimised bitcode. The back end links, repairs and optimises
//! it with rustc's own LLVM, and `ptxas` checks the PTX.

mod arch;
mod archive;
mod backend;
mod cargo;
mod diagnose;
mod downloaded;
mod error;
mod files;
mod inputs;
mod join;
mod llvm;
mod output;
mod parts;
mod pipeline;
mod ptxas;
mod rustc_errors;
mod stack;
mod tools;

use std::path::{Path, PathBuf};

pub use arch::{NvvmArch, UnknownArch};
pub use error::CudaBuilderError;
pub use llvm::SourceLine;
pub use output::{Compiled, Kernel};
pub use ptxas::Resources;
pub use tools::{Tool, compute_sanitizer, survey};

use backend::Floats;
use error::{At, Result};
use pipeline::Pipeline;

/// The settings for compiling one kernel crate.
#[derive(Clone, Debug)]
#[must_use]
pub struct CudaBuilder {
    folder: PathBuf,
    archs: Vec<NvvmArch>,
    release: bool,
    line_info: bool,
    floats: Floats,
    build_args: Vec<String>,
    copy_to: Option<PathBuf>,
    emit_llvm_ir: bool,
    final_module_path: Option<PathBuf>,
}

impl CudaBuilder {
    /// The default settings for the crate in `folder`.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self {
            folder: folder.as_ref().to_owned(),
            archs: Vec::new(),
            release: true,
            line_info: true,
            floats: Floats::default(),
            build_args: Vec::new(),
            copy_to: None,
            emit_llvm_ir: false,
            final_module_path: None,
        }
    }

    /// Compiles for `arch` alone.
    pub fn arch(self, arch: NvvmArch) -> Self {
        self.archs([arch])
    }

    /// Compiles for each of `archs`. With none, the crate's manifest chooses, in `archs` under
    /// `[package.metadata.warpsmith]`; without that, `sm_75`.
    pub fn archs(mut self, archs: impl IntoIterator<Item = NvvmArch>) -> Self {
        self.archs = archs.into_iter().collect();
        self
    }

    /// With `false`, turns on debug assertions and overflow checks. Kernels are always optimised.
    pub fn release(mut self, release: bool) -> Self {
        self.release = release;
        self
    }

    /// Whether the PTX names the source line of each instruction, as it does by default.
    pub fn generate_line_info(mut self, line_info: bool) -> Self {
        self.line_info = line_info;
        self
    }

    /// Flushes subnormal `f32` values to zero in every kernel.
    pub fn ftz(mut self, ftz: bool) -> Self {
        self.floats.flush = ftz;
        self
    }

    /// Approximates `f32` square roots in every kernel.
    pub fn fast_sqrt(mut self, fast: bool) -> Self {
        self.floats.fast_sqrt = fast;
        self
    }

    /// Approximates `f32` division in every kernel.
    pub fn fast_div(mut self, fast: bool) -> Self {
        self.floats.fast_div = fast;
        self
    }

    /// Lets every kernel fuse `a * b + c`, as `#[kernel(fuse)]` lets one.
    pub fn fma_contraction(mut self, fuse: bool) -> Self {
        self.floats.fuse = fuse;
        self
    }

    /// Adds arguments for cargo, such as `--features`.
    pub fn build_args(mut self, arguments: &[impl AsRef<str>]) -> Self {
        self.build_args
            .extend(arguments.iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// Has [`build`](Self::build) copy the PTX to `path`.
    pub fn copy_to(mut self, path: impl AsRef<Path>) -> Self {
        self.copy_to = Some(path.as_ref().to_owned());
        self
    }

    /// Has [`build`](Self::build) write the optimised LLVM IR beside the PTX, as `.ll`.
    pub fn emit_llvm_ir(mut self, emit: bool) -> Self {
        self.emit_llvm_ir = emit;
        self
    }

    /// Has [`build`](Self::build) write the linked, optimised LLVM IR to `path`.
    pub fn final_module_path(mut self, path: impl AsRef<Path>) -> Self {
        self.final_module_path = Some(path.as_ref().to_owned());
        self
    }

    /// Compiles for the oldest chosen architecture, and returns the path of the PTX.
    pub fn build(self) -> Result<PathBuf> {
        let mut pipeline = Pipeline::new(&self)?;
        pipeline.archs.truncate(1);
        pipeline
            .run(|built| {
                let ptx = self.copy_to.as_ref().unwrap_or(&built.ptx);
                files::write(ptx, built.joined()?.as_bytes())?;
                let beside = self.emit_llvm_ir.then(|| ptx.with_extension("ll"));
                for path in beside.iter().chain(&self.final_module_path) {
                    files::copy(&built.ptx.with_extension("ll"), path)?;
                }
                Ok(ptx.clone())
            })
            .map(|mut paths| paths.remove(0))
    }

    /// Compiles for every chosen architecture, into `<crate>.<arch>.ptx` and
    /// `<crate>.<arch>/<kernel>.cubin` in `folder`.
    pub fn build_into(self, folder: impl AsRef<Path>) -> Result<Vec<Compiled>> {
        let folder = folder.as_ref();
        Pipeline::new(&self)?.run(|built| built.publish(folder))
    }

    /// In a build script: compiles for every chosen architecture, for `warpsmith::include_kernels!`.
    pub fn embed(self) -> Result<()> {
        let folder = std::env::var_os("OUT_DIR").map(PathBuf::from);
        let outside = || std::io::Error::other("not set, so this is not a build script");
        let folder = folder.ok_or_else(outside).at("$OUT_DIR")?;
        let builds = Pipeline::new(&self)?.run(|built| built.copy_into(&folder))?;
        output::write_image(&builds, &folder)
    }

    /// Runs clippy on the crate as the device sees it, with `lints` such as `-Dwarnings`.
    pub fn clippy(self, lints: &[impl AsRef<str>]) -> Result<()> {
        let lints: Vec<_> = lints.iter().map(AsRef::as_ref).collect();
        Pipeline::new(&self)?.clippy(&lints)
    }
}
