//! Runs PTX through the bare driver API, so that one process can use the simulator and a GPU.

use std::ffi::{CString, c_void};
use std::ptr::null;

use warpsmith::sim::{self, Report};

#[derive(Clone, Copy)]
pub struct Driver(fn(&str) -> *const c_void);

/// Calls a driver function whose arguments are integers and pointers, and returns its code.
macro_rules! call {
    ($driver:expr, $name:literal $(, $argument:expr)*) => {{
        // SAFETY: each use passes what the function of this name takes.
        unsafe {
            let function = std::mem::transmute::<*const c_void, unsafe extern "C" fn($(call!(@word $argument)),*) -> u32>($driver.0($name));
            function($($argument as usize),*)
        }
    }};
    (@word $argument:expr) => { usize };
}

pub struct Module {
    driver: Driver,
    handle: usize,
}

/// The code of a call that failed, and the simulator's report.
#[derive(Debug)]
pub struct Failure(pub u32, pub Option<Report>);

fn checked(call: impl FnOnce() -> u32) -> Result<(), Failure> {
    match sim::driver::with_report(call) {
        (0, _) => Ok(()),
        (code, report) => Err(Failure(code, report)),
    }
}

impl Driver {
    pub const SIMULATOR: Self = Self(|name| sim::driver::symbol(name).unwrap());
    /// The device that `WARPSMITH_DEVICE` and the machine choose.
    pub const CHOSEN: Self = Self(|name| warpsmith::driver::function(name).unwrap());

    pub fn load(self, ptx: &str) -> Result<Module, Failure> {
        let (text, mut context, mut handle) = (CString::new(ptx).unwrap(), 0usize, 0usize);
        checked(|| call!(self, "cuInit", 0))?;
        checked(|| call!(self, "cuDevicePrimaryCtxRetain", &raw mut context, 0))?;
        checked(|| call!(self, "cuCtxSetCurrent", context))?;
        checked(|| call!(self, "cuModuleLoadData", &raw mut handle, text.as_ptr()))?;
        Ok(Module {
            driver: self,
            handle,
        })
    }
}

impl Module {
    /// Launches a kernel whose one parameter points at a copy of `data`, and copies that back.
    pub fn run<T: bytemuck::Pod>(
        &self,
        kernel: &str,
        [blocks, threads]: [u32; 2],
        data: &mut [T],
    ) -> Result<(), Failure> {
        let (driver, name, bytes) = (
            self.driver,
            CString::new(kernel).unwrap(),
            size_of_val(data),
        );
        let (mut function, mut buffer) = (0usize, 0usize);
        checked(|| {
            call!(
                driver,
                "cuModuleGetFunction",
                &raw mut function,
                self.handle,
                name.as_ptr()
            )
        })?;
        checked(|| call!(driver, "cuMemAlloc_v2", &raw mut buffer, bytes))?;
        checked(|| call!(driver, "cuMemcpyHtoD_v2", buffer, data.as_ptr(), bytes))?;
        let (parameters, extra) = ([&raw const buffer], null::<u8>());
        let launched = checked(|| {
            call!(
                driver,
                "cuLaunchKernel",
                function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                0,
                0,
                parameters.as_ptr(),
                extra
            )
        });
        checked(|| call!(driver, "cuMemcpyDtoH_v2", data.as_mut_ptr(), buffer, bytes))?;
        checked(|| call!(driver, "cuMemFree_v2", buffer)).and(launched)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        call!(self.driver, "cuModuleUnload", self.handle);
    }
}

pub const HEADER: &str = ".version 8.3\n.target sm_90\n.address_size 64\n";
