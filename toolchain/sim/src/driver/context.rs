//! Contexts and their limits.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use super::device::{VERSION, device};
use super::{Code, Handles, Outcome, put};
use crate::device::LOCAL_BYTES;
use crate::memory;

#[derive(Clone, Copy)]
pub struct Limits {
    pub stack: u64,
    printf: u64,
    pub heap: u64,
}

#[derive(Clone, Copy)]
struct Context {
    limits: Limits,
    flags: u32,
    cache_config: u32,
    shared_config: u32,
}

const FRESH: Context = Context {
    limits: Limits {
        stack: 1024,
        printf: 1 << 20,
        heap: 8 << 20,
    },
    flags: 0,
    cache_config: 0,
    shared_config: 1,
};

static CONTEXTS: Handles<Context> = Handles::new();
static PRIMARY: LazyLock<usize> = LazyLock::new(|| CONTEXTS.add(FRESH));

thread_local! {
    /// Apart from the rest of the stack, since it has no destructor and so outlives all that do.
    static CURRENT: Cell<usize> = const { Cell::new(0) };
    static BELOW: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

fn with_current<T>(f: impl FnOnce(&mut Context) -> T) -> Outcome<T> {
    CONTEXTS
        .with(CURRENT.get(), f)
        .map_err(|_| Code::InvalidContext.into())
}

pub fn current() -> Outcome<(usize, Limits)> {
    with_current(|context| (CURRENT.get(), context.limits))
}

fn push(handle: usize) {
    let below = CURRENT.replace(handle);
    let _ = BELOW.try_with(|stack| stack.borrow_mut().push(below));
}

fn pop() -> usize {
    CURRENT.replace(
        BELOW
            .try_with(|stack| stack.borrow_mut().pop())
            .ok()
            .flatten()
            .unwrap_or(0),
    )
}

fn with_limit<T>(which: u32, f: impl FnOnce(&mut u64) -> T) -> Outcome<T> {
    with_current(|Context { limits, .. }| match which {
        0 => Ok(f(&mut limits.stack)),
        1 => Ok(f(&mut limits.printf)),
        2 => Ok(f(&mut limits.heap)),
        _ => Err(Code::UnsupportedLimit.into()),
    })?
}

exports! {
    fn cuDevicePrimaryCtxRetain(handle: *mut usize, ordinal: i32) { put(handle, device(ordinal).map(|_| *PRIMARY)?)? }
    fn cuDevicePrimaryCtxRelease_v2 | cuDevicePrimaryCtxRelease(ordinal: i32) { device(ordinal)?; }
    fn cuDevicePrimaryCtxReset_v2 | cuDevicePrimaryCtxReset(ordinal: i32) {
        device(ordinal)?;
        memory::free_context(*PRIMARY);
        CONTEXTS.with(*PRIMARY, |context| *context = FRESH)?
    }
    fn cuDevicePrimaryCtxSetFlags_v2 | cuDevicePrimaryCtxSetFlags(ordinal: i32, flags: u32) {
        device(ordinal)?;
        CONTEXTS.with(*PRIMARY, |context| context.flags = flags)?
    }
    fn cuCtxCreate_v2(handle: *mut usize, flags: u32, ordinal: i32) {
        device(ordinal)?;
        push(CONTEXTS.add(Context { flags, ..FRESH }));
        put(handle, CURRENT.get())?
    }
    fn cuCtxDestroy_v2(handle: usize) {
        if handle == *PRIMARY || CONTEXTS.remove(handle).is_err() {
            return Err(Code::InvalidContext.into());
        }
        memory::free_context(handle);
        if CURRENT.get() == handle {
            pop();
        }
    }
    fn cuCtxPushCurrent_v2(handle: usize) { push(CONTEXTS.with(handle, |_| handle).map_err(|_| Code::InvalidContext)?) }
    fn cuCtxPopCurrent_v2(handle: *mut usize) {
        let popped = Some(pop()).filter(|&popped| popped != 0).ok_or(Code::InvalidContext)?;
        if !handle.is_null() {
            put(handle, popped)?;
        }
    }
    fn cuCtxSetCurrent(handle: usize) { if handle == 0 { pop(); } else { CURRENT.set(handle) } }
    fn cuCtxGetCurrent(handle: *mut usize) { put(handle, CURRENT.get())? }
    fn cuCtxSynchronize() { current()?; }
    fn cuCtxGetDevice(ordinal: *mut i32) { put(ordinal, with_current(|_| 0)?)? }
    fn cuCtxGetApiVersion(_handle: usize, version: *mut i32) { put(version, VERSION)? }
    fn cuCtxGetFlags(flags: *mut u32) { put(flags, with_current(|context| context.flags)?)? }
    fn cuCtxGetLimit(value: *mut u64, which: u32) { put(value, with_limit(which, |limit| *limit)?)? }
    fn cuCtxSetLimit(which: u32, value: u64) {
        if which == 0 && value > LOCAL_BYTES.into() {
            return Err(Code::InvalidValue.because(format!("a stack of {value} bytes exceeds the limit of {LOCAL_BYTES}")));
        }
        with_limit(which, |limit| *limit = value)?
    }
    fn cuCtxGetCacheConfig(config: *mut u32) { put(config, with_current(|context| context.cache_config)?)? }
    fn cuCtxSetCacheConfig(config: u32) { with_current(|context| context.cache_config = config)? }
    fn cuCtxGetSharedMemConfig(config: *mut u32) { put(config, with_current(|context| context.shared_config)?)? }
    fn cuCtxSetSharedMemConfig(config: u32) { with_current(|context| context.shared_config = config)? }
    fn cuCtxGetStreamPriorityRange(least: *mut i32, greatest: *mut i32) {
        // Either may be null.
        let _ = (put(least, 0), put(greatest, super::stream::HIGHEST_PRIORITY));
    }
}
