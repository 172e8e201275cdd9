//! Repair: NVPTX takes null for an address in shared, constant or local memory.
//!
//! Where a pointer is either into one such space or null, LLVM narrows both to that space, in which
//! null becomes the first byte. `Some(&shared[0])` is then `None`, and `None` widens to an address.
//! A null that LLVM cannot see through keeps such pointers generic.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Builder, Module, Opcode, Value, context};

/// Generic and global addresses are the same numbers.
const FIRST_NARROW_SPACE: u32 = 2;

pub(in crate::backend) fn keep_generic(module: Module) {
    let mut pending = module.variables();
    pending.retain(|variable| variable.ty().address_space() >= FIRST_NARROW_SPACE);
    pending.extend(module.instructions().filter(starts_narrow_pointer));
    pending.extend(
        module
            .functions()
            .into_iter()
            .flat_map(Value::copied_parameters),
    );

    let mut known = HashSet::new();
    while let Some(pointer) = pending.pop() {
        for user in pointer.users().into_iter().filter(|it| known.insert(*it)) {
            match user.operation() {
                Some(Opcode::OFFSET | Opcode::CAST_SPACE) => pending.push(user),
                Some(Opcode::ICMP) => hide_fixed_addresses(user),
                Some(Opcode::PHI | Opcode::SELECT) => {
                    hide_fixed_addresses(user);
                    pending.push(user);
                }
                _ => {}
            }
        }
    }
}

fn starts_narrow_pointer(instruction: &Value) -> bool {
    match instruction.opcode() {
        Opcode::CAST_SPACE => instruction.operand(0).ty().address_space() >= FIRST_NARROW_SPACE,
        opcode => opcode == Opcode::ALLOCA,
    }
}

fn hide_fixed_addresses(instruction: Value) {
    // A `phi` may list one block twice, and must then have one value for it.
    let mut hidden = HashMap::new();
    for (index, operand) in (0..).zip(instruction.operands()) {
        let is_fixed = operand.as_constant().is_some()
            && (operand.is_null() || operand.operation() == Some(Opcode::INT_TO_PTR));
        if is_fixed && operand.ty() == context().pointer(0) {
            let builder = Builder::at_start(instruction.block().function());
            let hide = || builder.pure_asm("mov.b64 $0, $1;", "=l,l", operand);
            instruction.set_operand(index, *hidden.entry(operand).or_insert_with(hide));
        }
    }
}
