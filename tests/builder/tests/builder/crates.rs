//! The crates that `build-ptx` takes, and what it writes and says.

use crate::scratch::{Scratch, assert_has, assert_lacks, entry, fails, succeeds};

const FILL: &str = "#[kernel] pub fn fill(out: Each<u32>) { for (_, x) in out { *x = 7 } }";

#[test]
fn each_architecture_gets_its_own_ptx_and_table() {
    let scratch = Scratch::new(
        "architectures",
        r#"#[kernel] pub unsafe fn which(out: *mut u32) {
            let ampere = cfg!(target_feature = "compute_80") as u32;
            let hopper = cfg!(target_feature = "compute_90a") as u32;
            unsafe { *out = 7000 + 10 * ampere + hopper + 100 * cfg!(target_os = "cuda") as u32 }
        }"#,
    );
    let archs = [("sm_75", "7100"), ("sm_90a", "7111"), ("sm_120", "7110")];
    let said = succeeds(
        scratch
            .build_ptx()
            .args(archs.iter().flat_map(|it| ["--arch", it.0])),
    );
    assert_has(
        &said,
        &["registers", "shared bytes", "spill bytes", "which"],
    );
    for (arch, value) in archs {
        let ptx = scratch.written(arch);
        assert_has(&ptx, &[&format!(".target {arch}\n")]);
        assert_has(entry(&ptx, "which"), &[value]);
    }
}

#[test]
fn crates_build_without_warnings_whether_or_not_they_say_no_std() {
    let scratch = Scratch::new("styles", "");
    let cdylib = "[lib]\ncrate-type = ['cdylib', 'rlib']";
    scratch.manifest(&format!("helper = {{ path = 'helper' }}\n{cdylib}"));
    scratch.package("helper", "helper", cdylib);
    let kernel =
        "#[cuda_std::kernel] pub unsafe fn k(out: *mut u32) { unsafe { *out = helper::N } }";
    let heads = [
        "",
        "#![no_std]",
        "#![cfg_attr(target_os = \"cuda\", no_std)]",
        "\u{feff}",
    ];
    for (head, n) in heads.into_iter().zip(7000..) {
        scratch.write("src/lib.rs", &format!("{head}\r\n{kernel}\r\n"));
        scratch.write(
            "helper/src/lib.rs",
            &format!("{head}\npub const N: u32 = {n}; extern crate alloc;"),
        );
        assert_lacks(&succeeds(&mut scratch.build_ptx()), &["warning"]);
        assert_has(entry(&scratch.written("sm_75"), "k"), &[&n.to_string()]);
    }
}

#[test]
fn a_folder_named_with_quotes_and_accents_builds() {
    let mut scratch = Scratch::new("odd_folder", FILL);
    let odd = scratch.folder.with_file_name("l'été \"2\" $x");
    let _ = std::fs::remove_dir_all(&odd);
    std::fs::rename(&scratch.folder, &odd).unwrap();
    scratch.folder = odd;
    succeeds(&mut scratch.build_ptx());
    assert_has(&scratch.written("sm_75"), &[".entry fill", ".loc"]);
}

#[test]
fn rustcs_errors_arrive_as_rustc_wrote_them() {
    let scratch = Scratch::new(
        "type_error",
        "#[kernel] pub fn k(n: u32) { let _x: f32 = n; }",
    );
    let said = fails(&mut scratch.build_ptx());
    assert_has(
        &said,
        &[
            "error[E0308]: mismatched types",
            "--> src/lib.rs:2:44",
            "^ expected `f32`",
        ],
    );
    assert!(!scratch.folder.join("out").exists());
}

#[test]
fn bad_requests_name_their_cause() {
    let scratch = Scratch::new("requests", FILL);
    assert_has(
        &fails(scratch.build_ptx().args(["--arch", "sm_60"])),
        &["`sm_60`", "sm_75"],
    );

    scratch.manifest("[package.metadata.warpsmith]\narchs = ['sm_91']");
    assert_has(&fails(&mut scratch.build_ptx()), &["Cargo.toml", "`sm_91`"]);
    scratch.manifest("[package.metadata.warpsmith]\narch = 'sm_80'");
    assert_has(&fails(&mut scratch.build_ptx()), &["`arch`", "`archs`"]);

    scratch.write("Cargo.toml", "[workspace]");
    assert_has(&fails(&mut scratch.build_ptx()), &["this is a workspace"]);
    std::fs::remove_file(scratch.folder.join("Cargo.toml")).unwrap();
    assert_has(
        &fails(&mut scratch.build_ptx()),
        &["no kernel crate at", "requests"],
    );
}
