//! Finding NVIDIA's tools, and saying what is missing.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::scratch::{Scratch, assert_has, fails};

const NOTHING: &str = "#[kernel] pub fn nothing() {}";

/// `build-ptx` with an empty cache in `home`, which is also all of `PATH`.
fn on_a_fresh_machine(scratch: &Scratch, home: &Path) -> Command {
    let mut command = scratch.build_ptx();
    command.env("WARPSMITH_CACHE", home).env("PATH", home);
    for name in ["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"] {
        command.env(name, home);
    }
    command
}

#[test]
fn offline_it_names_what_is_missing_and_the_command_that_installs_it() {
    let (scratch, home) = (
        Scratch::new("offline", NOTHING),
        tempfile::tempdir().unwrap(),
    );
    let said = fails(on_a_fresh_machine(&scratch, home.path()).env("CARGO_NET_OFFLINE", "true"));
    assert_has(
        &said,
        &[
            "ptxas",
            "offline",
            "pip install",
            "nvidia-cuda-nvcc==13.0.88",
        ],
    );
}

#[test]
fn a_cache_that_has_lost_a_file_counts_as_missing() {
    let (scratch, home) = (
        Scratch::new("cleaned", NOTHING),
        tempfile::tempdir().unwrap(),
    );
    fs::create_dir_all(home.path().join("cuda-13.0.88/bin")).unwrap();
    let said = fails(on_a_fresh_machine(&scratch, home.path()).env("CARGO_NET_OFFLINE", "true"));
    assert_has(&said, &["ptxas", "offline", "pip install"]);
}

#[test]
fn a_fetch_that_fails_halfway_is_tried_again() {
    let (scratch, home) = (
        Scratch::new("half_fetched", NOTHING),
        tempfile::tempdir().unwrap(),
    );
    let python = home.path().join("python3");
    fs::write(
        &python,
        "#!/bin/sh\n/bin/mkdir -p \"$7\"; echo the network went away; exit 3",
    )
    .unwrap();
    fs::set_permissions(&python, fs::Permissions::from_mode(0o755)).unwrap();
    for _ in 0..2 {
        let said =
            fails(on_a_fresh_machine(&scratch, home.path()).env("CARGO_NET_OFFLINE", "false"));
        assert_has(
            &said,
            &["fetching", "the network went away", "could not fetch it"],
        );
    }
}
