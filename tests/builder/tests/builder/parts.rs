//! A large crate is compiled in parts, which behave as one module.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use cuda_builder::Compiled;

use crate::scratch::{Scratch, assert_has, entry, fails, kernel, succeeds};

/// A crate with these modules, and one more whose comment makes it large.
fn large(name: &str, modules: &[(&str, &str)]) -> Scratch {
    let apart = format!("#[kernel] pub fn apart() {{}} {}", "/".repeat(16 << 10));
    let modules = [modules, &[("apart", &*apart)]].concat();
    let declarations = modules.iter().map(|(name, _)| format!("pub mod {name};"));
    let scratch = Scratch::new(name, &String::from_iter(declarations));
    for (name, source) in modules {
        write_module(&scratch, name, source);
    }
    scratch
}

fn write_module(scratch: &Scratch, name: &str, source: &str) {
    scratch.write(
        format!("src/{name}.rs"),
        &format!("use super::*;\n{source}"),
    );
}

/// Which file holds a kernel's machine code.
fn file(built: &Compiled, name: &str) -> u64 {
    fs::metadata(&kernel(built, name).cubin).unwrap().ino()
}

/// A kernel that can panic, has shared memory, and calls the driver.
fn storing(name: &str, value: &str) -> String {
    format!(
        "#[kernel] pub fn {name}(at: usize, out: Cells<u32>) {{
            let cells = shared![u32; 4];
            cells[at].set({value});
            thread::sync_threads();
            out[0].set(cells[1].get() + shared::dynamic::<u32>()[0].get());
            out[1].set(unsafe {{ cuda_std::mem::malloc(4) }}.addr() as u32);
        }}"
    )
}

#[test]
fn an_edit_reaches_the_parts_that_use_it_and_compiles_no_other() {
    let helper =
        |n: u32| format!("pub fn value() -> u32 {{ {n} }} pub fn unused() -> u32 {{ {n} }}");
    let scratch = large(
        "edited_part",
        &[
            ("first", &storing("first", "helper::value()")),
            ("second", &storing("second", "7002")),
            ("helper", &helper(7001)),
        ],
    );
    let build = || scratch.build_with(scratch.builder());
    // The cache's copy is written whenever the part is compiled.
    let compiled_at = |part: &str| {
        let parts = scratch.builder().build().unwrap().with_extension("parts");
        let cubin = parts.join(part).with_extension("cubin");
        fs::metadata(cubin).unwrap().modified().unwrap()
    };
    assert_has(entry(&scratch.ptx(), "first"), &["7001"]);
    let before = ["first", "second"].map(compiled_at);

    write_module(&scratch, "helper", &helper(7003));
    assert_has(entry(&scratch.ptx(), "first"), &["7003"]);
    assert!(compiled_at("first") > before[0] && compiled_at("second") == before[1]);

    let stale = kernel(&build(), "second").cubin.clone();
    write_module(&scratch, "second", &storing("renamed", "7004"));
    assert!(kernel(&build(), "renamed").cubin.exists() && !stale.exists());
    assert_has(entry(&scratch.ptx(), "renamed"), &["7004"]);
}

#[test]
fn the_joined_ptx_assembles_and_keeps_its_lines() {
    let sources = ["first", "second"].map(|name| storing(name, "7001"));
    let scratch = large("joined", &[("first", &sources[0]), ("second", &sources[1])]);
    let built = scratch.build_with(scratch.builder());
    assert_ne!(file(&built, "first"), file(&built, "second"));

    let ptx = fs::read_to_string(&built.ptx).unwrap();
    for name in ["first", "second"] {
        let listing = ptx
            .lines()
            .find(|line| line.ends_with(&format!("{name}.rs\"")));
        let number = listing.unwrap().split_whitespace().nth(1).unwrap();
        assert_has(entry(&ptx, name), &[&format!(".loc\t{number} 4 ")]);
    }
    let mut tools = cuda_builder::survey(&scratch.folder).into_iter();
    let assembler = tools.find(|tool| tool.name.contains("ptxas")).unwrap();
    let mut ptxas = Command::new(assembler.path.unwrap().join("bin/ptxas"));
    succeeds(
        ptxas
            .arg(&built.ptx)
            .args(["-arch=sm_75", "-o", "/dev/null"]),
    );
}

#[test]
fn kernels_that_reach_a_static_or_a_function_pointer_stay_together() {
    let scratch = large(
        "tied",
        &[
            (
                "counter",
                "use core::sync::atomic::*;
                static COUNT: AtomicU32 = AtomicU32::new(0);
                pub fn next() -> u32 { COUNT.fetch_add(1, Ordering::Relaxed) }",
            ),
            ("first", &storing("first", "counter::next()")),
            ("second", &storing("second", "counter::next()")),
            (
                "makes",
                "#[kernel] pub unsafe fn makes(out: *mut fn(u32) -> u32) {
                unsafe { *out = |x| x + 1 }
            }",
            ),
            (
                "calls",
                "#[kernel] pub unsafe fn calls(call: *const fn(u32) -> u32, out: *mut u32) {
                unsafe { *out = (*call)(1) }
            }",
            ),
        ],
    );
    let built = scratch.build_with(scratch.builder());
    let files = ["first", "second", "makes", "calls"].map(|name| file(&built, name));
    assert_eq!(files, [files[0]; 4]);
    assert_ne!(file(&built, "apart"), files[0]);
}

#[test]
fn a_static_within_an_impl_for_a_library_type_ties_its_kernels() {
    let counter = "use core::sync::atomic::*;
        pub trait Next { fn next() -> u32; }
        impl Next for core::num::Wrapping<u32> {
            fn next() -> u32 {
                static COUNT: AtomicU32 = AtomicU32::new(0);
                COUNT.fetch_add(1, Ordering::Relaxed)
            }
        }";
    let next = "<core::num::Wrapping<u32> as counter::Next>::next()";
    let [first, second] = ["first", "second"].map(|name| storing(name, next));
    let modules = [("counter", counter), ("first", &first), ("second", &second)];
    let scratch = large("tied_in_impl", &modules);
    let built = scratch.build_with(scratch.builder());
    assert_eq!(file(&built, "first"), file(&built, "second"));
}

#[test]
fn a_crates_own_c_function_is_preferred_to_libdevices() {
    let own = r#"#[unsafe(no_mangle)] extern "C" fn ilogbf(_: f32) -> i32 { 7001 }"#;
    let user = storing("first", "ilogbf(at as f32) as u32")
        + r#"unsafe extern "C" { safe fn ilogbf(x: f32) -> i32; }"#;
    let scratch = large("own_maths", &[("own", own), ("first", &user)]);
    assert_has(entry(&scratch.ptx(), "first"), &["7001"]);
}

#[test]
fn a_name_may_not_be_used_in_two_parts() {
    let source = storing("twice", "1");
    let scratch = large("named_twice", &[("first", &source), ("second", &source)]);
    assert_has(
        &fails(&mut scratch.build_ptx()),
        &["two kernels are named `twice`"],
    );
}

#[test]
fn a_module_of_many_kernels_is_cut_evenly() {
    let names = Vec::from_iter((0..10).map(|number| format!("kernel_{number}")));
    let source = String::from_iter(names.iter().map(|name| storing(name, "1")));
    let scratch = large("many", &[("many", &source)]);
    let built = scratch.build_with(scratch.builder());
    let files = Vec::from_iter(names.iter().map(|name| file(&built, name)));
    assert_eq!(files, [[files[0]; 5], [files[9]; 5]].concat());
    assert_ne!(files[0], files[9]);
}
