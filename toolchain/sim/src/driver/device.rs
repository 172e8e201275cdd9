//! Starting the driver, and asking about its one device.

use std::ffi::{c_char, c_void};

use super::{Code, Outcome, put, put_text, text};
use crate::device::*;

/// The version of CUDA whose driver this stands for.
pub const VERSION: i32 = 13000;

pub fn device(ordinal: i32) -> Outcome<Device> {
    if ordinal != 0 {
        return Err(Code::InvalidDevice.into());
    }
    Device::get().map_err(|why| Code::InvalidValue.because(why))
}

/// The value of a `CUdevice_attribute`. Features that the simulator lacks read 0.
fn attribute(device: &Device, attribute: u32) -> Option<u32> {
    Some(match attribute {
        1 => MAX_THREADS,
        2..=4 => MAX_BLOCK[attribute as usize - 2],
        5..=7 => MAX_GRID[attribute as usize - 5],
        8 => DEFAULT_SHARED,
        9 => CONSTANT_BYTES as u32,
        10 => 32,              // warp size
        11 => i32::MAX as u32, // pitch
        12 | 82 => 1 << 16,    // registers
        13 => 1_980_000,       // clock, in kHz
        14 => 512,             // texture alignment
        16 => device.multiprocessors,
        36 => 2_619_000, // memory clock, in kHz
        37 => 5120,      // bus width
        38 => 50 << 20,  // L2 cache
        39 => device.threads_per_multiprocessor,
        75 => device.arch / 10,
        76 => device.arch % 10,
        81 => device.shared_per_multiprocessor,
        97 => device.max_shared(),
        106 => device.blocks_per_multiprocessor,
        111 => device.reserved_shared(),
        120 | 127 => (device.arch >= 90).into(), // clusters, tensor maps
        // Overlap, mapped and unified memory, priorities, caches, cooperative launch, memory pools.
        15 | 19 | 31 | 40 | 41 | 78..=80 | 83 | 89 | 91 | 95 | 99 | 115 => 1,
        _ if (1..=147).contains(&attribute) => 0,
        _ => return None,
    })
}

/// The newest version of a function, by its name without `_v2`.
fn newest(name: &str) -> Option<*const c_void> {
    super::symbol(&format!("{name}_v2")).or_else(|| super::symbol(name))
}

exports! {
    fn cuInit(_flags: u32) { device(0)?; }
    fn cuDriverGetVersion(version: *mut i32) { put(version, VERSION)? }
    fn cuDeviceGetCount(count: *mut i32) { put(count, 1)? }
    fn cuDeviceGet(handle: *mut i32, ordinal: i32) { put(handle, device(ordinal).map(|_| 0)?)? }
    fn cuDeviceGetName(name: *mut u8, capacity: i32, ordinal: i32) {
        put_text(name, capacity.max(0) as usize, &format!("Warpsmith simulator (sm_{})", device(ordinal)?.arch));
    }
    fn cuDeviceGetUuid | cuDeviceGetUuid_v2(uuid: *mut [u8; 16], ordinal: i32) {
        put(uuid, device(ordinal).map(|_| *b"warpsmith-sim-00")?)?
    }
    fn cuDeviceTotalMem_v2(bytes: *mut u64, ordinal: i32) { put(bytes, device(ordinal).map(|_| MEMORY_BYTES)?)? }
    fn cuDeviceGetAttribute(value: *mut u32, which: u32, ordinal: i32) {
        put(value, attribute(&device(ordinal)?, which).ok_or(Code::InvalidValue)?)?
    }
    fn cuGetProcAddress(name: *const c_char, function: *mut *const c_void, _version: i32, _flags: u64) {
        put(function, newest(&text(name)?).ok_or(Code::NotFound)?)?
    }
    fn cuGetProcAddress_v2(name: *const c_char, function: *mut *const c_void, _version: i32, _flags: u64, status: *mut u32) {
        let found = newest(&text(name)?);
        put(function, found.unwrap_or_default())?;
        if !status.is_null() {
            put(status, found.is_none().into())?;
        }
    }
}
