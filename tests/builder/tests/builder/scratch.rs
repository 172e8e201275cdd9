//! Kernel crates for tests to build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use cuda_builder::{Compiled, CudaBuilder, Kernel};

/// A crate in a workspace of its own. All share one target folder, and every path has a space in it.
pub struct Scratch {
    pub name: String,
    pub folder: PathBuf,
}

/// A folder of this repository.
pub fn repository(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    root.join(path).canonicalize().unwrap()
}

impl Scratch {
    /// A crate whose library is `source`, after a first line that imports the prelude.
    pub fn new(name: &str, source: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("scratch crates")
            .join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        let scratch = Self {
            name: name.into(),
            folder,
        };
        scratch.write(".cargo/config.toml", "build.target-dir = '../target'");
        scratch.write(
            "Cargo.lock",
            &fs::read_to_string(repository("Cargo.lock")).unwrap(),
        );
        scratch.manifest("");
        scratch.source(source);
        scratch
    }

    /// Rewrites the manifest, with `rest` at the end of its `[dependencies]`.
    pub fn manifest(&self, rest: &str) {
        self.package("", &self.name, &format!("{rest}\n[workspace]"));
    }

    /// Writes the manifest of a package in the folder `at`, with `rest` after its dependency.
    pub fn package(&self, at: &str, name: &str, rest: &str) {
        let cuda_std = repository("toolchain/std");
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n\
             cuda_std = {{ package = 'warpsmith-std', path = {cuda_std:?} }}\n{rest}\n"
        );
        self.write(Path::new(at).join("Cargo.toml"), &manifest);
    }

    /// Rewrites the library, as [`Scratch::new`] writes it.
    pub fn source(&self, source: &str) {
        self.write(
            "src/lib.rs",
            &format!("use cuda_std::prelude::*;\n{source}"),
        );
    }

    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn builder(&self) -> CudaBuilder {
        CudaBuilder::new(&self.folder).build_args(&["--quiet"])
    }

    /// The crate built for `sm_75` by `builder`.
    pub fn build_with(&self, builder: CudaBuilder) -> Compiled {
        builder
            .build_into(self.folder.join("out"))
            .unwrap()
            .remove(0)
    }

    /// The crate's PTX for `sm_75`.
    pub fn ptx(&self) -> String {
        fs::read_to_string(self.builder().build().unwrap()).unwrap()
    }

    /// `cargo xtask build-ptx` on this crate, into its `out` folder.
    pub fn build_ptx(&self) -> Command {
        let mut command = xtask("build-ptx");
        command.arg("--crate").arg(&self.folder);
        command.arg("--out").arg(self.folder.join("out"));
        command
    }

    /// The PTX that [`Scratch::build_ptx`] wrote for `arch`.
    pub fn written(&self, arch: &str) -> String {
        fs::read_to_string(self.folder.join(format!("out/{}.{arch}.ptx", self.name))).unwrap()
    }
}

/// `cargo xtask <subcommand>`.
pub fn xtask(subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_test-xtask"));
    command.arg(subcommand).env("CARGO_TERM_COLOR", "never");
    command
}

/// Runs `command`, and returns all that it printed once its success is as `expected`.
fn printed(command: &mut Command, expected: bool) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let text = String::from_utf8_lossy(&[stderr, stdout].concat()).into_owned();
    assert_eq!(status.success(), expected, "{text}");
    text
}

/// What `command` printed as it succeeded.
pub fn succeeds(command: &mut Command) -> String {
    printed(command, true)
}

/// What `command` printed as it failed.
pub fn fails(command: &mut Command) -> String {
    printed(command, false)
}

/// What the builder reports of the kernel `name`.
pub fn kernel<'a>(built: &'a Compiled, name: &str) -> &'a Kernel {
    built.kernels.iter().find(|it| it.name == name).expect(name)
}

/// The text of the kernel `name`.
pub fn entry<'a>(ptx: &'a str, name: &str) -> &'a str {
    let (_, rest) = ptx.split_once(&format!(".entry {name}(")).expect(name);
    rest.split_once("\n}\n").unwrap().0
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "`{part}` in:\n{text}");
    }
}
