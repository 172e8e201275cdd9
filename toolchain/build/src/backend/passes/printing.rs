//! Keeps a kernel that prints able to run in blocks of any size.
//!
//! Formatting a float takes more registers than a block of 1,024 threads has, so one `println!`
//! would make a launch fail. With a launch bound, `ptxas` spills instead.

use std::collections::HashSet;

use super::entries::{ENTRY, MAX_THREADS};
use crate::llvm::{Attribute, FUNCTION, Module};

pub(in crate::backend) fn fit_any_block(module: Module) {
    let mut pending = Vec::from_iter(module.function("vprintf"));
    let mut known = HashSet::new();
    while let Some(function) = pending.pop() {
        if function.has_text_attribute(ENTRY) && !function.has_text_attribute(MAX_THREADS) {
            function.add_attribute(FUNCTION, Attribute::text(MAX_THREADS, "1024"));
        }
        let callers = function.calls().into_iter().map(|it| it.block().function());
        pending.extend(callers.filter(|&caller| known.insert(caller)));
    }
}
