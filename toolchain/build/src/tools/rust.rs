//! rustc, its libLLVM, and `core` and `alloc` compiled for the device.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rustc_build_sysroot::{SysrootBuilder, SysrootConfig};

use super::{Package, announce, cached, on_path};
use crate::error::{At, CudaBuilderError, Result, stdout_of};
use crate::files;

/// The release whose unstable features and LLVM the builder is written for.
macro_rules! release {
    () => {
        "1.100.1"
    };
}

pub(crate) const RUST_RELEASE: &str = release!();
pub(super) const RUST_NAME: &str = concat!("Rust ", release!());
const LLVM_LIBRARY: &str = concat!("libLLVM.so.23.1-rust-", release!(), "-stable");
const CONDA_FOLDER: &str = concat!("rust-src-", release!());
const SOURCE_WITHIN: &str = "lib/rustlib/src/rust/library";

pub(crate) const TARGET: &str = "nvptx64-nvidia-cuda";

/// Where line tables and panics say that the source of `core` and `alloc` is.
pub(crate) const LIBRARY_SOURCE: &str = "/rustc/library";

/// Flags that leave every optimisation of control flow to the back end. rustc does not know that
/// barriers and shuffles are convergent, so its own passes would copy them into branches.
pub(crate) const UNOPTIMISED: [&str; 2] = [
    "-Zmir-enable-passes=-JumpThreading",
    "-Cno-prepopulate-passes",
];

/// The crate that is linked into every other, so that a `cdylib` dependency, which cargo links
/// although nothing uses the result, has what rustc demands. The back end replaces every call that
/// would reach this handler, and `cuda_std` overrides the allocator.
pub(crate) const RUNTIME_CRATE: &str = "warpsmith_runtime";
const RUNTIME_SOURCE: &str = r#"
    #![no_std]
    #![feature(allocator_internals)]
    #![default_lib_allocator]
    #[panic_handler]
    fn unreachable(_: &core::panic::PanicInfo) -> ! {
        unsafe extern "C" {
            safe fn __warpsmith_unhandled_panic() -> !;
        }
        __warpsmith_unhandled_panic()
    }
"#;

/// A Rust toolchain of the right release.
pub(crate) struct Rust {
    root: PathBuf,
}

