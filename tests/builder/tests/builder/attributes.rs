//! What the builder makes of the device API's attributes and macros.

use crate::scratch::{Scratch, assert_has, fails};

#[test]
fn each_misuse_says_what_to_do() {
    let source = "
        use cuda_std::{atomic::Atomic, constant, externally_visible, global};

        #[constant] pub static mut SETTING: u32 = 0;
        #[constant] pub static WRITTEN: Atomic<u32> = Atomic::new(0);
        #[global] pub static NAME: &str = \"\";
        #[externally_visible] pub fn mangled() {}
        #[kernel] pub fn unlisted<T: Copy>(_: T) {}
        #[kernel(instances(short = <u8>))] pub fn two<T: Copy, const N: usize>(_: [T; N]) {}
    ";
    let printed = fails(&mut Scratch::new("attributes", source).build_ptx());
    assert_has(
        &printed,
        &[
            "the host can set this static without `mut`",
            "Atomic<u32>` cannot be in constant memory",
            "the host cannot set or read a static of type `&'static str`",
            "needs a fixed name: add `#[unsafe(no_mangle)]`",
            "a generic kernel lists its instances",
            "`two` takes 2 generic arguments",
        ],
    );
}

#[test]
fn a_kernel_that_prints_floats_still_fits_the_largest_block() {
    let source = r#"#[kernel] pub fn show(x: f64) { println!("{x} {x:.3e}") }"#;
    let scratch = Scratch::new("prints_floats", source);
    let built = scratch.build_with(scratch.builder());
    let registers = built.kernels[0].resources.registers;
    assert!((1..=64).contains(&registers), "{registers}");
}
