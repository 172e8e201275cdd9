//! PTX is never stale, and never rebuilt without need.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use cuda_builder::CudaBuilder;

use crate::scratch::{Scratch, assert_has, assert_lacks, entry, repository, succeeds};

fn storing(value: impl std::fmt::Display) -> String {
    format!("#[kernel] pub unsafe fn store(out: *mut u32) {{ unsafe {{ *out = {value} }} }}")
}

#[test]
fn with_no_change_nothing_is_compiled() {
    let scratch = Scratch::new("unchanged", &storing(7001));
    let built = || {
        fs::metadata(CudaBuilder::new(&scratch.folder).build().unwrap())
            .unwrap()
            .modified()
            .unwrap()
    };
    let first = built();
    assert_lacks(&succeeds(&mut scratch.build_ptx()), &["Compiling"]);
    assert_eq!(built(), first);
}

/// `cargo test` on a new package, whose build script builds the crate and whose test prints the PTX.
fn host(scratch: &Scratch) -> Command {
    let builder = repository("toolchain/build");
    scratch.write(
        "host/Cargo.toml",
        &format!(
            "[package]\nname = '{}_host'\nedition = '2024'\n[workspace]\n[build-dependencies]\n\
             cuda_builder = {{ package = 'warpsmith-build', path = {builder:?} }}",
            scratch.name
        ),
    );
    fs::copy(
        repository("Cargo.lock"),
        scratch.folder.join("host/Cargo.lock"),
    )
    .unwrap();
    scratch.write(
        "host/build.rs",
        r#"fn main() {
            let ptx = std::env::var("OUT_DIR").unwrap() + "/k.ptx";
            cuda_builder::CudaBuilder::new("..").copy_to(ptx).build().unwrap();
        }"#,
    );
    scratch.write(
        "host/src/lib.rs",
        r#"#[test] fn show() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/k.ptx"))) }"#,
    );
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--lib", "--", "--nocapture"]);
    cargo.current_dir(scratch.folder.join("host"));
    cargo
}

#[test]
fn an_edit_reaches_the_next_cargo_test() {
    let scratch = Scratch::new("edited", &storing("1000 + helper::N"));
    scratch.manifest("helper = { path = 'a helper' }");
    scratch.package("a helper", "helper", "");
    let set_helper =
        |n: u32| scratch.write("a helper/src/n.rs", &format!("pub const N: u32 = {n};"));
    scratch.write("a helper/src/lib.rs", "mod n; pub use n::N;");
    set_helper(6001);

    let mut host = host(&scratch);
    let mut cargo_test = || succeeds(&mut host);

    assert_has(entry(&cargo_test(), "store"), &["7001"]);
    set_helper(6002);
    assert_has(entry(&cargo_test(), "store"), &["7002"]);
    scratch.source(&storing("2000 + helper::N"));
    succeeds(&mut scratch.build_ptx());
    assert_has(entry(&cargo_test(), "store"), &["8002"]);
    assert_lacks(&cargo_test(), &["Compiling"]);
}

#[test]
fn variables_and_what_build_scripts_read_reach_the_next_cargo_test() {
    let sum = r#"7000 + env!("READ_BY_CRATE").len() as u32 + watching::N + silent::N"#;
    let scratch = Scratch::new("configured", &storing(sum));
    scratch.manifest("watching = { path = 'watching' }\nsilent = { path = 'silent' }");
    let watching = r#"println!("cargo::rerun-if-env-changed=READ_BY_SCRIPT");
        std::env::var("READ_BY_SCRIPT")"#;
    let silent = r#"std::fs::read_to_string("n.txt")"#;
    for (name, read) in [("watching", watching), ("silent", silent)] {
        scratch.package(name, name, "");
        let library = r#"pub const N: u32 = include!(concat!(env!("OUT_DIR"), "/n"));"#;
        scratch.write(format!("{name}/src/lib.rs"), library);
        let script = format!(
            r#"fn main() {{
                let path = std::env::var("OUT_DIR").unwrap() + "/n";
                std::fs::write(path, {{ {read} }}.unwrap()).unwrap();
            }}"#
        );
        scratch.write(format!("{name}/build.rs"), &script);
    }
    scratch.write("silent/n.txt", "100");
    let mut host = host(&scratch);
    let mut cargo_test = |by_crate, by_script| {
        succeeds(host.envs([("READ_BY_CRATE", by_crate), ("READ_BY_SCRIPT", by_script)]))
    };

    assert_has(entry(&cargo_test("a", "10"), "store"), &["7111"]);
    assert_has(entry(&cargo_test("ab", "10"), "store"), &["7112"]);
    assert_has(entry(&cargo_test("ab", "20"), "store"), &["7122"]);
    scratch.write("silent/n.txt", "200");
    assert_has(entry(&cargo_test("ab", "20"), "store"), &["7222"]);
    assert_lacks(&cargo_test("ab", "20"), &["Compiling"]);
}

#[test]
fn builds_at_the_same_time_all_succeed() {
    let scratch = Scratch::new("concurrent", &storing(7001));
    thread::scope(|scope| {
        for arch in ["sm_75", "sm_90a", "sm_75", "sm_90a"] {
            let scratch = &scratch;
            scope.spawn(move || {
                succeeds(scratch.build_ptx().args(["--arch", arch]));
                assert_has(
                    &scratch.written(arch),
                    &[&format!(".target {arch}\n"), "7001"],
                );
            });
        }
    });
}

#[test]
fn a_killed_build_leaves_nothing_broken() {
    let scratch = Scratch::new("interrupted", &storing(7000));
    succeeds(&mut scratch.build_ptx());
    for step in 1..=8 {
        scratch.source(&storing(7000 + step));
        let mut command = scratch.build_ptx();
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        let mut build = command.spawn().unwrap();
        thread::sleep(Duration::from_millis(25 * step));
        succeeds(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -KILL -{}", build.id())),
        );
        build.wait().unwrap();

        succeeds(&mut scratch.build_ptx());
        assert_has(&scratch.written("sm_75"), &[&(7000 + step).to_string()]);
    }
}
