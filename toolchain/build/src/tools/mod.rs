//! Finds the tools that a build needs, and fetches the missing ones into a per-user cache.

mod nvidia;
mod rust;
mod survey;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

pub(crate) use nvidia::Nvidia;
pub(crate) use rust::{LIBRARY_SOURCE, RUNTIME_CRATE, RUST_RELEASE, Rust, TARGET, UNOPTIMISED};
pub use survey::{Tool, compute_sanitizer, survey};

use crate::error::{At, CudaBuilderError, Result, run};
use crate::files;

/// Whether cargo is running this program as a build script.
pub(crate) fn in_build_script() -> bool {
    env::var_os("OUT_DIR").is_some() && env::var_os("CARGO_CFG_TARGET_ARCH").is_some()
}

/// The per-user cache.
fn cache_folder() -> PathBuf {
    let variable = |name| {
        env::var_os(name)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    let folder = variable("WARPSMITH_CACHE").unwrap_or_else(|| {
        let home = || env::home_dir().unwrap_or_default().join(".cache");
        variable("XDG_CACHE_HOME")
            .unwrap_or_else(home)
            .join("warpsmith")
    });
    std::path::absolute(&folder).unwrap_or(folder)
}

/// The cache's folder `name`. If it lacks one of `files`, as it may after a cleaner has been there,
/// `fill` makes it aside, and it appears whole.
fn cached(
    name: &str,
    files: &[impl AsRef<Path>],
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let cache = cache_folder();
    let folder = cache.join(name);
    let is_whole = || files.iter().all(|file| folder.join(file).exists());
    if !is_whole() {
        let work = cache.join(format!("{name}.work"));
        let _lock = files::lock(&work)?;
        if !is_whole() {
            let partial = work.join("partial");
            for remains in [&partial, &folder].into_iter().filter(|it| it.exists()) {
                fs::remove_dir_all(remains).at(remains)?;
            }
            fill(&partial)?;
            fs::rename(&partial, &folder).at(&folder)?;
        }
    }
    Ok(folder)
}

/// Where progress goes. Cargo hides a build script's output, so there it goes to the terminal.
fn terminal() -> Option<fs::File> {
    let open = || fs::File::options().write(true).open("/dev/tty").ok();
    in_build_script().then(open).flatten()
}

/// Tells the user of a step that happens once and takes a while.
fn announce(step: &str) {
    let line = format!("warpsmith: {step}, once, in {}", cache_folder().display());
    match terminal() {
        Some(mut terminal) => drop(writeln!(terminal, "\r{line}")),
        None if in_build_script() => println!("cargo::warning={line}"),
        None => eprintln!("{line}"),
    }
}

/// Whether cargo is set to work offline, by its configuration, its environment or its flag.
fn offline(rust: &Rust) -> Result<bool> {
    let mut config = rust.cargo();
    config.args([
        "-Zunstable-options",
        "config",
        "get",
        "--format=json-value",
        "net.offline",
    ]);
    // Cargo does not pass its flags on to build scripts.
    let parent = format!("/proc/{}/cmdline", std::os::unix::process::parent_id());
    let words = fs::read_to_string(parent).unwrap_or_default();
    let flagged = words
        .split('\0')
        .any(|word| matches!(word, "--offline" | "--frozen"));
    Ok(flagged || String::from_utf8_lossy(&run(&mut config)?.stdout).contains("true"))
}

/// Something that a package manager can install.
struct Package {
    what: &'static str,
    /// What a user runs to install it by hand.
    command: String,
}

impl Package {
    fn missing(&self, why: String) -> CudaBuilderError {
        let (what, command) = (self.what, self.command.clone());
        CudaBuilderError::Missing { what, why, command }
    }

    /// Runs the package manager `client`, with its progress shown, unless cargo is offline.
    fn fetch(&self, rust: &Rust, client: &mut Command) -> Result<()> {
        if offline(rust)? {
            return Err(self.missing("cargo is set to work offline".into()));
        }
        let program = client.get_program().display().to_string();
        announce(&format!("fetching {} with {program}", self.what));
        let progress = || terminal().map_or_else(|| std::io::stderr().into(), Stdio::from);
        match client
            .stdin(Stdio::null())
            .stdout(progress())
            .stderr(progress())
            .status()
        {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(self.missing(format!("`{program}` could not fetch it ({status})"))),
            Err(error) => Err(self.missing(format!("`{program}` could not be run: {error}"))),
        }
    }
}

/// The first `program` on `PATH`.
fn on_path(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let mut candidates = env::split_paths(&path).map(|folder| folder.join(program));
    candidates.find(|path| path.is_file())
}
