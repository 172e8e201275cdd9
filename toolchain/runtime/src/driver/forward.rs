//! How one driver function is forwarded.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use cust::sys::CUresult;

use super::{Status, driver, mailbox};

/// Where a driver function is, once it has been called.
pub(super) struct Slot(AtomicPtr<c_void>);

impl Slot {
    pub(super) const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    #[inline]
    pub(super) fn get(&self, name: &str) -> Result<*mut c_void, Status> {
        match self.0.load(Relaxed) {
            address if address.is_null() => self.find(name),
            address => Ok(address),
        }
    }

    #[cold]
    fn find(&self, name: &str) -> Result<*mut c_void, Status> {
        let driver = driver().map_err(|_| Status::NO_DEVICE)?;
        let Some(address) = driver.symbol(name) else {
            eprintln!("warpsmith: {driver} has no `{name}`");
            return Err(Status::NOT_SUPPORTED);
        };
        self.0.store(address.cast_mut(), Relaxed);
        Ok(address.cast_mut())
    }
}

/// Hands a result to `cust`, whose errors have no room for the report of a kernel's panic.
#[inline]
pub(super) fn to_cust(status: Status) -> CUresult {
    if status == Status::SUCCESS {
        return CUresult::CUDA_SUCCESS;
    }
    if status.is_fault() {
        mailbox::print_unreported();
    }
    status.to_known()
}

/// For each `name(types..);` defines the C symbol `name` that `cust` links to, and a Rust function
/// `name` that calls the driver and keeps its exact result. With `=> hook`, the symbol calls that
/// function of `hooks`.
macro_rules! forward {
    ($($name:ident($($ty:ty),*) $(=> $hook:ident)?;)*) => {$(
        forward!(@name $name [$(super::hooks::$hook)?] [] [a b c d e f g h i j k] $($ty,)*);
    )*};
    (@name $name:ident $hook:tt [$($named:tt)*] [$arg:ident $($spare:ident)*]
        $ty:ty, $($rest:ty,)*) => {
        forward!(@name $name $hook [$($named)* $arg: $ty,] [$($spare)*] $($rest,)*);
    };
    (@name $name:ident [] $named:tt $spare:tt) => {
        forward!(@name $name [$name] $named $spare);
    };
    (@name $name:ident [$target:path] [$($arg:ident: $ty:ty,)*] $spare:tt) => {
        #[inline]
        pub(crate) unsafe fn $name($($arg: $ty),*) -> super::Status {
            type Function = unsafe extern "C" fn($($ty),*) -> super::Status;
            static SLOT: super::forward::Slot = super::forward::Slot::new();
            match SLOT.get(stringify!($name)) {
                // SAFETY: the driver's function has this signature, and the caller meets its terms.
                Ok(address) => unsafe {
                    std::mem::transmute::<*mut c_void, Function>(address)($($arg),*)
                },
                Err(status) => status,
            }
        }

        const _: () = {
            const _: unsafe extern "C" fn($($ty),*) -> CUresult = cust::sys::$name;

            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn exported($($arg: $ty),*) -> CUresult {
                // SAFETY: the caller meets the terms of the driver's function.
                super::forward::to_cust(unsafe { $target($($arg),*) })
            }
        };
    };
}

pub(super) use forward;
