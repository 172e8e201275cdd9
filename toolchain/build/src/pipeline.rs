//! The steps from crate to PTX.

use std::collections::BTreeSet;
use std::thread;

use crate::backend::{Backend, Settings};
use crate::cargo::KernelCrate;
use crate::error::{CudaBuilderError, Result, run};
use crate::output::Built;
use crate::parts::Assembly;
use crate::tools::{Nvidia, Rust, in_build_script};
use crate::{CudaBuilder, NvvmArch, files};

pub(crate) struct Pipeline<'a> {
    options: &'a CudaBuilder,
    rust: Rust,
    krate: KernelCrate,
    /// Oldest first, and never empty.
    pub(crate) archs: Vec<NvvmArch>,
}

impl<'a> Pipeline<'a> {
    pub(crate) fn new(options: &'a CudaBuilder) -> Result<Self> {
        let manifest = KernelCrate::manifest_in(&options.folder)?;
        let rust = Rust::find(&options.folder)?;
        let krate = KernelCrate::read(&rust, manifest)?;
        let choices = [&options.archs[..], &krate.archs, &[NvvmArch::default()]];
        let chosen = choices.into_iter().find(|archs| !archs.is_empty());
        let archs = BTreeSet::from_iter(chosen.unwrap_or_default().iter().copied());
        let archs = archs.into_iter().collect();
        Ok(Self {
            options,
            rust,
            krate,
            archs,
        })
    }

    /// Builds every architecture, and gives each to `deliver` while no other build can change it.
    pub(crate) fn run<T>(&self, deliver: impl Fn(Built) -> Result<T>) -> Result<Vec<T>> {
        let Self {
            options,
            rust,
            krate,
            archs,
        } = self;
        let release = archs.iter().map(|arch| arch.oldest_cuda()).max();
        let nvidia = &Nvidia::find(rust, release.unwrap_or_default())?;
        let settings = (
            options.release,
            options.line_info,
            options.floats,
            &options.build_args,
        );
        let name = format!(
            "{}-{}",
            krate.name,
            files::digest((&krate.manifest, settings))
        );
        let folder = krate.work.join("ptx").join(name);
        let _lock = files::lock(&folder)?;

        // One architecture's back end runs while rustc compiles the next.
        thread::scope(|scope| {
            let mut workers = Vec::new();
            for &arch in archs {
                let file = |extension| folder.join(format!("{}.{arch}.{extension}", krate.name));
                let backend = Backend::start(&rust.llvm())?;
                let bitcode = krate.compile(rust, options, arch, &file("a"))?;
                if in_build_script() {
                    bitcode.inputs.watch();
                }
                let wants_ir = options.emit_llvm_ir || options.final_module_path.is_some();
                let assembly = Assembly {
                    is_divisible: krate.is_large && !wants_ir,
                    settings: Settings {
                        archive: file("a"),
                        libdevice: nvidia.libdevice.clone(),
                        libraries: bitcode.libraries,
                        arch,
                        floats: options.floats,
                        line_info: options.line_info,
                        ir: wants_ir.then(|| file("ll")),
                    },
                    folder: file("parts"),
                    ptxas: &nvidia.ptxas,
                    llvm: rust.llvm(),
                    started: Some(backend).into(),
                };
                let (name, ptx) = (krate.name.clone(), file("ptx"));
                workers.push(scope.spawn(move || {
                    let parts = assembly.parts()?;
                    Ok(Built {
                        name,
                        arch,
                        ptx,
                        parts,
                    })
                }));
            }
            let join = |worker: thread::ScopedJoinHandle<Result<_>>| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            workers
                .into_iter()
                .map(|worker| deliver(join(worker)?))
                .collect()
        })
    }

    pub(crate) fn clippy(&self, lints: &[&str]) -> Result<()> {
        for &arch in &self.archs {
            let mut cargo = self
                .krate
                .command(&self.rust, "check", self.options, arch)?;
            // As `cargo clippy` hands its arguments to the driver.
            cargo.env("RUSTC_WORKSPACE_WRAPPER", self.rust.clippy_driver());
            cargo.env("CLIPPY_ARGS", lints.join("__CLIPPY_HACKERY__"));
            if !run(&mut cargo)?.status.success() {
                return Err(CudaBuilderError::BuildFailed);
            }
        }
        Ok(())
    }
}
