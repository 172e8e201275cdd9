//! Repair: NVPTX's strength reduction forgets that a narrow signed index can wrap.
//!
//! Having computed `p[a as isize]`, it derives `p[b as isize]` by adding `(b - a) as isize`, with the
//! difference taken before widening. That is wrong where it overflows, as it does between a `bool`
//! and its negation in `slice::sort`. A `freeze`, which costs nothing, hides the widening.

use std::collections::HashSet;

use crate::llvm::{Builder, Module, Opcode, Value};

pub(in crate::backend) fn keep_wide(module: Module) {
    let is_offset = |it: &Value| it.opcode() == Opcode::OFFSET;
    let mut pending: Vec<_> = module.instructions().filter(is_offset).collect();
    let mut known = HashSet::new();
    while let Some(user) = pending.pop() {
        for (index, operand) in (0..).zip(user.operands()) {
            match operand.as_instruction().map(Value::opcode) {
                Some(Opcode::SEXT) => {
                    user.set_operand(index, Builder::before(user).freeze(operand))
                }
                // Code generation takes constant terms out of an index first.
                Some(Opcode::ADD | Opcode::SUB | Opcode::OR | Opcode::XOR)
                    if known.insert(operand) =>
                {
                    pending.push(operand);
                }
                _ => {}
            }
        }
    }
}
