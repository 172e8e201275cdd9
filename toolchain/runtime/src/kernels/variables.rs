//! The statics of a kernel crate that the host can set and read.

use cuda_std::{Mirrored, Variable};

use super::Kernels;
use crate::Result;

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
}
