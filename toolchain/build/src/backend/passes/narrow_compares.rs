//! Compares indices in 32 bits where they fit.
//!
//! Rust's indices have 64 bits and a GPU's registers 32, so a comparison takes two instructions even
//! where both upper halves are zero. LLVM narrows it only if both sides come straight from a `u32`.

use crate::llvm::{Builder, Module, Opcode, Value, context};

/// How many operations deep a value is followed.
const MAX_DEPTH: u32 = 4;

pub(in crate::backend) fn narrow(module: Module) {
    for compare in module
        .instructions()
        .filter(|it| it.opcode() == Opcode::ICMP)
    {
        let sides = [0, 1].map(|index| compare.operand(index));
        let fits = |side: &Value| {
            side.ty().int_bits() == Some(64) && most(*side, MAX_DEPTH) <= u32::MAX.into()
        };
        if compare.predicate().is_unsigned() && sides.iter().all(fits) {
            let builder = Builder::before(compare);
            let [left, right] = sides.map(|side| builder.resize(side, context().int(32)));
            compare.replace(builder.compare(compare.predicate(), left, right));
        }
    }
}

/// A bound on an integer of up to 64 bits, as an unsigned number.
fn most(value: Value, depth: u32) -> u64 {
    let all = all_ones(value);
    let Some(instruction) = value.as_instruction().filter(|_| depth > 0) else {
        return value.as_u64().unwrap_or(all);
    };
    let operand = |index| most(instruction.operand(index), depth - 1);
    let bound = match instruction.opcode() {
        Opcode::ZEXT if instruction.is_non_negative() => {
            operand(0).min(all_ones(instruction.operand(0)) >> 1)
        }
        Opcode::ZEXT => operand(0),
        Opcode::AND => operand(0).min(operand(1)),
        Opcode::ADD | Opcode::OR => operand(0).saturating_add(operand(1)),
        Opcode::MUL => operand(0).saturating_mul(operand(1)),
        _ => all,
    };
    bound.min(all)
}

fn all_ones(value: Value) -> u64 {
    u64::MAX >> (64 - value.ty().int_bits().unwrap_or(64))
}
