//! Has cargo compile a kernel crate and its dependencies to one archive of bitcode.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::error::{At, CudaBuilderError, Result, run, stdout_of};
use crate::inputs::Inputs;
use crate::tools::{LIBRARY_SOURCE, RUNTIME_CRATE, Rust, TARGET, UNOPTIMISED, in_build_script};
use crate::{CudaBuilder, NvvmArch, files, rustc_errors};

/// The back end finds `half`'s functions by name, so rustc must not inline them: neither within that
/// crate, nor into another, which it does not do across a difference in sanitiser settings.
const KEEP_CALLS_TO_HALF: &str = r#"profile.device.package.half.rustflags = [
    "-Zinline-mir=no", "-Zcrate-attr=feature(sanitize)", '-Zcrate-attr=sanitize(address="off")']"#;

/// For every crate that is compiled for the device.
const FLAGS: [&str; 9] = [
    "-Zunstable-options",
    // Crates need not say `no_std`, and a `cdylib` among them needs no real linker.
    "-Zcrate-attr=no_std",
    "-Aunused_attributes",
    "-Clinker=true",
    // The profile says the same, but inherits the workspace's overrides for single packages.
    "-Copt-level=3",
    "-Cdebuginfo=line-directives-only",
    "-Aclippy::duplicated_attributes",
    "-Aexplicit_builtin_cfgs_in_flags",
    "--check-cfg=cfg(target_feature,values(any()))",
];

/// A crate with less source than this stays whole. Keeping its parts apart would take longer.
const LARGE_SOURCE_BYTES: u64 = 16 << 10;

/// A crate of kernels, as its manifest describes it.
pub(crate) struct KernelCrate {
    /// The name of its library.
    pub(crate) name: String,
    pub(crate) manifest: PathBuf,
    /// `archs` under `[package.metadata.warpsmith]`.
    pub(crate) archs: Vec<NvvmArch>,
    /// The builder's part of the crate's target folder.
    pub(crate) work: PathBuf,
    /// Whether it is compiled in [parts](crate::parts).
    pub(crate) is_large: bool,
    workspace: PathBuf,
}

/// What one run of cargo made.
pub(crate) struct Bitcode {
    /// What the archive was made from. It is complete only in a build script.
    pub(crate) inputs: Inputs,
    /// The folders of code that is not the user's own.
    pub(crate) libraries: BTreeSet<PathBuf>,
}

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    target_directory: PathBuf,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    targets: Vec<Target>,
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    archs: Vec<NvvmArch>,
}

/// Cargo's message about a compiled crate.
#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    manifest_path: PathBuf,
    target: Target,
    filenames: Vec<PathBuf>,
}

/// Cargo's message about a build script that it ran, now or earlier.
#[derive(Deserialize)]
struct Script {
    package_id: String,
    out_dir: PathBuf,
}

impl KernelCrate {
    /// The manifest in `folder`, as cargo will name it.
    pub(crate) fn manifest_in(folder: &Path) -> Result<PathBuf> {
        let real = folder
            .canonicalize()
            .map(|folder| folder.join("Cargo.toml"));
        let manifest = real.ok().filter(|manifest| manifest.is_file());
        manifest.ok_or_else(|| CudaBuilderError::CratePathDoesntExist(folder.to_owned()))
    }

    pub(crate) fn read(rust: &Rust, manifest: PathBuf) -> Result<Self> {
        let (moved, work) = crate::downloaded::relocate(&manifest)?.unzip();
        let manifest = moved.unwrap_or(manifest);
        let problem = |problem: String| CudaBuilderError::Manifest {
            manifest: manifest.clone(),
            problem,
        };
        let mut cargo = cargo_at(rust, &manifest);
        let text = stdout_of(cargo.args(["metadata", "--no-deps", "--format-version=1"]))?;
        let workspace: Workspace = serde_json::from_str(&text).at(&manifest)?;
        let is_it = |package: &Package| {
            package.manifest_path.canonicalize().ok() == manifest.canonicalize().ok()
        };
        let mut package = (workspace.packages.into_iter().find(is_it))
            .ok_or_else(|| problem("this is a workspace; name the kernel crate in it".into()))?;
        let is_library = |target: &Target| target.kind.iter().any(|kind| kind.ends_with("lib"));
        let library = (package.targets.into_iter().find(is_library))
            .ok_or_else(|| problem("kernels belong in a library; add src/lib.rs".into()))?;
        let settings: Option<Settings> =
            serde_json::from_value(package.metadata["warpsmith"].take())
                .map_err(|error| problem(format!("[package.metadata.warpsmith]: {error}")))?;
        Ok(Self {
            name: library.name.replace('-', "_"),
            archs: settings.unwrap_or_default().archs,
            work: work.unwrap_or_else(|| workspace.target_directory.join("warpsmith")),
            is_large: source_bytes(&library.src_path.with_file_name("")) >= LARGE_SOURCE_BYTES,
            workspace: workspace.workspace_root,
            manifest,
        })
    }

