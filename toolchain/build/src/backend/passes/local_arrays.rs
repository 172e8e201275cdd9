//! Keeps small arrays in registers, by unrolling the loops that walk them.
//!
//! Registers cannot be indexed, so one index that is not a constant sends a whole array to the stack,
//! which is as slow as global memory. That is worth far more unrolling than LLVM allows other loops.

use super::unroll;
use crate::backend::loops::{Loop, Rounds, innermost};
use crate::llvm::{Module, Opcode, TargetMachine, Value};

/// A larger array would take over half of a thread's registers.
const MAX_BYTES: u64 = 512;
/// Of one loop, once it is unrolled.
const MAX_INSTRUCTIONS: u64 = 4096;
const MAX_NESTING: usize = 3;
/// How many operations deep an address is followed.
const MAX_DEPTH: u32 = 6;

const UNROLL: &str = "loop-unroll<O3>,instcombine<no-verify-fixpoint>,simplifycfg,sroa,early-cse,\
                      instcombine<no-verify-fixpoint>,reassociate,simplifycfg";

pub(in crate::backend) fn promote(machine: TargetMachine, module: Module) {
    for function in module.definitions() {
        for _ in 0..MAX_NESTING {
            if !innermost(function).iter().any(walks_array) {
                break;
            }
            machine.run_on(function, Rounds::PREPARATION);
            let mut chosen = innermost(function);
            chosen.retain(|inner| walks_array(inner) && is_short(inner));
            if chosen.is_empty() {
                break;
            }
            for inner in chosen {
                unroll::set_factor(&inner.latches, 0);
            }
            machine.run_on(function, UNROLL);
        }
    }
}

fn is_short(inner: &Loop) -> bool {
    let size = inner.instructions().len() as u64;
    let rounds = Rounds::of(inner).and_then(|rounds| rounds.limit());
    rounds.is_some_and(|rounds| rounds.saturating_mul(size) <= MAX_INSTRUCTIONS)
}

/// Whether the loop has no hint, and computes an address in a small array from counters alone.
fn walks_array(inner: &Loop) -> bool {
    let steps = |it: &Value| {
        it.opcode() == Opcode::OFFSET && is_counted(*it, MAX_DEPTH) && is_in_array(*it, MAX_DEPTH)
    };
    let is_hinted = inner
        .latches
        .iter()
        .any(|it| it.terminator().has_loop_hint());
    !is_hinted && inner.instructions().iter().any(steps)
}

fn is_in_array(pointer: Value, depth: u32) -> bool {
    let deeper = |it| depth > 0 && is_in_array(it, depth - 1);
    match pointer.as_instruction().map(Value::opcode) {
        Some(Opcode::OFFSET) => deeper(pointer.operand(0)),
        Some(Opcode::PHI) => pointer.operands().into_iter().any(deeper),
        _ => pointer
            .stack_bytes()
            .is_some_and(|bytes| bytes <= MAX_BYTES),
    }
}

/// Whether `value` comes from constants, stack slots, and counters that start at them.
fn is_counted(value: Value, depth: u32) -> bool {
    let deeper = |it| depth > 0 && is_counted(it, depth - 1);
    match value.as_instruction().map(Value::opcode) {
        None => value.as_constant().is_some(),
        Some(Opcode::LOAD | Opcode::CALL) => false,
        Some(Opcode::PHI) => value.operands().into_iter().any(deeper),
        Some(_) => value.operands().into_iter().all(deeper),
    }
}
