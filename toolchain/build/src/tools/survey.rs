//! Which tools a machine has, found without fetching any.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::nvidia::{ASSEMBLER, DISASSEMBLER, Part, toolkits};
use super::rust::RUST_NAME;
use super::{Package, RUST_RELEASE, Rust, offline, on_path};
use crate::NvvmArch;
use crate::error::stdout_of;

/// One tool that Warpsmith uses.
#[derive(Clone, Debug)]
pub struct Tool {
    /// What it is.
    pub name: &'static str,
    /// Where it is, if it is here.
    pub path: Option<PathBuf>,
    /// Whether it will be fetched when it is first needed.
    pub fetchable: bool,
    /// Whether kernels cannot be built without it.
    pub required: bool,
    /// How to install it by hand.
    pub remedy: String,
}

/// Looks for each tool that a project in `folder` may need.
pub fn survey(folder: &Path) -> Vec<Tool> {
    let by_hand = |name, path, remedy: String| Tool {
        name,
        path,
        fetchable: false,
        required: true,
        remedy,
    };
    let rust = Rust::find(folder).ok();
    let install = format!(
        "run `rustup toolchain install {RUST_RELEASE}`, and put `channel = \"{RUST_RELEASE}\"` \
         under [toolchain] in rust-toolchain.toml"
    );
    let mut tools = vec![
        by_hand(
            RUST_NAME,
            rust.as_ref().map(|rust| rust.root().to_owned()),
            install,
        ),
        by_hand(
            "a C linker",
            on_path("cc"),
            "install your system's `gcc` package".into(),
        ),
    ];

    let online = rust
        .as_ref()
        .is_some_and(|rust| matches!(offline(rust), Ok(false)));
    let fetched = |package: Package, path, has_client: bool| Tool {
        fetchable: online && has_client,
        ..by_hand(package.what, path, package.command)
    };
    let source = rust.as_ref().and_then(Rust::installed_source);
    tools.push(fetched(
        Rust::source_package(),
        source,
        on_path("rustup").is_some(),
    ));

    let has_pip = stdout_of(Command::new("python3").args(["-m", "pip", "--version"])).is_ok();
    let release = NvvmArch::default().oldest_cuda();
    let from_wheels = |part: Part| {
        let mut tool = fetched(part.package(), part.installed(release), has_pip);
        if !has_pip {
            tool.remedy = "install your system's `python3-pip` package, or the CUDA toolkit".into();
        }
        tool
    };
    tools.push(from_wheels(ASSEMBLER));
    tools.push(Tool {
        required: false,
        ..from_wheels(DISASSEMBLER)
    });
    let remedy = "install the CUDA toolkit".into();
    tools.push(Tool {
        required: false,
        ..by_hand(SANITIZER, compute_sanitizer(), remedy)
    });
    tools
}

const SANITIZER: &str = "compute-sanitizer";

/// NVIDIA's `compute-sanitizer`, on `PATH` or in a CUDA toolkit.
pub fn compute_sanitizer() -> Option<PathBuf> {
    let mut candidates = toolkits()
        .into_iter()
        .map(|root| root.join("bin").join(SANITIZER));
    on_path(SANITIZER).or_else(|| candidates.find(|path| path.exists()))
}
