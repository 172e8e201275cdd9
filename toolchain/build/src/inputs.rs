//! The files and environment variables that a build depended on, for a build script to watch.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{At, Result};

/// What must not change if the PTX is to stay as it is.
#[derive(Default)]
pub(crate) struct Inputs {
    /// Local files and folders.
    pub(crate) paths: BTreeSet<PathBuf>,
    variables: BTreeSet<String>,
}

impl Inputs {
    /// Adds the files in cargo's Makefile rule, which escapes only spaces.
    pub(crate) fn add_rule(&mut self, rule: &Path, workspace: &Path) -> Result<()> {
        let text = fs::read_to_string(rule).at(rule)?;
        let text = text.trim_end().replace("\\ ", "\0");
        let path = |word: &str| workspace.join(word.replace('\0', " "));
        self.paths.extend(text.split(' ').skip(1).map(path));
        Ok(())
    }

    /// Adds what `env!` and `option_env!` read in the crates that cargo compiled under `build`, each
    /// into a `PACKAGE/HASH/out`.
    ///
    /// Cargo does not say which of rustc's rules there are this build's, so all of them count.
    pub(crate) fn add_compiled(&mut self, build: &Path) -> Result<()> {
        for file in WalkDir::new(build).min_depth(4).max_depth(4) {
            let path = file.at(build)?.into_path();
            if path.extension().is_some_and(|it| it == "d") {
                let rule = fs::read_to_string(path).unwrap_or_default();
                let reads = rule.lines().filter_map(|it| it.strip_prefix("# env-dep:"));
                let names = reads.filter_map(|read| read.split('=').next());
                self.variables.extend(names.map(String::from));
            }
        }
        Ok(())
    }

    /// Adds what a build script watches, given its `OUT_DIR` and, if it is local, its package's
    /// folder. Cargo's rule already has the files that it names.
    pub(crate) fn add_script(&mut self, out: &Path, package: Option<&Path>) -> Result<()> {
        let stdout = out.with_file_name("run").join("stdout");
        let printed = String::from_utf8_lossy_owned(fs::read(&stdout).at(stdout)?);
        let orders = printed.lines().filter_map(|it| it.strip_prefix("cargo:"));
        let watched = Vec::from_iter(
            orders.filter_map(|order| order.trim_prefix(':').strip_prefix("rerun-if-")),
        );
        let names = (watched.iter()).filter_map(|it| it.strip_prefix("env-changed="));
        self.variables.extend(names.map(|name| name.trim().into()));

        // A script that names nothing may read any file of its package.
        if let Some(package) = package.filter(|_| watched.is_empty()) {
            for file in fs::read_dir(package).at(package)? {
                let file = file.at(package)?;
                let (path, name) = (file.path(), file.file_name());
                let is_output = name == "target" || out.starts_with(&path);
                if !is_output && !name.as_encoded_bytes().starts_with(b".") {
                    self.paths.insert(path);
                }
            }
        }
        Ok(())
    }

    /// Has cargo run this build script again when an input changes.
    pub(crate) fn watch(&self) {
        for path in &self.paths {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        // Tools set these themselves, so they differ when one cargo runs another.
        let is_of_tool = |name: &str| {
            let starts = ["CARGO", "CLIPPY_", "OUT_DIR", "RUSTC"];
            starts.iter().any(|start| name.starts_with(start))
        };
        for name in self.variables.iter().filter(|name| !is_of_tool(name)) {
            println!("cargo::rerun-if-env-changed={name}");
        }
    }
}
