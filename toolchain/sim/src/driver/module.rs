//! Modules, their functions, and occupancy.

use std::ffi::c_char;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::context::current;
use super::device::device;
use super::{Code, Handles, Outcome, put, put_text, text};
use crate::program::{Kernel, Module};

/// Each module, with the handles of its kernels by name.
static MODULES: Handles<(Arc<Module>, FxHashMap<String, usize>)> = Handles::new();
static KERNELS: Handles<Arc<Kernel>> = Handles::new();

pub fn kernel(handle: usize) -> Outcome<Arc<Kernel>> {
    KERNELS.with(handle, |kernel| kernel.clone())
}

fn load(text: &str) -> Outcome<usize> {
    // A fat binary starts with 50 ED 55 BA, which is no UTF-8.
    if text.starts_with("\x7fELF") || text.starts_with("P\u{fffd}U") {
        return Err(Code::NoBinary
            .because("the simulator runs PTX, and this module is a cubin or a fat binary"));
    }
    let module = Arc::new(Module::load(text, &device(0)?, current()?.0)?);
    let defined = module
        .functions
        .iter()
        .enumerate()
        .filter(|(_, function)| function.is_kernel && function.entry.is_some());
    let kernels: Vec<Kernel> = defined
        .map(|(index, _)| Kernel::link(module.clone(), index))
        .collect::<Result<_, _>>()?;
    let handles = kernels.into_iter().map(|kernel| {
        (
            kernel.function().name.clone(),
            KERNELS.add(Arc::new(kernel)),
        )
    });
    let handles = handles.collect();
    Ok(MODULES.add((module, handles)))
}

/// Fills the logs that JIT options ask for. There must be `count` options and values.
unsafe fn write_logs(count: u32, options: *const u32, values: *mut usize, error: &str) {
    // SAFETY: the caller's promise, and a log's buffer has the size that its option states.
    unsafe {
        let value = |option| {
            (0..count as usize)
                .find(|&at| *options.add(at) == option)
                .map(|at| values.add(at))
        };
        for (buffer, size, log) in [(3, 4, ""), (5, 6, error)] {
            if let (Some(buffer), Some(size)) = (value(buffer), value(size)) {
                *size = put_text(*buffer as *mut u8, *size as u32 as usize, log);
            }
        }
    }
}

/// The value of a `CUfunction_attribute`.
fn attribute(kernel: &Kernel, which: u32) -> Outcome<u32> {
    Ok(match which {
        0 => kernel.max_threads(),
        1 => kernel.static_shared,
        3 => kernel.function().frame_size,
        // PTX has no register count. This is the most that never limits occupancy.
        4 => 32,
        5 => kernel.module.target,
        6 => device(0)?.arch,
        8 => kernel.max_dynamic_shared.load(Relaxed),
        11..=13 => kernel
            .extent("reqnctapercluster")
            .map_or(0, |extent| extent[which as usize - 11]),
        2 | 7 | 9 | 10 | 14 | 15 => 0,
        _ => return Err(Code::InvalidValue.into()),
    })
}

/// How many blocks of a kernel fit on one multiprocessor.
pub fn occupancy(kernel: &Kernel, threads: u32, dynamic_shared: u64) -> Outcome<u32> {
    let fits = threads <= kernel.max_threads()
        && dynamic_shared <= kernel.max_dynamic_shared.load(Relaxed).into();
    Ok(if fits {
        device(0)?.occupancy(threads, dynamic_shared + u64::from(kernel.static_shared))
    } else {
        0
    })
}

exports! {
    fn cuModuleLoad(handle: *mut usize, path: *const c_char) {
        let bytes = std::fs::read(&*text(path)?).map_err(|_| Code::FileNotFound)?;
        put(handle, load(&String::from_utf8_lossy(&bytes))?)?
    }
    fn cuModuleLoadData | cuModuleLoadFatBinary(handle: *mut usize, image: *const c_char) { put(handle, load(&text(image)?)?)? }
    fn cuModuleLoadDataEx(handle: *mut usize, image: *const c_char, count: u32, options: *const u32, values: *mut usize) {
        let loaded = load(&text(image)?);
        let report = loaded.as_ref().err().and_then(|failure| failure.report.as_ref());
        write_logs(count, options, values, &report.map_or_default(ToString::to_string));
        put(handle, loaded?)?
    }
    fn cuModuleUnload(handle: usize) {
        MODULES.remove(handle)?.1.into_values().try_for_each(|kernel| KERNELS.remove(kernel).map(drop))?
    }
    fn cuModuleGetFunction(function: *mut usize, handle: usize, name: *const c_char) {
        let name = text(name)?;
        put(function, MODULES.with(handle, |module| module.1.get(&*name).copied())?.ok_or(Code::NotFound)?)?
    }
    fn cuModuleGetGlobal_v2(address: *mut u64, len: *mut u64, handle: usize, name: *const c_char) {
        let name = text(name)?;
        let global = MODULES.with(handle, |module| module.0.globals.get(&*name).cloned())?.ok_or(Code::NotFound)?;
        // Either may be null.
        let _ = (put(address, global.base), put(len, global.len));
    }
    fn cuFuncGetAttribute(value: *mut u32, which: u32, function: usize) { put(value, attribute(&*kernel(function)?, which)?)? }
    fn cuFuncSetAttribute(function: usize, which: u32, value: u32) {
        let kernel = kernel(function)?;
        let limit = device(0)?.max_shared() - kernel.static_shared;
        match which {
            8 if value <= limit => kernel.max_dynamic_shared.store(value, Relaxed),
            8 => return Err(Code::InvalidValue.because(format!("{value} bytes of dynamic shared memory exceed the limit of {limit}"))),
            9 | 14 | 15 => {}
            _ => return Err(Code::InvalidValue.into()),
        }
    }
    fn cuFuncSetCacheConfig | cuFuncSetSharedMemConfig(function: usize, _config: u32) { kernel(function)?; }
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor | cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: *mut u32, function: usize, threads: u32, dynamic_shared: u64,
    ) {
        put(blocks, occupancy(&*kernel(function)?, threads, dynamic_shared)?)?
    }
    fn cuOccupancyAvailableDynamicSMemPerBlock(bytes: *mut u64, function: usize, blocks: u32, _threads: u32) {
        let (kernel, device) = (kernel(function)?, device(0)?);
        let share = device.shared_per_multiprocessor.checked_div(blocks).ok_or(Code::InvalidValue)? / 128 * 128;
        let left = share.saturating_sub(device.reserved_shared() + kernel.static_shared);
        put(bytes, left.min(kernel.max_dynamic_shared.load(Relaxed)).into())?
    }
    fn cuOccupancyMaxPotentialBlockSize | cuOccupancyMaxPotentialBlockSizeWithFlags(
        grid: *mut u32, block: *mut u32, function: usize, shared_for: Option<unsafe extern "C" fn(u32) -> u64>,
        dynamic_shared: u64, limit: u32,
    ) {
        let kernel = kernel(function)?;
        let largest = if limit == 0 { kernel.max_threads() } else { limit.min(kernel.max_threads()) };
        let mut best = (0, 0);
        for threads in (1..=largest.div_ceil(32)).rev().map(|warps| largest.min(32 * warps)) {
            let blocks = occupancy(&kernel, threads, shared_for.map_or(dynamic_shared, |shared_for| shared_for(threads)))?;
            if blocks * threads > best.0 * best.1 {
                best = (blocks, threads);
            }
        }
        put(grid, best.0 * device(0)?.multiprocessors).and(put(block, best.1))?
    }
}
