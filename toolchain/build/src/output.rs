//! What a build makes, and the forms in which it is handed on.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};

use crate::error::{At, Result, stdout_of};
use crate::parts::Part;
use crate::tools::{Nvidia, Rust};
use crate::{NvvmArch, Resources, SourceLine, files, join};

/// A kernel crate compiled for one architecture. It displays as a table of its kernels.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The name of the kernel crate's library.
    pub name: String,
    /// The architecture.
    pub arch: NvvmArch,
    /// The PTX file.
    pub ptx: PathBuf,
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
    /// The machine code. Kernels that share a static have the same file under their names.
    pub cubin: PathBuf,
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
    /// One kernel's cubin as `nvdisasm` prints it, with source lines. That tool is fetched if need be.
    pub fn disassemble(&self, kernel: &Kernel) -> Result<String> {
        let nvdisasm = Nvidia::disassembler(&Rust::find(".".as_ref())?, self.arch.oldest_cuda())?;
        stdout_of(
            Command::new(nvdisasm)
                .args(["--print-code", "--print-line-info"])
                .arg(&kernel.cubin),
        )
    }
}

/// A kernel crate compiled for one architecture, as the cache has it.
pub(crate) struct Built {
    pub(crate) name: String,
    pub(crate) arch: NvvmArch,
    /// A place in the cache for the joined PTX.
    pub(crate) ptx: PathBuf,
    pub(crate) parts: Vec<Part>,
}

impl Built {
    /// The PTX of all parts, as one module.
    pub(crate) fn joined(&self) -> Result<String> {
        let texts = self
            .parts
            .iter()
            .map(|part| fs::read_to_string(&part.ptx).at(&part.ptx));
        Ok(join::join(&texts.collect::<Result<Vec<_>>>()?))
    }

    fn folder_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.{}", self.name, self.arch))
    }

    /// Writes `<crate>.<arch>.ptx` and `<crate>.<arch>/<kernel>.cubin` into `folder`.
    pub(crate) fn publish(self, folder: &Path) -> Result<Compiled> {
        let cubins = self.folder_in(folder);
        let ptx = cubins.with_added_extension("ptx");
        files::write(&ptx, self.joined()?.as_bytes())?;

        let (mut kernels, mut warnings) = (Vec::new(), Vec::new());
        for part in self.parts {
            let first = kernels.len();
            kernels.extend(part.kernels.into_iter().map(|kernel| Kernel {
                cubin: cubins.join(&kernel.name).with_added_extension("cubin"),
                ..kernel
            }));
            let names = kernels[first..].iter().map(|kernel| &*kernel.cubin);
            files::copy_to_each(&part.cubin, names)?;
            warnings.extend(part.warnings);
        }
        // Those of kernels that are gone.
        for file in fs::read_dir(&cubins).into_iter().flatten() {
            let path = file.at(&cubins)?.path();
            let is_cubin = path.extension().is_some_and(|it| it == "cubin");
            if is_cubin && !kernels.iter().any(|kernel| kernel.cubin == path) {
                files::forget(&path)?;
            }
        }
        kernels.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Compiled {
            name: self.name,
            arch: self.arch,
            ptx,
            kernels,
            warnings,
        })
    }

    /// The same parts, copied into `folder`.
    pub(crate) fn copy_into(mut self, folder: &Path) -> Result<Self> {
        let folder = self.folder_in(folder);
        for path in self
            .parts
            .iter_mut()
            .flat_map(|part| [&mut part.ptx, &mut part.cubin])
        {
            let copy = folder.join(path.file_name().unwrap_or_default());
            files::copy(path, &copy)?;
            *path = copy;
        }
        Ok(self)
    }
}

/// Writes the file that `warpsmith::include_kernels!` includes.
pub(crate) fn write_image(builds: &[Built], folder: &Path) -> Result<()> {
    let name = &builds[0].name;
    let mut image = format!("Image::new({name:?}, &[\n");
    for Built { arch, parts, .. } in builds {
        for Part {
            ptx,
            cubin,
            kernels,
            ..
        } in parts
        {
            image += &format!(
                "Code {{\n    arch: \"{arch}\",\n    ptx: include_str!({ptx:?}),\n    \
                 cubin: include_bytes!({cubin:?}),\n    entries: &[\n"
            );
            for Kernel {
                name, fingerprint, ..
            } in kernels
            {
                image += &format!(
                    "        Entry {{ name: {name:?}, fingerprint: {fingerprint:#x} }},\n"
                );
            }
            image += "    ],\n},\n";
        }
    }
    image += "])\n";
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
