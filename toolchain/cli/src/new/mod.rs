//! `new`: a project with one kernel and one test.

mod origin;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use origin::Origin;

macro_rules! template {
    ($($path:literal = $file:literal,)*) => {
        &[$(($path, include_str!(concat!("../../template/", $file)))),*]
    };
}

/// Each file of a new project, and its text.
const FILES: &[(&str, &str)] = template! {
    ".cargo/config.toml" = "config.toml",
    ".cargo/no-cuda/lib64/libcuda.so" = "libcuda.ld",
    ".github/workflows/ci.yml" = "ci.yml",
    ".gitignore" = "gitignore",
    "Cargo.toml" = "workspace.toml",
    "README.md" = "README.md",
    "rust-toolchain.toml" = "toolchain.toml",
    "cpu/Cargo.toml" = "cpu/package.toml",
    "cpu/build.rs" = "cpu/build.rs",
    "cpu/src/lib.rs" = "cpu/lib.rs",
    "cpu/src/main.rs" = "cpu/main.rs",
    "gpu/Cargo.toml" = "gpu/package.toml",
    "gpu/src/lib.rs" = "gpu/lib.rs",
    "tests/Cargo.toml" = "tests/package.toml",
    "tests/tests/saxpy.rs" = "tests/saxpy.rs",
    "xtask/Cargo.toml" = "xtask/package.toml",
    "xtask/src/main.rs" = "xtask/main.rs",
};

#[derive(clap::Args)]
pub(crate) struct New {
    /// The project's folder. It may exist, but no file in it is ever replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Get Warpsmith from this repository [default: from where this program came]
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Get Warpsmith from this copy of its repository
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

impl New {
    pub(crate) fn run(self) -> Result<()> {
        let origin = match (self.git, &self.path) {
            (Some(url), _) => Origin::Git {
                url,
                revision: None,
            },
            (_, Some(folder)) => Origin::in_folder(folder)?,
            _ => Origin::of_this_program(),
        };
        let folder = self.folder.display();
        let exists = |path: &&str| self.folder.join(path).symlink_metadata().is_ok();
        let taken = Vec::from_iter(FILES.iter().map(|&(path, _)| path).filter(exists));
        if !taken.is_empty() {
            bail!(
                "`{folder}` already has {}, so nothing was written",
                taken.join(", ")
            );
        }

        for (path, text) in FILES {
            let path = self.folder.join(path);
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
                File::create_new(&path)?.write_all(fill(text, &origin).as_bytes())
            };
            write().with_context(|| format!("cannot write `{}`", path.display()))?;
        }
        println!("Created `{folder}`. In it, try `cargo test`, then edit gpu/src/lib.rs.");
        Ok(())
    }
}

/// Replaces each `<<package>>` with the keys of a dependency on it, and `<<patches>>` with those.
fn fill(text: &str, origin: &Origin) -> String {
    let mut parts = text.split("<<");
    let mut filled = String::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.split_once(">>") {
            Some(("patches", rest)) => filled.extend([&origin.patches(), rest.trim_start()]),
            Some((package, rest)) => filled.extend([&origin.keys(package), rest]),
            None => filled.extend(["<<", part]),
        }
    }
    filled
}
