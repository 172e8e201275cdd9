//! The statics of a kernel crate that the host can set and read.

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::ptr;

use cuda_std::{Mirrored, Variable};

use super::Kernels;
use crate::context::call;
use crate::graph::capture;
use crate::{Error, Plain, Result};

impl Kernels {
    /// Sets a `#[constant]` or `#[global]` static, after every launch queued so far on any stream
    /// and before every later one.
    pub fn set<T: Mirrored>(&self, variable: &Variable<T>, value: &T::Host) -> Result<()> {
        // SAFETY: the symbol names this static and its type, and kernels read it from memory.
        unsafe { self.set_global(variable.symbol(), value) }
    }

    /// Reads a `#[constant]` or `#[global]` static, after every launch queued so far on any stream.
    pub fn get<T: Mirrored>(&self, variable: &Variable<T>) -> Result<T::Host> {
        // SAFETY: the symbol names this static and its type.
        unsafe { self.global(variable.symbol()) }
    }

    /// Sets a global or constant of the module, after every launch queued so far on any stream and
    /// before every later one.
    ///
    /// # Safety
    ///
    /// The global has type `T`, and the kernels do not assume that it keeps its first value.
    pub unsafe fn set_global<T: Plain>(&self, name: &str, value: &T) -> Result<()> {
        let (context, from) = (self.loaded.program.context, ptr::from_ref(value).cast());
        // SAFETY: both sides have this size, and the null stream runs between all of ours.
        self.with_global(name, size_of::<T>(), |to| unsafe {
            call!(context, cuMemcpyHtoD_v2(to, from, size_of::<T>()))
        })
    }

    /// Reads a global or constant of the module, after every launch queued so far on any stream.
    ///
    /// # Safety
    ///
    /// The global has type `T`.
    pub unsafe fn global<T: Plain>(&self, name: &str) -> Result<T> {
        let (context, mut value) = (self.loaded.program.context, MaybeUninit::<T>::uninit());
        let to = value.as_mut_ptr().cast();
        // SAFETY: as for `set_global`, and the copy writes all of `value`.
        unsafe {
            self.with_global(name, size_of::<T>(), |from| {
                call!(context, cuMemcpyDtoH_v2(to, from, size_of::<T>()))
            })?;
            Ok(value.assume_init())
        }
    }

    /// Runs `copy` on the address of the global `name`, which must have `bytes` bytes.
    fn with_global(
        &self,
        name: &str,
        bytes: usize,
        copy: impl FnOnce(u64) -> Result<()>,
    ) -> Result<()> {
        capture::refuse("the host's access to a static")?;
        let program = &self.loaded.program;
        let missing = || Error::MissingGlobal {
            name: name.into(),
            module: program.title.clone(),
        };
        let symbol = CString::new(name).map_err(|_| missing())?;
        let (module, mut address, mut size) = (program.module_with_statics()?, 0, 0);
        // SAFETY: the module is loaded.
        let found = unsafe {
            call!(
                module.context,
                cuModuleGetGlobal_v2(&mut address, &mut size, module.raw, symbol.as_ptr())
            )
        };
        found.map_err(|error| error.or_if_not_found(missing))?;
        if size != bytes {
            return Err(Error::GlobalSize {
                name: name.into(),
                device: size,
                host: bytes,
            });
        }
        // On the simulator, another thread's launch may be running.
        module.watch(|| copy(address))
    }
}
