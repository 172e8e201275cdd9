//! A `libcuda.so.1` that loads, but does not match its kernel module.

use std::ffi::c_char;

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: u32) -> u32 {
    803
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(_code: u32, text: &mut *const c_char) -> u32 {
    *text = c"MISMATCH".as_ptr();
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(_code: u32, text: &mut *const c_char) -> u32 {
    *text = c"versions differ".as_ptr();
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> u32 {
    address as u32
}
