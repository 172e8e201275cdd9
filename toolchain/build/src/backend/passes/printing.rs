//! Keeps a kernel that prints able to run in blocks of any size.
//!
//! Formatting a float takes more registers than a block of 1,024 threads has, so one `println!`
//! would make a launch fail. With a launch bound, `ptxas` spills instead.

use super::entries::{ENTRY, MAX_THREADS};
use crate::backend::graph::closure;
use crate::llvm::{Attribute, FUNCTION, Module};

pub(in crate::backend) fn fit_any_block(module: Module) {
    let printers = closure(module.function("vprintf"), |function| {
        Vec::from_iter(function.calls().into_iter().map(|it| it.block().function()))
    });
    for function in printers {
        if function.has_text_attribute(ENTRY) && !function.has_text_attribute(MAX_THREADS) {
            function.add_attribute(FUNCTION, Attribute::text(MAX_THREADS, "1024"));
        }
    }
}
