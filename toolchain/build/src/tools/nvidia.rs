//! NVIDIA's `ptxas` and libdevice.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{Package, Rust, cached, on_path};
use crate::arch::Version;
use crate::error::{At, Result, stdout_of};

/// The release that is fetched where no toolkit is installed.
const WHEELS: &str = "13.0.88";

/// The two files that a build takes from CUDA.
#[derive(Hash)]
pub(crate) struct Nvidia {
    pub(crate) ptxas: PathBuf,
    pub(crate) libdevice: PathBuf,
}

impl Nvidia {
    /// The files of an installed toolkit of at least `release`, else those of NVIDIA's wheels.
    pub(crate) fn find(rust: &Rust, release: Version) -> Result<Self> {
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
        let installed = roots
            .iter()
            .map(|root| Self::under(root))
            .find(|tools| tools.libdevice.exists() && tools.release() >= Some(release));
        installed.map_or_else(|| Self::from_wheels(rust), Ok)
    }

    fn under(root: &Path) -> Self {
        Self {
            ptxas: root.join("bin/ptxas"),
            libdevice: root.join("nvvm/libdevice/libdevice.10.bc"),
        }
    }

    fn release(&self) -> Option<Version> {
        let text = stdout_of(Command::new(&self.ptxas).arg("--version")).ok()?;
        crate::ptxas::version_after("release ", &text)
    }

    fn from_wheels(rust: &Rust) -> Result<Self> {
        let wheels = ["nvidia-cuda-nvcc", "nvidia-nvvm"].map(|name| format!("{name}=={WHEELS}"));
        let package = Package {
            what: "NVIDIA's ptxas with libdevice",
            command: format!(
                "python3 -m pip install --no-deps --target cuda {} \
                 && export CUDA_PATH=\"$PWD/cuda/nvidia/cu13\"",
                wheels.join(" ")
            ),
        };
        let folder = cached(&format!("cuda-{WHEELS}"), |folder| {
            let unpacked = folder.join("wheels");
            let mut pip = Command::new("python3");
            pip.args(["-m", "pip", "install", "--no-deps", "--only-binary=:all:"]);
            pip.arg("--target").arg(&unpacked).args(&wheels);
            pip.env("PIP_ROOT_USER_ACTION", "ignore")
                .env("PIP_USER", "false");
            package.fetch(rust, pip.env("PIP_REQUIRE_VIRTUALENV", "false"))?;

            let (from, to) = (
                Self::under(&unpacked.join("nvidia/cu13")),
                Self::under(folder),
            );
            for (from, to) in [(from.ptxas, to.ptxas), (from.libdevice, to.libdevice)] {
                fs::create_dir_all(to.parent().unwrap_or(folder)).at(&to)?;
                fs::rename(&from, to).at(from)?;
            }
            fs::remove_dir_all(&unpacked).at(unpacked)
        })?;
        Ok(Self::under(&folder))
    }
}
