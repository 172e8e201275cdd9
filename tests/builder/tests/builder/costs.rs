//! What panics, recursion and large values cost a kernel.

use std::fs;
use std::path::Path;

use cuda_builder::{Compiled, CudaBuilder};
use object::{Object, ObjectSection};

use crate::scratch::{Scratch, assert_lacks, repository};

/// With up to this many registers, a multiprocessor holds all the threads that it can.
const FREE_REGISTERS: u32 = 32;

/// The build of `source`, and its PTX.
fn build(name: &str, source: &str) -> (Compiled, String) {
    let scratch = Scratch::new(name, source);
    let built = scratch.build_with(scratch.builder());
    let ptx = fs::read_to_string(&built.ptx).unwrap();
    (built, ptx)
}

/// The bytes of stack that a module asks the loader for.
fn requested_stack(ptx: &str) -> Option<u32> {
    let (_, rest) = ptx.split_once("__warpsmith_stack_bytes = ")?;
    rest.split_once(';')?.0.parse().ok()
}

#[test]
fn panics_with_numbers_take_no_stack_and_no_occupancy() {
    let kernel = |(name, value): (&str, &str)| {
        format!(
            "#[allow(unused_variables)] #[kernel] pub fn {name}(x: &[f32], n: usize, out: Each<f32>) {{
                for (i, out) in out {{ *out = {value} }}
            }}\n"
        )
    };
    let kernels = [
        ("indexes", "x[i] + x[n]"),
        ("slices", "x[i..n][0]"),
        ("unwraps", "*x.get(i).unwrap() + *x.get(n).expect(\"more\")"),
        ("divides", "(i as u32 / n as u32) as f32"),
        (
            "compares",
            "{ assert_eq!(x.len(), n); assert_ne!(*out, 0.0); 1.0 }",
        ),
        (
            "explains",
            "{ assert!(i < n, \"{i} is past {n}, at {:?}\", *out); 1.0 }",
        ),
        ("clamps", "out.clamp(x[0], x[1])"),
    ];
    let (built, ptx) = build("cheap_panics", &kernels.map(kernel).concat());
    for kernel in &built.kernels {
        let resources = &kernel.resources;
        assert_eq!(
            (resources.stack_bytes, resources.spill_bytes),
            (0, 0),
            "{built}"
        );
        assert!(resources.registers <= FREE_REGISTERS, "{built}");
    }
    assert_lacks(&ptx, &["3fmt", ".local"]);
    assert_eq!(requested_stack(&ptx), None);
}

#[test]
fn the_stack_is_sized_to_the_code_that_hides_its_depth() {
    let (built, ptx) = build(
        "formats_integers",
        "#[kernel] pub fn checks(x: &[u32]) { assert!(x.len() < 9, \"{x:?}\") }",
    );
    assert!(matches!(requested_stack(&ptx), Some(1..=3072)), "{ptx}");
    assert!(built.kernels[0].resources.registers <= 64, "{built}");
    assert!(built.warnings.is_empty(), "{built}");

    let (built, ptx) = build(
        "recurses",
        "fn paths(n: u32) -> u32 { if n < 2 { 1 } else { paths(n - 1) * paths(n - 2) + n } }
        #[kernel] pub fn counts(out: Each<u32>) { for (_, n) in out { *n = paths(*n) } }",
    );
    let bytes = requested_stack(&ptx).unwrap();
    assert!((1024..=8192).contains(&bytes), "{bytes}");
    assert!(built.warnings.is_empty(), "{built}");
    let cubin = fs::read(&built.kernels[0].cubin).unwrap();
    let file = object::File::parse(&*cubin).unwrap();
    let data = file.section_by_name(".nv.global.init").unwrap();
    assert_eq!(data.data().unwrap(), bytes.to_le_bytes());
}

#[test]
fn large_values_are_moved_in_words_or_not_at_all() {
    let (built, ptx) = build(
        "large_values",
        "#[kernel] pub fn copies(rows: &[[u32; 50]], out: Each<[u32; 50]>) {
            for (i, out) in out { *out = if i < rows.len() { rows[i] } else { [0; 50] } }
        }
        #[kernel] pub unsafe fn reads(table: [u32; 512], i: u8, out: *mut u32) {
            unsafe { *out = table[i as usize] }
        }",
    );
    assert_lacks(&ptx, &["global.b8", "global.nc.b8"]);
    assert_eq!(built.kernels[1].resources.stack_bytes, 0, "{built}");
}

/// A small edit can make `ptxas` wait after each `wgmma`, which only its log tells.
#[test]
fn ptxas_has_no_warning_about_our_own_kernels() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("gpu");
    let builder = CudaBuilder::new(repository("gpu"));
    for built in builder.build_into(folder).unwrap() {
        assert!(built.warnings.is_empty(), "{:#?}", built.warnings);
    }
}
