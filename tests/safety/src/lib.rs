//! Programs that must not compile, as doctests.
//!
//! Stable rustdoc accepts any error. So each case has a control, which differs only in the part
//! named `refused`, and must compile.

macro_rules! cases {
    ($($name:ident: $code:literal $before:literal refused $refused:literal allowed $allowed:literal $after:literal;)*) => {$(
        #[doc = cases!(@example concat!("compile_fail,", $code), concat!($before, $refused, $after))]
        #[doc = cases!(@example "no_run", concat!($before, $allowed, $after))]
        pub mod $name {}
    )*};
    (@example $kind:expr, $code:expr) => {
        concat!(
            "```", $kind, "
use {cuda_std::prelude::*, std::sync::Mutex, warpsmith::{Buffer, Kernels, Launch}};
#[kernel] fn copy(from: &[f32], to: Each<f32>) {}
#[kernel] fn two(first: Each<f32>, second: Cells<f32>) {}
#[kernel] fn square(from: Matrix<f32>, to: Tiles<f32>) {}
#[kernel] fn scale(by: f32) {}
fn case(kernels: &Kernels, mut a: Buffer<f32>, mut b: Buffer<f32>, words: Buffer<u32>) {
", $code, "
}
```"
        )
    };
}

cases! {
    one_buffer_as_input_and_output: "E0502"
        "copy(&a, &mut " refused "a" allowed "b" ");";
    one_buffer_as_two_outputs: "E0499"
        "two(&mut a, &mut " refused "a" allowed "b" ");";
    one_buffer_as_two_matrices: "E0502"
        "square((&a, [1, 1]), (&mut " refused "a" allowed "b" ", [1, 1]));";
    overlapping_parts_of_one_buffer: "E0502"
        "copy(a.slice(..2), " refused "a" allowed "b" ".slice_mut(1..));";
    dropping_a_borrowed_buffer: "E0505"
        "let call = copy(&a, &mut b); drop(" refused "a" allowed "words" "); kernels.launch(Launch::over(1), call);";
    reading_a_borrowed_output: "E0502"
        "let call = copy(&a, &mut b); " refused "b" allowed "a" ".to_vec(); kernels.launch(Launch::over(1), call);";
    a_shared_borrow_as_output: "E0277"
        "copy(&a, " refused "&" allowed "&mut " "b);";
    a_shared_borrow_as_cells: "E0277"
        "two(&mut a, " refused "&" allowed "&mut " "b);";
    another_element_type: "E0271"
        "copy(&" refused "words" allowed "a" ", &mut b);";
    another_value_type: "E0277"
        "scale(" refused "1f64" allowed "1f32" ");";
    host_memory_as_a_buffer: "E0277"
        "copy(" refused "&[1f32][..]" allowed "&a" ", &mut b);";
    a_host_reference_inside_a_value: "E0277"
        "#[derive(Clone, Copy, Plain)] struct Value(" refused "&'static " allowed "" "u8);";
    an_unsafe_kernel_launched_safely: "E0133"
        "#[kernel] " refused "unsafe" allowed "" " fn raw(to: *mut f32) {} raw(&mut a);";
    an_input_that_outlives_its_launch: "E0521"
        "#[kernel] fn keep<'a>(from: &'a [f32]) " refused "where 'a: 'static" allowed "" " {}";
    a_static_input: ""
        "#[kernel] fn keep(from: &" refused "'static " allowed "" "[f32]) {} keep(&a);";
    visiting_an_output_twice: "E0382"
        "#[kernel] fn twice(mut to: Each<f32>) { let first = to." refused "into_iter" allowed "len" "(); to.into_iter(); }";
    two_borrows_of_one_tile: "E0499"
        "fn twice(mut tile: cuda_std::Tile<f32>) { let first = tile.get_mut(0, 0); "
        refused "tile.get_mut(0, 0);" allowed "" " drop(first); }";
    shared_memory_sent_to_another_block: "E0277"
        "static SENT: Mutex<Option<" refused "&Cell<f32>" allowed "f32" ">> = Mutex::new(None);";
    a_safe_reference_to_a_threads_static: ""
        "#[cuda_std::address_space(local)] static " refused "" allowed "mut" " OWN: u32 = 0;";
    a_warp_sent_to_another_thread: "E0277"
        "static SENT: Mutex<Option<" refused "Warp" allowed "u32" ">> = Mutex::new(None);";
    a_cell_with_invalid_bit_patterns: "E0277"
        "shared![" refused "bool" allowed "u8" "; 4];";
    a_reference_shuffled_to_another_lane: "E0277"
        "Warp::join().shuffle(" refused "&" allowed "" "1u32, 0);";
}
