//! The seam against `cust_raw`'s source and against a mock driver. These tests need Rust installed.

use std::fs;
use std::path::Path;
use std::process::Command;

use warpsmith::cust::sys::{self, CUresult};
use warpsmith::testing::in_child;
use warpsmith::{Device, cust};

#[test]
fn every_function_of_cust_raw_is_forwarded() {
    let arguments = [
        "metadata",
        "--format-version=1",
        "--filter-platform=host-tuple",
    ];
    let output = Command::new(env!("CARGO"))
        .args(arguments)
        .output()
        .unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let package = packages
        .iter()
        .find(|package| package["name"] == "cust_raw")
        .unwrap();
    let manifest = Path::new(package["manifest_path"].as_str().unwrap());
    let bindings = fs::read_to_string(manifest.with_file_name("src/cuda.rs")).unwrap();

    let declared = bindings
        .split("pub fn cu")
        .skip(1)
        .filter_map(|rest| rest.split_once('('));
    let names = Vec::from_iter(declared.map(|(name, _)| format!(" cu{name}(")));
    let table = include_str!("../../src/driver/functions.rs");
    assert!(names.len() > 300);
    assert_eq!(names.iter().find(|name| !table.contains(*name)), None);
}

#[test]
fn a_driver_that_cannot_start_is_named_and_its_new_codes_are_mapped() {
    let folder = tempfile::tempdir().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/seam/mock_driver.rs");
    let mut rustc = Command::new("rustc");
    rustc.args([source, "--edition=2024", "--crate-type=cdylib", "-o"]);
    assert!(
        rustc
            .arg(folder.path().join("libcuda.so.1"))
            .status()
            .unwrap()
            .success()
    );

    let variables = [
        ("WARPSMITH_DEVICE", "".as_ref()),
        ("LD_LIBRARY_PATH", folder.path().as_ref()),
    ];
    in_child(&variables, || {
        let message = Device::open().unwrap_err().to_string();
        assert!(
            message.contains("does not work: versions differ (MISMATCH)"),
            "{message}"
        );
        assert!(cust::quick_init().is_err());

        // SAFETY: the mock's `cuMemFree_v2` returns its argument, and it has no `cuProfilerStop`.
        unsafe {
            for code in [0, 2, 224, 720, 809, 911] {
                assert_eq!(sys::cuMemFree_v2(code) as u64, code);
            }
            for code in [9, 36, 225, 706, 721, 810, 912, u32::MAX.into()] {
                assert_eq!(sys::cuMemFree_v2(code), CUresult::CUDA_ERROR_UNKNOWN);
            }
            assert_eq!(sys::cuProfilerStop(), CUresult::CUDA_ERROR_NOT_SUPPORTED);
        }
    });
}
