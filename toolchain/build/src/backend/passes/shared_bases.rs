//! Repair: LLVM cannot reason about the generic address of a shared variable.
//!
//! That address is a constant expression, which it neither knows to be non-null nor cancels in
//! `end - start`. An iterator over a shared array so has an unknown length, and tests each element for
//! null. During optimisation the address therefore passes through an instruction that does nothing,
//! and that alias analysis sees through.

use crate::llvm::{Attribute, Builder, Module, Value};

const IDENTITY: &str = "llvm.strip.invariant.group.p0";
const RESULT: u32 = 0;

/// Replaces `call` with `address`, which is aligned to `align`.
pub(super) fn wrap(module: Module, call: Value, address: Value, align: u64) {
    let wrapped = Builder::before(call).call(module, IDENTITY, address.ty(), &[address]);
    wrapped.add_call_attribute(RESULT, Attribute::flag("nonnull"));
    wrapped.add_call_attribute(RESULT, Attribute::number("align", align));
    call.replace(wrapped);
}

pub(in crate::backend) fn unwrap(module: Module) {
    for call in module.calls_to(IDENTITY) {
        call.replace(call.operand(0));
    }
}
