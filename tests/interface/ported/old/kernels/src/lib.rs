//! Written as for rust-cuda: edition 2021, glob imports, and no `#![no_std]`.

#![deny(warnings)]
#![allow(improper_ctypes_definitions, clippy::missing_safety_doc)]

use core::sync::atomic::Ordering;

use cuda_std::atomic::{mid, AtomicF32, SystemAtomicF64};
use cuda_std::glam::Vec2;
use cuda_std::prelude::*;
use cuda_std::*;
use cust_core::DeviceCopy;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Spring {
    pub stiffness: f32,
    pub damped: bool,
    pub rest: [f64; 2],
}

#[kernel]
pub unsafe fn forces(spring: Spring, xs: &[f32], _nothing: (), bias: u128, out: *mut f32) {
    let i = thread::index_1d() as usize;
    if i < xs.len() {
        let stretch = Vec2::new(xs[i], spring.rest[1] as f32).length();
        let damping = if spring.damped { 0.5 } else { 1.0 };
        *out.add(i) = (spring.stiffness * stretch * damping).floor() + (bias >> 100) as f32;
    }
}

#[gpu_only]
#[inline(always)]
fn lane() -> u32 {
    warp::lane_id()
}

#[no_mangle]
#[externally_visible]
pub extern "C" fn triple(x: u32) -> u32 {
    3 * x
}

#[no_mangle]
#[address_space(constant)]
pub static mut OFFSET: u32 = 0;

/// Blocks are one warp.
#[kernel]
pub unsafe fn totals(values: &[u32], counts: *mut u32, sum: &AtomicF32, debt: &SystemAtomicF64) {
    let staged = shared_array![u32; 32];
    let extra = shared::dynamic_shared_mem::<u32>();
    *staged.add(lane() as usize) = values[thread::index() as usize] + OFFSET;
    thread::sync_threads();
    *extra.add(lane() as usize) = *staged.add(31 - lane() as usize);

    let value = *extra.add(lane() as usize);
    let mut total = value;
    for delta in [16, 8, 4, 2, 1] {
        total += warp::warp_shuffle_down(u32::MAX, total, delta, thread::warp_size()).0;
    }
    if lane() == 0 {
        mid::atomic_fetch_add_u32_device(counts, Ordering::Relaxed, total);
        mid::device_thread_fence(Ordering::SeqCst);
    }
    mid::atomic_fetch_max_i32_system(counts.add(1).cast(), Ordering::AcqRel, value as i32);
    mid::atomic_compare_and_swap_u32_device(counts.add(2), 0, 9, Ordering::Release);
    if thread::first() {
        let before = mid::atomic_fetch_exch_u32_block(counts.add(3), Ordering::SeqCst, 5);
        let now = mid::atomic_load_32_block(counts.add(3), Ordering::Acquire);
        mid::atomic_store_32_device(counts.add(3), Ordering::Release, before + now + 1);
    }
    sum.fetch_add(f16::from_f32(0.5).to_f32(), Ordering::Relaxed);
    debt.fetch_sub(2.0, Ordering::Relaxed);
}