    /// `cargo <subcommand>` on this crate's library, for the device.
    pub(crate) fn command(
        &self,
        rust: &Rust,
        subcommand: &str,
        options: &CudaBuilder,
        arch: NvvmArch,
    ) -> Result<Command> {
        let sysroot = rust.device_sysroot()?;
        let runtime = Rust::runtime_in(&sysroot);
        let mut flags = Vec::from(UNOPTIMISED.map(String::from));
        flags.push(format!("--sysroot={}", sysroot.display()));
        flags.push(format!(
            "--extern=force,noprelude:{RUNTIME_CRATE}={}",
            runtime.display()
        ));
        flags.extend(FLAGS.map(String::from));
        let features = arch.target_features();
        flags.extend(features.map(|name| format!("--cfg=target_feature={name:?}")));

        let checks = !options.release;
        let profile = format!(
            "inherits='release' opt-level=3 codegen-units=1 lto='off' incremental=false \
             debug='line-directives-only' strip=false debug-assertions={checks} \
             overflow-checks={checks} build-override.opt-level=0 build-override.debug=false \
             build-override.codegen-units=256 build-override.debug-assertions=false \
             build-override.overflow-checks=false"
        );
        let mut cargo = cargo_at(rust, &self.manifest);
        cargo.args([subcommand, "--lib", "--profile=device", "--target", TARGET]);
        for setting in profile.split_whitespace() {
            cargo
                .arg("--config")
                .arg(format!("profile.device.{setting}"));
        }
        cargo.args(["-Zprofile-rustflags", "--config", KEEP_CALLS_TO_HALF]);
        cargo
            .arg("--target-dir")
            .arg(&self.work)
            .args(&options.build_args);
        // With unstable features on, a crash of rustc would leave a file among the user's.
        cargo.env("RUSTC_ICE", "0");
        cargo.env("CARGO_BUILD_BUILD_DIR", &self.work);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.stderr(Stdio::inherit());
        Ok(cargo)
    }

    /// Compiles the crate for `arch`, and links the result to `archive`.
    pub(crate) fn compile(
        &self,
        rust: &Rust,
        options: &CudaBuilder,
        arch: NvvmArch,
        archive: &Path,
    ) -> Result<Bitcode> {
        let mut cargo = self.command(rust, "rustc", options, arch)?;
        cargo.args([
            "--crate-type=staticlib",
            "--message-format=json-render-diagnostics",
        ]);
        if self.is_large {
            // Each source module becomes a member of its own, whose bytes an edit elsewhere leaves
            // alone. That would switch rustc's inliner off.
            cargo.args(["--", "-Ccodegen-units=4096", "-Zinline-mir=yes", "-C"]);
            let mut incremental = OsString::from("incremental=");
            incremental.push(archive.with_extension("incremental"));
            cargo.arg(incremental);
        }
        // Cargo puts every architecture's archive at one path.
        let _lock = files::lock(&self.work)?;
        let output = run(&mut cargo)?;
        if !output.status.success() {
            // Cargo either prints rustc's messages or hands them over, so it is asked again.
            let mut cargo = self.command(rust, "rustc", options, arch)?;
            cargo.args(["--crate-type=staticlib", "--message-format=json"]);
            let again = run(cargo.stderr(Stdio::piped()))?;
            return Err(match rustc_errors::explain(&again) {
                Some(message) => CudaBuilderError::Codegen { arch, message },
                None => CudaBuilderError::BuildFailed,
            });
        }

        self.collect(&String::from_utf8_lossy(&output.stdout), archive)
    }

    /// Reads cargo's `messages`, and links the crate's library to `archive`.
    fn collect(&self, messages: &str, archive: &Path) -> Result<Bitcode> {
        let (mut inputs, mut locals) = (Inputs::default(), HashMap::new());
        let mut libraries = BTreeSet::from([LIBRARY_SOURCE.into()]);
        let of_workspace = ["Cargo.toml", "Cargo.lock"].map(|name| self.workspace.join(name));
        inputs.paths.extend(of_workspace);
        for artifact in messages.lines().flat_map(serde_json::from_str::<Artifact>) {
            let local = artifact.package_id.starts_with("path+");
            let folder = artifact.manifest_path.with_file_name("");
            if !local || artifact.target.name == "cuda_std" {
                libraries.extend(artifact.manifest_path.parent().map(Path::to_owned));
            }
            if local {
                inputs.paths.insert(artifact.manifest_path);
                locals.insert(artifact.package_id, folder);
            }
            if artifact.target.name == self.name
                && let Some(built) = artifact
                    .filenames
                    .iter()
                    .find(|f| f.extension() == Some("a".as_ref()))
            {
                files::link(built, archive)?;
                inputs.add_rule(&built.with_extension("d"), &self.workspace)?;
                if in_build_script() {
                    inputs.add_compiled(&built.with_file_name("build"))?;
                }
            }
        }
        if in_build_script() {
            for script in messages.lines().flat_map(serde_json::from_str::<Script>) {
                let package = locals.get(&script.package_id).map(PathBuf::as_path);
                inputs.add_script(&script.out_dir, package)?;
            }
        }
        inputs.paths.retain(|path| !path.starts_with(&self.work));
        Ok(Bitcode { inputs, libraries })
    }
}

/// The size of the Rust files under `folder`, apart from those that cargo wrote.
fn source_bytes(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match (entry.path(), entry.metadata()) {
        (path, Ok(it)) if it.is_dir() && !path.join("CACHEDIR.TAG").exists() => source_bytes(&path),
        (path, Ok(it)) if path.extension().is_some_and(|it| it == "rs") => it.len(),
        _ => 0,
    };
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(size)
        .sum()
}

/// Cargo, run where the crate's own configuration applies.
fn cargo_at(rust: &Rust, manifest: &Path) -> Command {
    let mut cargo = rust.cargo();
    cargo.current_dir(manifest.parent().unwrap_or(manifest));
    cargo
}
