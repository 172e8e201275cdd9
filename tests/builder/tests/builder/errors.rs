//! A build that fails says where the user's code is wrong, and what to do.
//!
//! Each source starts on line 2 of its file.

use crate::scratch::{Scratch, assert_has, assert_lacks, fails};

/// Checks that the build fails with each of `parts`, and shows nothing of the compiler's insides.
#[track_caller]
fn assert_refused(scratch: &Scratch, parts: &[&str]) {
    let printed = fails(&mut scratch.build_ptx());
    assert_has(&printed, parts);
    assert_lacks(
        &printed,
        &["LLVM ERROR", "panicked", "__warpsmith", "ptxas"],
    );
}

/// A crate that turns on `feature` in its first line.
fn with_feature(name: &str, feature: &str, source: &str) -> Scratch {
    let scratch = Scratch::new(name, "");
    let first_line = format!("#![feature({feature})] use cuda_std::prelude::*;");
    scratch.write("src/lib.rs", &format!("{first_line}\n{source}"));
    scratch
}

#[test]
fn std_is_explained() {
    let scratch = Scratch::new("uses_std", "");
    for source in [
        "use std::mem::swap;",
        "extern crate std;",
        "pub fn size() -> usize { std::mem::size_of::<u8>() }",
    ] {
        scratch.source(source);
        let advice = "only `core` and `alloc`\n --> src/lib.rs:2\n  = help: write `core::`";
        assert_refused(&scratch, &[advice]);
    }
}

