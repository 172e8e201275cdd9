//! `bundle`: the tests and the host program in one file that runs where there is no Rust.
//!
//! The file is the shell script `bundle.sh`, followed by a compressed archive of the programs.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::project::cargo;

const SCRIPT: &str = include_str!("bundle.sh");

/// The dictionary reaches from one program to the next, which embeds the same kernels and runtime.
const XZ: &str = "xz --threads=1 --lzma2=preset=1,dict=64MiB";

#[derive(clap::Args)]
pub(crate) struct Bundle {
    /// Take only this package's tests [default: those of every package that uses `warpsmith`]
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// Leave the tests out
    #[arg(long, conflicts_with_all = ["packages", "no_program"])]
    no_tests: bool,
    /// Leave out the optimised host program, which runs the tour and the benchmarks
    #[arg(long)]
    no_program: bool,
    /// Where to write the bundle [default: target/bundle.run]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// The part of `cargo metadata` that the bundle needs.
#[derive(Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    target_directory: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
}

/// The part of cargo's `compiler-artifact` message that describes a program.
#[derive(Deserialize)]
struct Program {
    manifest_path: PathBuf,
    target: Target,
    profile: Profile,
    executable: PathBuf,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

impl Bundle {
    pub(crate) fn run(self) -> Result<()> {
        let workspace = Workspace::find()?;
        let mut programs = Vec::new();
        if !self.no_tests {
            let mut tests = cargo();
            tests.args(["test", "--no-run", "--tests"]);
            tests.args(
                self.packages(&workspace)?
                    .into_iter()
                    .flat_map(|name| ["--package", name]),
            );
            programs.extend(build(&mut tests)?);
        }
        if !self.no_program {
            let mut program = cargo();
            program.args(["build", "--release", "--manifest-path"]);
            programs.extend(build(
                program.arg(workspace.workspace_root.join("cpu/Cargo.toml")),
            )?);
        }

        // The optimised program comes last, and so replaces the one that was built for its tests.
        let files = programs
            .iter()
            .map(|program| (program.place(&workspace), &*program.executable));
        let files = BTreeMap::from_iter(files);
        let out = self
            .out
            .unwrap_or_else(|| workspace.target_directory.join("bundle.run"));
        let bytes =
            pack(&files, &out).with_context(|| format!("cannot write {}", out.display()))?;

        files.keys().for_each(|name| println!("  {name}"));
        let (out, mebibytes) = (out.display(), bytes as f64 / f64::from(1 << 20));
        println!("Wrote {out} ({mebibytes:.1} MiB). Copy it to a GPU machine, and run it there.");
        Ok(())
    }

    fn packages<'a>(&'a self, workspace: &'a Workspace) -> Result<Vec<&'a str>> {
        if !self.packages.is_empty() {
            return Ok(self.packages.iter().map(String::as_str).collect());
        }
        let users = workspace
            .packages
            .iter()
            .filter(|package| package.dependencies.iter().any(|it| it.name == "warpsmith"));
        let names = Vec::from_iter(users.map(|package| &*package.name));
        ensure!(
            !names.is_empty(),
            "no package of this workspace depends on `warpsmith`"
        );
        Ok(names)
    }
}

impl Workspace {
    fn find() -> Result<Self> {
        let metadata = output(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
        Ok(serde_json::from_slice(&metadata)?)
    }
}

impl Program {
    /// The program's path in the bundle.
    fn place(&self, workspace: &Workspace) -> String {
        let Target { name, kind } = &self.target;
        if !self.profile.test {
            return format!("bin/{name}");
        }
        let is_owner = |package: &&Package| package.manifest_path == self.manifest_path;
        let package = workspace
            .packages
            .iter()
            .find(is_owner)
            .map_or("", |package| &package.name);
        format!("tests/{package}.{}.{name}", kind.concat())
    }
}

/// Runs a cargo command, and returns the programs that it built.
fn build(cargo: &mut Command) -> Result<Vec<Program>> {
    let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;
    let lines = messages.split(|&byte| byte == b'\n');
    Ok(lines
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect())
}

/// Writes the bundle in one step, and returns its size.
fn pack(files: &BTreeMap<String, &Path>, out: &Path) -> Result<usize> {
    let staging = tempfile::tempdir()?;
    for folder in ["bin", "tests"] {
        fs::create_dir(staging.path().join(folder))?;
    }
    for (name, source) in files {
        output(
            Command::new("strip")
                .arg("-o")
                .arg(staging.path().join(name))
                .arg(source),
        )?;
    }
    let archive = output(
        Command::new("tar")
            .args(["--use-compress-program", XZ, "-cf", "-", "."])
            .current_dir(&staging),
    )?;

    let folder = out.parent().context("it is not a file's name")?;
    fs::create_dir_all(folder)?;
    let executable = Permissions::from_mode(0o777);
    let mut draft = tempfile::Builder::new()
        .permissions(executable)
        .tempfile_in(folder)?;
    let script = SCRIPT.replace("@SANITIZER_FLAGS@", crate::sanitize::FLAGS);
    draft.write_all(script.as_bytes())?;
    draft.write_all(&archive)?;
    draft.persist(out)?;
    Ok(script.len() + archive.len())
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    match output.with_context(|| format!("cannot run {name}"))? {
        output if output.status.success() => Ok(output.stdout),
        output => bail!("{name} failed ({})", output.status),
    }
}
