//! The CUDA driver API, implemented by the simulator.
//!
//! Work is done by the time the call that asks for it returns, so streams and events only keep
//! their properties. Errors are not sticky: after a fault, the context goes on working.

/// Defines driver functions, and `symbol` to find them by name. Each body ends a call with `?`, and
/// may dereference the caller's pointers as the function's documentation promises it can.
macro_rules! exports {
    ($(fn $name:ident $(| $alias:ident)* ($($argument:ident: $ty:ty),* $(,)?) $body:block)*) => {
        pub(super) fn symbol(name: &str) -> Option<*const std::ffi::c_void> {
            $(
                #[allow(non_snake_case, unused_unsafe, unreachable_code, clippy::unused_unit)]
                unsafe extern "C" fn $name($($argument: $ty),*) -> u32 {
                    // SAFETY: callers keep the contract of the driver function of this name.
                    $crate::driver::finish(&mut || unsafe {
                        let () = $body;
                        Ok(())
                    })
                }
                if [stringify!($name) $(, stringify!($alias))*].contains(&name) {
                    return Some($name as *const std::ffi::c_void);
                }
            )*
            None
        }
    };
}

mod code;
mod context;
mod device;
mod graph;
mod launch;
mod memory;
mod module;
mod stream;
mod tensor_map;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::mem::DropGuard;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) use self::code::{Code, Failure};
pub(crate) use self::context::Limits;
use crate::Report;

type Outcome<T = ()> = Result<T, Failure>;

/// Finds a driver function by its exported name, as `dlsym` does in `libcuda`.
pub fn symbol(name: &str) -> Option<*const c_void> {
    let families = [
        code::symbol,
        context::symbol,
        device::symbol,
        graph::symbol,
        launch::symbol,
        memory::symbol,
        module::symbol,
        stream::symbol,
        tensor_map::symbol,
    ];
    families.iter().find_map(|find| find(name))
}

thread_local! {
    /// For each `with_report` that is running, the first report made inside it.
    static CAUGHT: RefCell<Vec<Option<Report>>> = const { RefCell::new(Vec::new()) };
}

/// Runs `f`, and returns the first fault of a driver call that it made on this thread instead of
/// printing it.
pub fn with_report<T>(f: impl FnOnce() -> T) -> (T, Option<Report>) {
    // Thread-local values may be dropping, and one of them calling this.
    if CAUGHT
        .try_with(|caught| caught.borrow_mut().push(None))
        .is_err()
    {
        return (f(), None);
    }
    let _leave = DropGuard::new((), |()| drop(CAUGHT.with_borrow_mut(Vec::pop)));
    (
        f(),
        CAUGHT.with_borrow_mut(|caught| caught.last_mut()?.take()),
    )
}

/// Turns the outcome of a call into its code, and delivers its report.
fn finish(call: &mut dyn FnMut() -> Outcome) -> u32 {
    let Err(Failure { code, report }) = call() else {
        return 0;
    };
    if let Some(report) = report {
        let catch = |caught: &RefCell<Vec<Option<Report>>>| {
            caught
                .borrow_mut()
                .last_mut()
                .map(|slot| _ = slot.get_or_insert_with(|| (*report).clone()))
        };
        if !matches!(CAUGHT.try_with(catch), Ok(Some(()))) {
            eprintln!("error: {report}");
        }
    }
    code as u32
}

/// Stores a result where the caller asked for it.
unsafe fn put<T>(place: *mut T, value: T) -> Outcome {
    if place.is_null() {
        return Err(Code::InvalidValue.into());
    }
    // SAFETY: the caller passes a pointer that is null or valid.
    unsafe { place.write_unaligned(value) };
    Ok(())
}

unsafe fn text<'a>(pointer: *const c_char) -> Outcome<std::borrow::Cow<'a, str>> {
    if pointer.is_null() {
        return Err(Code::InvalidValue.into());
    }
    // SAFETY: the caller passes a pointer that is null or starts a C string.
    Ok(unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

/// Fills a caller's buffer with as much of `text` as fits, and a NUL. Returns how much that was.
unsafe fn put_text(buffer: *mut u8, capacity: usize, text: &str) -> usize {
    if buffer.is_null() || capacity == 0 {
        return 0;
    }
    let len = text.floor_char_boundary(capacity - 1);
    // SAFETY: the caller's buffer holds `capacity` bytes.
    unsafe {
        buffer.copy_from(text.as_ptr(), len);
        buffer.add(len).write(0);
    }
    len
}

/// The objects of one kind that callers name by handle. No handle is used twice.
struct Handles<T>(Mutex<BTreeMap<usize, T>>);

impl<T> Handles<T> {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    fn add(&self, object: T) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
        let handle = NEXT.fetch_add(16, Relaxed);
        self.0.lock().unwrap().insert(handle, object);
        handle
    }

    fn with<R>(&self, handle: usize, f: impl FnOnce(&mut T) -> R) -> Outcome<R> {
        self.0
            .lock()
            .unwrap()
            .get_mut(&handle)
            .map(f)
            .ok_or_else(|| Code::InvalidHandle.into())
    }

    fn remove(&self, handle: usize) -> Outcome<T> {
        self.0
            .lock()
            .unwrap()
            .remove(&handle)
            .ok_or_else(|| Code::InvalidHandle.into())
    }
}
