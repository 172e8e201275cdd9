//! Repair: NVPTX drops the guard of `if s < 64 { x << s } else { 0 }`, however wide `s` is.
//!
//! PTX's shifts give 0 for a large count, so LLVM thinks the guard needless. But their count has
//! only 32 bits, and 2^32 + 1 then shifts by 1. Masking the count, which changes no shift that is in
//! range, hides the pattern.

use std::iter::successors;

use crate::llvm::{Builder, Module, Opcode, Value};

pub(in crate::backend) fn keep_guards(module: Module) {
    let shifts = |it: &Value| matches!(it.opcode(), Opcode::SHL | Opcode::LSHR);
    for shift in module.instructions().filter(shifts) {
        let count = shift.operand(1);
        if let Some(bits) = shift.ty().int_bits()
            && successors(Some(count), low_bits_of).any(is_wide_and_compared)
        {
            let mask = count.ty().constant(u64::from(bits.next_power_of_two() - 1));
            shift.set_operand(1, Builder::before(shift).combine(Opcode::AND, count, mask));
        }
    }
}

/// The value of which `value` may be the low 32 bits.
fn low_bits_of(value: &Value) -> Option<Value> {
    let keeps = matches!(
        value.operation()?,
        Opcode::TRUNC | Opcode::ZEXT | Opcode::SEXT | Opcode::AND
    );
    keeps.then(|| value.operand(0))
}

fn is_wide_and_compared(value: Value) -> bool {
    let compares = |user: &Value| user.operation() == Some(Opcode::ICMP);
    value.as_constant().is_none()
        && value.ty().int_bits() > Some(32)
        && value.users().iter().any(compares)
}
