//! Ordinary Rust in kernels gives what it gives on the CPU.

mod memory;
mod parameters;
mod transcendentals;

use std::sync::LazyLock;

use warpsmith::{Buffer, Device, Kernels, Launch, Plain, include_kernels};

static KERNELS: LazyLock<Kernels> = LazyLock::new(|| {
    let device = Device::open().unwrap();
    device.load(include_kernels!("language_kernels")).unwrap()
});

/// The results of `threads` threads, each with one element that starts as `blank`.
fn results<T: Plain>(
    threads: usize,
    blank: T,
    call: impl for<'a> FnOnce(&'a mut Buffer<T>) -> cuda_std::launch::Call<'a>,
) -> Vec<T> {
    let mut results = KERNELS.device().filled(blank, threads).unwrap();
    let launch = Launch::over(threads).block(threads.min(64));
    KERNELS.launch(launch, call(&mut results)).unwrap();
    results.to_vec().unwrap()
}

mod integers {
    differential::tests!(&crate::KERNELS, language_kernels::integers: [
        of_u8, of_u16, of_u32, of_u64, of_u128, of_usize,
        of_i8, of_i16, of_i32, of_i64, of_i128, of_isize,
        of_bool, of_char,
        shifts_by_u8, shifts_by_u32, shifts_by_u64, shifts_by_u128, signed_offsets,
    ]);
}

mod floats {
    differential::tests!(&crate::KERNELS, language_kernels::floats: [
        of_f32, of_f64, signs_of_f32, signs_of_f64,
    ]);
}

mod features {
    differential::tests!(&crate::KERNELS, language_kernels::features: [
        enums, iterators, calls, odd_widths,
    ]);
}

mod libraries {
    differential::tests!(&crate::KERNELS, language_kernels::libraries: [
        formatting, copies, slices_and_strings, collections,
    ]);
}

mod statics {
    differential::tests!(&crate::KERNELS, language_kernels::statics: [tables, pointers]);
}
