//! The steps from crate to PTX, and the cache that skips them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use crate::backend::{Backend, Generated, Job};
use crate::cargo::KernelCrate;
use crate::error::{At, CudaBuilderError, Result, run};
use crate::tools::{Nvidia, Rust, in_build_script};
use crate::{Compiled, CudaBuilder, Kernel, NvvmArch, files, ptxas, stack};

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
    pub(crate) fn run<T>(&self, deliver: impl Fn(Compiled) -> Result<T>) -> Result<Vec<T>> {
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
                watch(&bitcode.sources);
                let wants_ir = options.emit_llvm_ir || options.final_module_path.is_some();
                let job = Job {
                    archive: file("a"),
                    libdevice: nvidia.libdevice.clone(),
                    libraries: bitcode.libraries,
                    arch,
                    floats: options.floats,
                    line_info: options.line_info,
                    ptx: file("ptx"),
                    ir: wants_ir.then(|| file("ll")),
                };
                workers.push(scope.spawn(move || self.finish(backend, &job, &nvidia.ptxas)));
            }
            let join = |worker: thread::ScopedJoinHandle<_>| {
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

    /// Turns bitcode into PTX and a cubin, unless the record of the last time still holds.
    fn finish(&self, backend: Backend, job: &Job, ptxas: &Path) -> Result<Compiled> {
        let inputs = [&job.archive, &job.libdevice, ptxas].map(|path| files::stamp(path).ok());
        let key = files::digest((env!("BUILDER_HASH"), job, inputs));
        let record = job.ptx.with_extension("json");
        if let Ok(text) = fs::read(&record) {
            let last: Option<(String, Compiled)> = serde_json::from_slice(&text).ok();
            match last {
                Some((last_key, built))
                    if last_key == key && built.ptx.exists() && built.cubin.exists() =>
                {
                    return Ok(built);
                }
                _ => fs::remove_file(&record).at(&record)?,
            }
        }

        let Generated { kernels, calls } = backend.run(job)?;
        let cubin = job.ptx.with_extension("cubin");
        let log = ptxas::assemble(ptxas, job.arch, &job.ptx, &cubin)?;
        stack::settle(calls.depth(|name| log.frame(name)), &job.ptx, &cubin)?;
        let kernel = |kernel: Kernel| Kernel {
            resources: log.resources(&kernel.name),
            ..kernel
        };
        let built = Compiled {
            name: self.krate.name.clone(),
            arch: job.arch,
            ptx: job.ptx.clone(),
            cubin,
            kernels: kernels.into_iter().map(kernel).collect(),
            warnings: log.warnings(),
        };
        files::write(&record, &serde_json::to_vec(&(key, &built)).at(&record)?)?;
        Ok(built)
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

/// In a build script, has cargo run it again when one of `sources` changes.
fn watch(sources: &BTreeSet<PathBuf>) {
    if in_build_script() {
        for path in sources {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
}
