//! Gives each thread its own copy of the statics in the `local` address space.
//!
//! PTX has local memory only inside functions. So every function that uses such a static is inlined
//! into its kernels, and there the static becomes a variable on the stack.

use std::collections::{HashMap, HashSet};

use super::entries::ENTRY;
use crate::backend::Result;
use crate::llvm::{Attribute, Builder, FUNCTION, Module, Opcode, TargetMachine, Value};

/// The `link_section` of `#[address_space(local)]`.
const LOCAL: &str = ".warpsmith.local";

pub(in crate::backend) fn place(machine: TargetMachine, module: Module) -> Result<()> {
    let statics = || {
        let mut variables = module.variables();
        variables
            .retain(|it| !it.is_declaration() && (it.section() == LOCAL || it.is_thread_local()));
        variables
    };
    if statics().is_empty() {
        return Ok(());
    }
    for call in module.calls_to("llvm.threadlocal.address.p0") {
        call.replace(call.operand(0));
    }
    inline_users(statics());
    machine.run(module, "always-inline,globaldce");
    statics().into_iter().try_for_each(put_on_stacks)
}

fn inline_users(mut pending: Vec<Value>) {
    let (never, mut known) = (Attribute::kind("noinline"), HashSet::new());
    while let Some(global) = pending.pop() {
        for user in global
            .holders()
            .into_iter()
            .filter_map(Value::as_instruction)
        {
            if user.callee() == Some(global) {
                user.remove_call_attribute(FUNCTION, never);
            }
            let function = user.block().function();
            if known.insert(function) {
                function.remove_attribute(FUNCTION, never);
                function.add_attribute(FUNCTION, Attribute::flag("alwaysinline"));
                pending.push(function);
            }
        }
    }
}

fn put_on_stacks(variable: Value) -> Result<()> {
    let mut slots = HashMap::new();
    for user in variable.holders() {
        let function = user.as_instruction().map(|it| it.block().function());
        let Some(kernel) = function.filter(|it| it.has_text_attribute(ENTRY)) else {
            return Err(format!(
                "error: `{}` is in local memory, which `{}` cannot reach{}\n  \
                 = note: recursive functions, those called through a pointer, and other statics cannot name it\n  \
                 = help: pass it as a reference from the kernel",
                variable.rust_name(),
                function.unwrap_or(user).rust_name(),
                user.as_variable().map_or(user.place(), Value::place_of_use),
            ));
        };
        // The slot, and the instruction before which addresses within it are computed.
        let (slot, start) = *slots.entry(kernel).or_insert_with(|| {
            let start = kernel.blocks()[0].instructions()[0];
            (Builder::before(start).copy_on_stack(variable), start)
        });
        for (index, operand) in (0..).zip(user.operands()) {
            user.set_operand(
                index,
                rebuild(Builder::before(start), operand, variable, slot),
            );
        }
    }
    // It remains as the value that each copy starts with.
    variable.set_thread_local(false);
    variable.set_externally_initialized(false);
    variable.set_constant(true);
    variable.set_section("");
    Ok(())
}

/// `value`, with `slot` in place of `variable`, which turns constant expressions into instructions.
fn rebuild(builder: Builder, value: Value, variable: Value, slot: Value) -> Value {
    if value == variable {
        return slot;
    }
    let Some(opcode) = value.as_constant().and_then(Value::operation) else {
        return value;
    };
    let inner = |operand| rebuild(builder, operand, variable, slot);
    let operands: Vec<_> = value.operands().into_iter().map(inner).collect();
    match (opcode, &operands[..]) {
        _ if operands == value.operands() => value,
        (Opcode::OFFSET, [base, indices @ ..]) => {
            builder.index(value.stride_type(), *base, indices)
        }
        (_, [left, right]) => builder.combine(opcode, *left, *right),
        _ => builder.convert(opcode, operands[0], value.ty()),
    }
}
