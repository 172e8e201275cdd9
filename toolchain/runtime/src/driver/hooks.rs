//! The driver functions that do more than forward when `cust` calls them.
//!
//! Each has the terms of the function that it stands for.

use std::ffi::{CStr, c_char, c_uint, c_void};

use cust::sys::{CUjit_option, CUmodule, CUresult};

pub(super) use super::mailbox::unload;
use super::{Driver, Status, driver, functions as cu, mailbox};

/// Says why there is no device, which `cust` would report as `UnknownError` or `NoDevice`.
pub(super) unsafe fn init(flags: c_uint) -> Status {
    if let Err(cause) = driver().and_then(Driver::start) {
        eprintln!("warpsmith: {cause}");
    }
    // SAFETY: takes no pointers.
    unsafe { cu::cuInit(flags) }
}

macro_rules! error_text {
    ($($hook:ident: $function:ident or $text:expr;)*) => {$(
        /// Answers without a driver too, since `cust` cannot print an error otherwise.
        pub(super) unsafe fn $hook(code: CUresult, text: *mut *const c_char) -> Status {
            // SAFETY: the caller passes a place for the text.
            unsafe {
                if driver().is_ok() {
                    return cu::$function(code, text);
                }
                text.write(CStr::as_ptr($text));
            }
            Status::SUCCESS
        }
    )*};
}

error_text! {
    error_name: cuGetErrorName or c"CUDA_ERROR_NO_DEVICE";
    error_string: cuGetErrorString or c"no usable CUDA driver";
}

macro_rules! load {
    ($($hook:ident: $function:ident($($arg:ident: $ty:ty),*);)*) => {$(
        pub(super) unsafe fn $hook(module: *mut CUmodule, $($arg: $ty),*) -> Status {
            // SAFETY: the caller's arguments, and on success `module` holds a new module.
            let loaded = unsafe {
                cu::$function(module, $($arg),*).ok().and_then(|()| mailbox::prepare(*module))
            };
            loaded.err().unwrap_or(Status::SUCCESS)
        }
    )*};
}

load! {
    load_file: cuModuleLoad(path: *const c_char);
    load_data: cuModuleLoadData(image: *const c_void);
    load_fat_binary: cuModuleLoadFatBinary(image: *const c_void);
    load_data_ex: cuModuleLoadDataEx(
        image: *const c_void, count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void
    );
}
