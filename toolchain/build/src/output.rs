//! What a build makes, and the forms in which it is handed on.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::error::{Result, stdout_of};
use crate::tools::{Nvidia, Rust};
use crate::{NvvmArch, Resources, SourceLine, files};

/// A kernel crate compiled for one architecture. It displays as a table of its kernels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// The name of the kernel crate's library.
    pub name: String,
    /// The architecture.
    pub arch: NvvmArch,
    /// The PTX file.
    pub ptx: PathBuf,
    /// The machine code that `ptxas` made from the PTX.
    pub cubin: PathBuf,
    /// The kernels, by name.
    pub kernels: Vec<Kernel>,
    /// What `ptxas` warned of.
    pub warnings: Vec<String>,
}

/// One kernel of a [`Compiled`] crate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    /// The name of its PTX entry.
    pub name: String,
    /// What it takes of a multiprocessor.
    pub resources: Resources,
    /// The most threads that a block may have, if it declares a launch bound.
    pub max_threads: Option<u32>,
    /// The lines that can still panic after optimisation, such as by a bounds check.
    pub checks: Vec<SourceLine>,
    /// The hash of its signature, which the runtime compares with the launcher's.
    pub(crate) fingerprint: u64,
}

impl Compiled {
    /// The machine code as `nvdisasm` prints it, with source lines. That tool is fetched if need be.
    pub fn disassemble(&self) -> Result<String> {
        let nvdisasm = Nvidia::disassembler(&Rust::find(".".as_ref())?, self.arch.oldest_cuda())?;
        stdout_of(
            Command::new(nvdisasm)
                .args(["--print-code", "--print-line-info"])
                .arg(&self.cubin),
        )
    }

    /// The same build, copied into `folder` as `<crate>.<arch>.ptx` and `<crate>.<arch>.cubin`.
    pub(crate) fn copy_into(mut self, folder: &Path) -> Result<Self> {
        for (path, extension) in [(&mut self.ptx, "ptx"), (&mut self.cubin, "cubin")] {
            let copy = folder.join(format!("{}.{}.{extension}", self.name, self.arch));
            files::copy(path, &copy)?;
            *path = copy;
        }
        Ok(self)
    }

    /// This build as a `warpsmith::Code` expression.
    fn to_rust(&self) -> String {
        let entry = |Kernel {
                         name, fingerprint, ..
                     }: &Kernel| {
            format!("        Entry {{ name: {name:?}, fingerprint: {fingerprint:#x} }},\n")
        };
        let Self {
            arch, ptx, cubin, ..
        } = self;
        let entries: String = self.kernels.iter().map(entry).collect();
        format!(
            "Code {{\n    arch: \"{arch}\",\n    ptx: concat!(include_str!({ptx:?}), \"\\0\"),\n    \
             cubin: include_bytes!({cubin:?}),\n    entries: &[\n{entries}    ],\n}},\n"
        )
    }
}

/// Writes the file that `warpsmith::include_kernels!` includes.
pub(crate) fn write_image(builds: &[Compiled], folder: &Path) -> Result<()> {
    let name = &builds[0].name;
    let codes: String = builds.iter().map(Compiled::to_rust).collect();
    let image = format!("Image::new({name:?}, &[\n{codes}])\n");
    files::write(&folder.join(format!("{name}.kernels.rs")), image.as_bytes())
}

impl fmt::Display for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self
            .kernels
            .iter()
            .map(|kernel| kernel.name.len())
            .fold(6, usize::max);
        writeln!(f, "{}", self.ptx.display())?;
        writeln!(
            f,
            "  {:width$}  registers  shared bytes  stack bytes  spill bytes",
            "kernel"
        )?;
        for Kernel {
            name, resources, ..
        } in &self.kernels
        {
            let Resources {
                registers,
                shared_bytes,
                stack_bytes,
                spill_bytes,
            } = resources;
            writeln!(
                f,
                "  {name:width$}  {registers:9}  {shared_bytes:12}  {stack_bytes:11}  {spill_bytes:11}"
            )?;
        }
        self.warnings
            .iter()
            .try_for_each(|warning| writeln!(f, "  {warning}"))
    }
}
