//! Written as for rust-cuda: edition 2024, its own `no_std`, and `alloc`.

#![cfg_attr(target_os = "cuda", no_std)]
#![deny(warnings)]
#![allow(improper_ctypes_definitions, clippy::missing_safety_doc)]

extern crate alloc;

use core::hint::black_box;
use core::mem::MaybeUninit;

use cuda_std::prelude::*;
use cuda_std::{address_space, mem};

const SIDE: usize = 4;

#[kernel]
pub unsafe fn transpose(input: &[f32], output: *mut f32, n: usize) {
    #[address_space(shared)]
    static mut TILE: [MaybeUninit<f32>; SIDE * SIDE] = [MaybeUninit::uninit(); SIDE * SIDE];

    let (inner, at) = (thread::thread_idx(), thread::index_2d());
    let (x, y) = (inner.x as usize, inner.y as usize);
    let corner = thread::block_idx() * thread::block_dim();
    unsafe {
        TILE[y * SIDE + x].write(input[at.y as usize * n + at.x as usize]);
        thread::sync_threads();
        let target = (corner.x as usize + y) * n + corner.y as usize + x;
        *output.add(target) = TILE[x * SIDE + y].assume_init();
    }
}

#[repr(align(256))]
struct Aligned(u32);

/// Uses the heap, with sizes that depend on `n`.
pub fn allocate(n: u32) -> [usize; 4] {
    let mut squares = Vec::new();
    (0..n).for_each(|i| black_box(&mut squares).push(i * i));
    let text = Rc::new(format!("{n}:{}", "x".to_owned() + &n.to_string()));
    let aligned = black_box(Box::new(Aligned(n)));
    let zeros = black_box(alloc::vec![0u8; n as usize]);
    [
        squares.iter().sum::<u32>() as usize,
        black_box(text.clone()).len(),
        black_box(&raw const *aligned).addr() % 256 + aligned.0 as usize,
        zeros.iter().filter(|&&byte| byte == 0).count(),
    ]
}

#[kernel]
pub unsafe fn heap(spare_bytes: usize, results: *mut [usize; 4]) {
    black_box(Vec::<u8>::with_capacity(spare_bytes));
    unsafe {
        let slot = black_box(mem::malloc(32)).cast::<[usize; 4]>();
        *slot = allocate(thread::index());
        *results.add(thread::index() as usize) = *slot;
        mem::free(slot.cast());
    }
}

#[kernel]
pub unsafe fn speak(width: usize, expected: u32) {
    let (threads, i) = (thread::block_dim_x(), thread::index());
    assert_ne!(threads, 0);
    assert_eq!(threads, expected);
    println!("<{i:02} {:5.1}% %s %n {:-<width$}>", i as f32 / 2.0, 'é');
    thread::sync_threads();
    if thread::first() {
        print!("<no newline, ");
        print!("nul\0>");
        println!();
    }
}
