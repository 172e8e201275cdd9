//! Compiles `core`'s formatting for size.
//!
//! Formatting calls through pointers, so `ptxas` compiles all of it again for each kernel that uses
//! any, and gives that kernel the registers of the greediest part. Unrolled and inlined as kernels
//! are, printing a float takes all 255 of them.

use super::unroll;
use crate::llvm::{Attribute, FUNCTION, Module, Value};

/// Whether a mangled name has one of `core`'s modules for formatting in its path, or in its trait's.
pub(crate) fn is_formatting(name: &str) -> bool {
    let modules = [
        "3fmt",
        "7flt2dec",
        "6bignum",
        "9panicking",
        "slice_error_fail",
    ];
    name.contains("4core") && modules.iter().any(|module| name.contains(module))
}

fn formatters(module: Module) -> impl Iterator<Item = Value> {
    module.definitions().filter(|it| is_formatting(&it.name()))
}

pub(in crate::backend) fn shrink(module: Module) {
    for function in formatters(module) {
        for name in ["minsize", "optsize"] {
            function.add_attribute(FUNCTION, Attribute::flag(name));
        }
    }
}

/// After optimisation: stops `ptxas` from unrolling what LLVM did not.
pub(in crate::backend) fn keep_small(module: Module) {
    formatters(module).for_each(unroll::forbid);
}
