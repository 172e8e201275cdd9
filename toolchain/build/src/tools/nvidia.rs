//! NVIDIA's `ptxas`, libdevice and `nvdisasm`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{Package, Rust, cache_folder, cached, on_path};
use crate::arch::Version;
use crate::error::{At, Result, stdout_of};

/// Some of the CUDA toolkit's files, which NVIDIA also publishes in wheels.
pub(super) struct Part {
    what: &'static str,
    /// The folder in the cache.
    name: &'static str,
    wheels: &'static [&'static str],
    /// Paths within a toolkit. The first is a program.
    files: &'static [&'static str],
}

pub(super) const ASSEMBLER: Part = Part {
    what: "NVIDIA's ptxas with libdevice",
    name: "cuda-13.0.88",
    wheels: &["nvidia-cuda-nvcc==13.0.88", "nvidia-nvvm==13.0.88"],
    files: &["bin/ptxas", "nvvm/libdevice/libdevice.10.bc"],
};

pub(super) const DISASSEMBLER: Part = Part {
    what: "NVIDIA's nvdisasm",
    name: "nvdisasm-13.2.86",
    wheels: &["nvidia-cuda-nvdisasm==13.2.86"],
    files: &["bin/nvdisasm"],
};

/// The two files that a build takes from CUDA.
pub(crate) struct Nvidia {
    pub(crate) ptxas: PathBuf,
    pub(crate) libdevice: PathBuf,
}

impl Nvidia {
    /// The files of an installed toolkit of at least `release`, else those of NVIDIA's wheels.
    pub(crate) fn find(rust: &Rust, release: Version) -> Result<Self> {
        let root = ASSEMBLER.find(rust, release)?;
        let [ptxas, libdevice] = [0, 1].map(|file| root.join(ASSEMBLER.files[file]));
        Ok(Self { ptxas, libdevice })
    }

    /// An `nvdisasm` that reads what [`Nvidia::find`]'s `ptxas` writes.
    pub(crate) fn disassembler(rust: &Rust, release: Version) -> Result<PathBuf> {
        Ok(DISASSEMBLER
            .find(rust, release)?
            .join(DISASSEMBLER.files[0]))
    }
}

/// Where CUDA toolkits may be.
pub(super) fn toolkits() -> Vec<PathBuf> {
    let variables = ["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"].into_iter();
    let mut roots: Vec<_> = variables
        .filter_map(env::var_os)
        .map(PathBuf::from)
        .collect();
    if roots.is_empty() {
        let ptxas = on_path("ptxas").and_then(|path| path.canonicalize().ok());
        roots.extend(ptxas.and_then(|path| Some(path.ancestors().nth(2)?.to_owned())));
        roots.extend(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from));
    }
    roots
}

impl Part {
    /// The folder that holds the files now: a toolkit of at least `release`, or the cache's.
    pub(super) fn installed(&self, release: Version) -> Option<PathBuf> {
        let release_of = |root: &Path| {
            let text = stdout_of(Command::new(root.join(self.files[0])).arg("--version")).ok()?;
            crate::ptxas::version_after("release ", &text)
        };
        let is_whole = |root: &PathBuf| self.files.iter().all(|file| root.join(file).exists());
        let toolkit = toolkits()
            .into_iter()
            .find(|it| is_whole(it) && release_of(it) >= Some(release));
        toolkit.or_else(|| Some(cache_folder().join(self.name)).filter(is_whole))
    }

    pub(super) fn package(&self) -> Package {
        let wheels = self.wheels.join(" ");
        Package {
            what: self.what,
            command: format!(
                "python3 -m pip install --no-deps --target cuda {wheels} \
                 && export CUDA_PATH=\"$PWD/cuda/nvidia/cu13\""
            ),
        }
    }

    fn find(&self, rust: &Rust, release: Version) -> Result<PathBuf> {
        let fetch = |folder: &Path| {
            let unpacked = folder.join("wheels");
            let mut pip = Command::new("python3");
            pip.args(["-m", "pip", "install", "--no-deps", "--only-binary=:all:"]);
            pip.arg("--target").arg(&unpacked).args(self.wheels);
            pip.env("PIP_ROOT_USER_ACTION", "ignore")
                .env("PIP_USER", "false");
            self.package()
                .fetch(rust, pip.env("PIP_REQUIRE_VIRTUALENV", "false"))?;

            for file in self.files {
                let (from, to) = (unpacked.join("nvidia/cu13").join(file), folder.join(file));
                fs::create_dir_all(to.parent().unwrap_or(folder)).at(&to)?;
                fs::rename(&from, to).at(from)?;
            }
            fs::remove_dir_all(&unpacked).at(unpacked)
        };
        self.installed(release)
            .map_or_else(|| cached(self.name, self.files, fetch), Ok)
    }
}