#[test]
fn std_in_a_dependency_is_explained() {
    let scratch = Scratch::new("std_feature", "");
    scratch.manifest("fastrand = '2'");
    let parts = [
        "`std` is used",
        "the dependency `fastrand-",
        "default-features = false",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn parameters_that_threads_cannot_share_are_refused() {
    let scratch = Scratch::new(
        "bad_parameters",
        "#[kernel] pub fn direct(_: &mut [f32]) {}
        type Output<'a> = &'a mut f32; #[kernel] pub fn aliased(_: Output) {}
        pub struct Owner(u32); #[kernel] pub fn owned(_: Owner) {}",
    );
    let parts = [
        "a kernel cannot take `&mut`",
        "src/lib.rs:2:",
        "`&mut f32` cannot be a kernel parameter",
        "src/lib.rs:3:",
        "`Owner` cannot be a kernel parameter",
        "src/lib.rs:4:",
        "`Each<T>`",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn a_borrowed_owner_of_memory_is_refused() {
    let scratch = Scratch::new(
        "borrowed_owners",
        "extern crate alloc; #[kernel] pub fn one(_: &alloc::vec::Vec<u8>) {}
        #[kernel] pub fn many(_: &[alloc::string::String]) {}",
    );
    let parts = ["owns memory", "`&[T]`", "src/lib.rs:2:", "src/lib.rs:3:"];
    assert_refused(&scratch, &parts);
}

#[test]
fn a_function_pointer_is_no_parameter() {
    let scratch = Scratch::new("function", "#[kernel] pub fn apply(_: fn(&u8) -> u8) {}");
    assert_refused(&scratch, &["function pointer", "generic", "src/lib.rs:2:"]);
}

#[test]
fn an_undefined_symbol_is_named_with_its_user() {
    let scratch = Scratch::new(
        "undefined",
        "unsafe extern \"C\" { fn nowhere(); static NOTHING: u32; }
        #[kernel] pub unsafe fn caller() { unsafe { nowhere() } }
        #[kernel] pub unsafe fn reader(out: *mut u32) { unsafe { *out = NOTHING } }",
    );
    let parts = [
        "`nowhere` is declared, but nothing defines it",
        "src/lib.rs:3\n  = note: it is used by `caller`",
        "`NOTHING` is declared, but nothing defines it",
        "src/lib.rs:4\n  = note: it is used by `reader`",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn two_kernels_of_one_name_are_both_named() {
    let scratch = Scratch::new(
        "twins",
        "pub mod a { #[cuda_std::kernel] pub fn twin() {} }
        pub mod b { #[cuda_std::kernel] pub fn twin() {} }",
    );
    let parts = [
        "two kernels are named `twin`",
        "src/lib.rs:2:",
        "src/lib.rs:3:",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn a_name_that_ptx_reserves_is_refused() {
    let scratch = Scratch::new("reserved", "#[kernel] pub fn function_name() {}");
    assert_refused(&scratch, &["PTX reserves the name", "src/lib.rs:2:"]);
}

#[test]
fn an_instruction_that_the_architecture_lacks_is_traced_to_its_line() {
    let scratch = with_feature(
        "too_new",
        "asm_experimental_arch",
        "fn helper() { unsafe { core::arch::asm!(\"cp.async.commit_group;\") } }
        #[kernel] pub fn copies() { thread::sync_threads(); helper(); helper() }",
    );
    let place = "sm_80 or higher\n --> ";
    let parts = [
        "for sm_75",
        place,
        "src/lib.rs:2\n",
        "in `copies`",
        "`--arch`",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn an_intrinsic_that_the_architecture_lacks_is_traced_to_its_line() {
    let scratch = with_feature(
        "too_new_intrinsic",
        "link_llvm_intrinsics",
        "unsafe extern \"C\" { #[link_name = \"llvm.nvvm.cp.async.commit.group\"] fn commit(); }
        #[kernel] pub unsafe fn copies() { unsafe { commit() } }",
    );
    let parts = [
        "no instruction for `llvm.nvvm.cp.async",
        "src/lib.rs:3\n",
        "`--arch`",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn too_much_shared_memory_is_itemised() {
    let scratch = Scratch::new(
        "much_shared",
        "use core::mem::MaybeUninit; #[cuda_std::address_space(shared)] static mut TILE: [MaybeUninit<u8>; 20_000] = [MaybeUninit::uninit(); 20_000];
        #[kernel] pub unsafe fn greedy(i: usize) {
            unsafe { cuda_std::shared_array![f32; 10_000].add(i).write_volatile(1.0) }
            unsafe { (&raw mut TILE[i]).cast::<u8>().write_volatile(1) }
        }",
    );
    let parts = [
        "`greedy` has 60000 bytes of static shared memory, which is 10848 more than the limit of 49152",
        "src/lib.rs:3\n  = note: 40000 bytes are an array, used at ",
        "src/lib.rs:4\n  = note: 20000 bytes are `much_shared::TILE`, used at ",
        "dynamic_shared_mem",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn too_much_constant_memory_is_itemised() {
    let scratch = Scratch::new(
        "much_constant",
        "#[cuda_std::address_space(constant)] #[unsafe(no_mangle)] static TABLE: [u32; 20_000] = [1; 20_000];
        #[kernel] pub unsafe fn reads(i: usize, out: *mut u32) { unsafe { *out = TABLE[i] } }",
    );
    let parts = [
        "80000 bytes of constant memory, which is 14464 more than the limit of 65536",
        "80000 bytes are `TABLE`, used at ",
        "src/lib.rs:3\n  = help: make the statics smaller",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn too_many_bytes_of_parameters_or_stack_are_refused() {
    let scratch = Scratch::new(
        "much_else",
        "#[kernel] pub unsafe fn wide(x: [u8; 40_000], out: *mut u8) { unsafe { *out = x[9] } }",
    );
    let parts = [
        "`wide` has 40008 bytes of parameters",
        "src/lib.rs:2\n",
        "slices",
    ];
    assert_refused(&scratch, &parts);

    scratch
        .source("#[kernel] pub fn deep() { core::hint::black_box(&[0u8; 600_000].map(|it| it)); }");
    assert_refused(
        &scratch,
        &["`deep` has", "bytes of stack", "src/lib.rs:2\n"],
    );
}

#[test]
fn sizes_that_wrap_in_32_bits_are_refused() {
    let scratch = Scratch::new("wrapping_sizes", "");
    for bytes in [3u64 << 30, (1 << 32) + 64] {
        for (array, memory) in [
            (format!("&mut [0u8; {bytes}]"), "stack"),
            (format!("shared![u8; {bytes}]"), "static shared memory"),
        ] {
            scratch.source(&format!(
                "#[kernel] pub fn vast() {{ core::hint::black_box({array}); }}"
            ));
            let size = format!("bytes of {memory}, far more");
            assert_refused(&scratch, &["`vast` has", &size, "src/lib.rs:2\n"]);
        }
    }
}

#[test]
fn statics_that_a_gpu_cannot_have_are_refused() {
    let scratch = Scratch::new(
        "bad_statics",
        "pub struct Node(&'static Node); pub static RING: Node = Node(&RING);",
    );
    assert_refused(&scratch, &["forms a cycle", "src/lib.rs:2:"]);

    scratch.source(
        "#[cuda_std::address_space(local)] static mut COUNT: u32 = 0;
        fn deeper(n: u32) -> u32 { unsafe { COUNT += 1; if n < 2 { COUNT } else { deeper(n - 1) * deeper(n - 2) } } }
        #[kernel] pub unsafe fn counts(out: *mut u32) { unsafe { *out = deeper(*out) } }",
    );
    let parts = [
        "`bad_statics::COUNT` is in local memory",
        "src/lib.rs:3\n",
        "= help",
    ];
    assert_refused(&scratch, &parts);

    scratch.source(
        "use core::mem::MaybeUninit; #[cuda_std::address_space(shared)] static mut TILE: MaybeUninit<u32> = MaybeUninit::uninit();
        static mut ROWS: [*mut u32; 2] = [&raw mut TILE as _, core::ptr::null_mut()];
        #[kernel] pub unsafe fn writes(i: usize) { unsafe { ROWS[i].write_volatile(1) } }",
    );
    let parts = [
        "`bad_statics::ROWS` holds the address of `bad_statics::TILE`",
        "src/lib.rs:4\n",
    ];
    assert_refused(&scratch, &parts);
}

#[test]
fn a_value_that_an_address_space_would_lose_is_refused() {
    let scratch = Scratch::new(
        "lost_values",
        "#[cuda_std::address_space(shared)] static mut START: u32 = 5;
        #[kernel] pub unsafe fn reads(out: *mut u32) { unsafe { *out = START } }",
    );
    let parts = [
        "`lost_values::START` is in shared memory",
        "src/lib.rs:3\n",
        "MaybeUninit",
    ];
    assert_refused(&scratch, &parts);

    scratch.source(
        "#[cuda_std::address_space(constant)] static mut SUMS: [u32; 4] = [1; 4];
        #[kernel] pub unsafe fn writes(i: usize) { unsafe { SUMS[i] += SUMS[i / 2] } }",
    );
    assert_refused(&scratch, &["which kernels cannot write", "src/lib.rs:3\n"]);

    scratch.source(
        "use core::sync::atomic::AtomicU32;
        #[cuda_std::address_space(constant)] pub static COUNT: AtomicU32 = AtomicU32::new(0);",
    );
    assert_refused(&scratch, &["cannot be in constant memory", "src/lib.rs:3:"]);
}

#[test]
fn the_argument_at_which_rustc_crashes_is_explained() {
    let scratch = Scratch::new(
        "over_aligned",
        "#[repr(C, align(64))] pub struct Line(u8);
        #[unsafe(no_mangle)] pub extern \"C\" fn first(line: Line) -> u8 { line.0 }",
    );
    let parts = [
        "aligned to more than 16 bytes to or from `first`",
        "pass a reference",
    ];
    assert_has(&fails(&mut scratch.build_ptx()), &parts);
}

#[test]
fn clusters_need_sm_90() {
    let scratch = Scratch::new("clusters", "#[kernel(cluster = 2)] pub fn paired() {}");
    let message = fails(&mut scratch.build_ptx());
    assert_has(
        &message,
        &["`paired` has clusters, which sm_75 lacks", "src/lib.rs:2"],
    );
}
