//! Repair: rustc does not mark functions or `asm!` as `convergent`.
//!
//! Without the mark, LLVM turns `if c { a } barrier; if c { b }` into two branches with a barrier in
//! each, and the threads of one block then wait at different ones. Everything is marked before the
//! first optimisation; LLVM takes the mark off functions that turn out not to need it.

use crate::llvm::{Attribute, FUNCTION, Module, Value};

pub(in crate::backend) fn mark(module: Module) {
    let convergent = Attribute::flag("convergent");
    for function in module.definitions() {
        function.add_attribute(FUNCTION, convergent);
    }
    // A direct call takes the mark from its callee, and `asm!` that is `pure` involves one thread.
    let needs_mark = |callee: Value| match callee.as_inline_asm() {
        Some(asm) => asm.asm_has_side_effects(),
        None => callee.as_function().is_none(),
    };
    for call in module
        .instructions()
        .filter(|i| i.callee().is_some_and(needs_mark))
    {
        call.add_call_attribute(FUNCTION, convergent);
    }
}