impl Rust {
    /// The toolchain that runs this program, or the one that rustup chooses in `folder`.
    pub(crate) fn find(folder: &Path) -> Result<Self> {
        let fits = |root: &Path| root.join("lib").join(LLVM_LIBRARY).exists();
        let cargo = env::var_os("CARGO").map(PathBuf::from).unwrap_or_default();
        let root = match cargo.ancestors().nth(2).filter(|root| fits(root)) {
            Some(root) => root.to_owned(),
            None => {
                let mut rustc = Command::new("rustc");
                rustc.arg("--print=sysroot").current_dir(folder);
                stdout_of(&mut rustc)?.trim_end().into()
            }
        };
        if !fits(&root) {
            return Err(CudaBuilderError::WrongRust(root));
        }
        let root = root.canonicalize().at(root)?;
        Ok(Self { root })
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn llvm(&self) -> PathBuf {
        self.root.join("lib").join(LLVM_LIBRARY)
    }

    pub(crate) fn clippy_driver(&self) -> PathBuf {
        self.root.join("bin/clippy-driver")
    }

    /// Cargo with unstable features on, free of what an outer cargo set for the host's build.
    pub(crate) fn cargo(&self) -> Command {
        let mut cargo = Command::new(self.root.join("bin/cargo"));
        for (name, _) in env::vars_os() {
            let prefixes = ["CARGO_FEATURE_", "CARGO_CFG_", "CARGO_PKG_", "CLIPPY_"];
            let of_host = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
            if prefixes.iter().any(of_host) {
                cargo.env_remove(name);
            }
        }
        for name in [
            "CARGO_ENCODED_RUSTFLAGS",
            "CARGO_INCREMENTAL",
            "OUT_DIR",
            "RUSTC_WORKSPACE_WRAPPER",
        ] {
            cargo.env_remove(name);
        }
        cargo.env("RUSTC", self.root.join("bin/rustc"));
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo
    }

    /// A sysroot with `core` and `alloc` as unoptimised bitcode.
    pub(crate) fn device_sysroot(&self) -> Result<PathBuf> {
        let name = format!(
            "sysroot-{RUST_RELEASE}-{}",
            files::digest((UNOPTIMISED, RUNTIME_SOURCE))
        );
        cached(&name, &[Self::runtime_in("".as_ref())], |folder| {
            let source = self.library_source()?;
            announce("compiling `core` and `alloc` for the GPU");
            let mut cargo = self.cargo();
            cargo.env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1");
            cargo.env("CARGO_PROFILE_RELEASE_DEBUG", "false");
            cargo.env("CARGO_PROFILE_RELEASE_LTO", "off");
            cargo.env("CARGO_NET_OFFLINE", "true").current_dir(&source);
            let remap = format!("--remap-path-prefix={}={LIBRARY_SOURCE}", source.display());
            let built = SysrootBuilder::new(folder, TARGET)
                .sysroot_config(SysrootConfig::NoStd)
                .rustflags(UNOPTIMISED)
                .rustflag(remap)
                .cargo(cargo)
                .build_from_source(&source);
            built.map_err(|error| CudaBuilderError::Tool {
                program: "cargo".into(),
                output: format!("{error:#}"),
            })?;

            let source = folder.join(format!("{RUNTIME_CRATE}.rs"));
            fs::write(&source, RUNTIME_SOURCE).at(&source)?;
            let mut rustc = Command::new(self.root.join("bin/rustc"));
            rustc.args(["--edition=2024", "--crate-type=rlib", "--target", TARGET]);
            rustc.arg("--out-dir").arg(Self::libraries_of(folder));
            rustc.arg("--sysroot").arg(folder).arg(source);
            stdout_of(rustc.env("RUSTC_BOOTSTRAP", "1")).map(drop)
        })
    }

    /// Where a sysroot keeps the device's libraries.
    fn libraries_of(sysroot: &Path) -> PathBuf {
        sysroot.join("lib/rustlib").join(TARGET).join("lib")
    }

    /// Where a sysroot keeps [`RUNTIME_CRATE`].
    pub(crate) fn runtime_in(sysroot: &Path) -> PathBuf {
        Self::libraries_of(sysroot).join(format!("lib{RUNTIME_CRATE}.rlib"))
    }

    /// The standard library's source, if it is in the toolchain or in the cache.
    pub(super) fn installed_source(&self) -> Option<PathBuf> {
        let roots = [self.root.clone(), super::cache_folder().join(CONDA_FOLDER)];
        roots
            .into_iter()
            .map(|root| root.join(SOURCE_WITHIN))
            .find(|path| path.exists())
    }

    pub(super) fn source_package() -> Package {
        Package {
            what: "rust-src",
            command: format!("rustup component add rust-src --toolchain {RUST_RELEASE}"),
        }
    }

    /// The standard library's source: the toolchain's own, else conda-forge's of the same release.
    fn library_source(&self) -> Result<PathBuf> {
        if let Some(found) = self.installed_source() {
            return Ok(found);
        }
        let package = Self::source_package();
        let mut rustup = Command::new("rustup");
        rustup.args(["component", "add", "rust-src", "--toolchain"]);
        rustup.arg(self.root.file_name().unwrap_or_default());
        let Err(error) = package.fetch(self, &mut rustup) else {
            return Ok(self.root.join(SOURCE_WITHIN));
        };
        let conda = ["micromamba", "mamba", "conda"]
            .into_iter()
            .find_map(on_path)
            .ok_or(error)?;
        let root = cached(CONDA_FOLDER, &[SOURCE_WITHIN], |folder| {
            let mut conda = Command::new(conda);
            conda.args(["create", "--yes", "--no-deps", "--override-channels"]);
            conda
                .args(["--channel", "conda-forge", "--prefix"])
                .arg(folder);
            package.fetch(self, conda.arg(format!("rust-src={RUST_RELEASE}")))?;
            let source = folder.join(SOURCE_WITHIN);
            fs::metadata(&source).at(source).map(drop)
        })?;
        Ok(root.join(SOURCE_WITHIN))
    }
}
