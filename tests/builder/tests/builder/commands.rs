//! `new`, `inspect` and `doctor`.

use std::fs;

use crate::scratch::{Scratch, assert_has, assert_lacks, fails, repository, succeeds, xtask};

#[test]
fn new_never_replaces_a_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("README.md"), "mine").unwrap();
    assert_has(
        &fails(xtask("new").arg(folder.path())),
        &["README.md", "nothing was written"],
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(
        fs::read_to_string(folder.path().join("README.md")).unwrap(),
        "mine"
    );
}

#[test]
fn new_takes_warpsmith_from_where_it_is_told() {
    let manifest = |options: &[&str]| {
        let folder = tempfile::tempdir().unwrap();
        succeeds(xtask("new").arg(folder.path()).args(options));
        fs::read_to_string(folder.path().join("Cargo.toml")).unwrap()
    };
    let (root, runtime) = (repository(""), repository("toolchain/runtime"));
    let here = format!("warpsmith = {{ path = {runtime:?} }}");
    assert_has(&manifest(&[]), &[&here]);
    assert_has(&manifest(&["--path", root.to_str().unwrap()]), &[&here]);
    let text = manifest(&["--git", "ssh://a\"b\n<<patches>>"]);
    assert_has(
        &text,
        &[r#"warpsmith = { git = "ssh://a\"b\n<<patches>>" }"#],
    );

    let elsewhere = tempfile::tempdir().unwrap();
    let said = fails(
        xtask("new")
            .arg(elsewhere.path())
            .arg("--path")
            .arg(elsewhere.path()),
    );
    assert_has(&said, &["holds neither"]);
}

#[test]
fn inspect_shows_code_beside_its_lines_and_the_checks_that_survive() {
    let scratch = Scratch::new(
        "inspected",
        "#[kernel(max_threads = 128)] pub fn gather(x: &[u32], table: [u32; 4], out: Each<u32>) {
            for (i, out) in out {
                let unproven = x[i];
                let proven = table[unproven as usize % 4];
                *out = proven + 7001;
            }
        }",
    );
    let inspect = |arguments: &[&str]| {
        let mut command = xtask("inspect");
        command
            .args(arguments)
            .args(["--crate", "."])
            .current_dir(&scratch.folder);
        command
    };
    for (arguments, load) in [
        (&["gather"][..], "ld.global.nc"),
        (&["gather", "--sass"], "LDG"),
    ] {
        let said = succeeds(&mut inspect(arguments));
        let (code, checks) = said.split_once("that survived").unwrap();
        let (_, after_line) = code
            .split_once("// src/lib.rs:4  let unproven = x[i];")
            .unwrap();
        assert_has(
            after_line,
            &[load, "registers", "0 bytes of spills", "100%"],
        );
        assert_has(checks, &["src/lib.rs:4  let unproven = x[i];"]);
        assert_lacks(checks, &["src/lib.rs:5"]);
    }
    assert_has(
        &fails(&mut inspect(&["gahter"])),
        &["no kernel `gahter`", "gather"],
    );
}

#[test]
fn doctor_gives_the_command_for_what_is_missing() {
    let home = tempfile::tempdir().unwrap();
    let mut doctor = xtask("doctor");
    doctor
        .env("WARPSMITH_CACHE", home.path())
        .env("CUDA_PATH", home.path());
    doctor.env_remove("CUDA_HOME").env_remove("CUDA_ROOT");
    let said = fails(doctor.env("CARGO_NET_OFFLINE", "true"));
    assert_has(
        &said,
        &[
            "ok      Rust 1.100.1",
            "MEND    NVIDIA's ptxas",
            "pip install",
        ],
    );
}

#[test]
fn doctor_finds_what_would_stop_a_new_project() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("a project");
    succeeds(xtask("new").arg(&project));
    let doctor = |device: &str| {
        let mut doctor = xtask("doctor");
        doctor.current_dir(project.join("gpu"));
        doctor.env_remove("CUDA_LIBRARY_PATH");
        doctor.env("WARPSMITH_DEVICE", device);
        doctor.env("LD_LIBRARY_PATH", folder.path());
        doctor
    };
    fs::write(folder.path().join("libcuda.so.1"), "no library").unwrap();
    assert_has(&succeeds(&mut doctor("sim")), &["a project/.cargo/no-cuda"]);
    assert_has(
        &fails(&mut doctor("")),
        &["MEND    NVIDIA's driver", "libcuda.so.1"],
    );
    assert_has(&fails(&mut doctor("cpu")), &["\"cpu\"", "`gpu` or `sim`"]);

    fs::remove_dir_all(project.join(".cargo/no-cuda")).unwrap();
    let said = String::from_utf8(doctor("sim").output().unwrap().stdout).unwrap();
    let toolkits = ["folder: /opt/cuda", "folder: /usr/local/cuda"];
    if !toolkits.iter().any(|toolkit| said.contains(toolkit)) {
        assert_has(&said, &["MEND    cust's CUDA folder", "mkdir -p"]);
    }
}
