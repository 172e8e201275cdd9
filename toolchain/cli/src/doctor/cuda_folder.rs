//! The folder with `lib64/libcuda.so` that `cust` needs in order to build.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::State;
use crate::project;

const VARIABLE: &str = "CUDA_LIBRARY_PATH";

/// Where `cust` also looks.
const TOOLKITS: [&str; 2] = ["/opt/cuda", "/usr/local/cuda"];

pub(super) fn state() -> Result<State> {
    let named = match env::var_os(VARIABLE) {
        Some(paths) => Some(paths),
        None => configured()?.map(PathBuf::into_os_string),
    };
    let named = Vec::from_iter(named.iter().flat_map(env::split_paths));
    let has_library = |folder: &&Path| {
        ["lib64", "lib64/stubs", "targets/x86_64-linux/lib/stubs"]
            .iter()
            .any(|within| folder.join(within).join("libcuda.so").exists())
    };
    let mut folders = (named.iter().map(PathBuf::as_path)).chain(TOOLKITS.map(Path::new));
    Ok(match (folders.find(has_library), named.first()) {
        (Some(folder), _) => State::Found(folder.display().to_string()),
        (None, Some(folder)) => {
            let libraries = folder.join("lib64");
            State::Broken(format!(
                "{VARIABLE} names a folder without lib64/libcuda.so; \
                 run `mkdir -p {libraries:?} && touch {:?}`",
                libraries.join("libcuda.so")
            ))
        }
        (None, None) => State::Broken(format!(
            "not set; run `mkdir -p .cargo/no-cuda/lib64 && touch .cargo/no-cuda/lib64/libcuda.so`, \
             and under [env] in .cargo/config.toml add \
             `{VARIABLE} = {{ value = \".cargo/no-cuda\", relative = true }}`"
        )),
    })
}

/// The value under `[env]` in cargo's configuration, which `cargo warpsmith` is not given.
fn configured() -> Result<Option<PathBuf>> {
    let get = |option: &str| -> Result<String> {
        let mut cargo = project::cargo();
        cargo.args(["-Zunstable-options", "config", "get", option]);
        cargo.arg(format!("env.{VARIABLE}"));
        let printed = cargo.env("RUSTC_BOOTSTRAP", "1").output()?.stdout;
        Ok(String::from_utf8_lossy_owned(printed))
    };
    let entry: serde_json::Value =
        serde_json::from_str(&get("--format=json-value")?).unwrap_or_default();
    let Some(value) = entry.as_str().or(entry["value"].as_str()) else {
        return Ok(None);
    };
    if entry["relative"] != true {
        return Ok(Some(value.into()));
    }
    // It is relative to the folder that holds `.cargo`.
    let origins = get("--show-origin")?;
    let file = origins
        .lines()
        .find_map(|line| line.split_once(" = true # "));
    let base = file.and_then(|(_, file)| Path::new(file).ancestors().nth(2));
    Ok(base.map(|base| base.join(value)))
}
