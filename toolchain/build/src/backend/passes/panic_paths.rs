//! Repair: `ptxas` lets a thread that panics spoil the rest of its warp.
//!
//! A warp's threads share uniform registers and the barriers at which they reconverge. While some are
//! away on another path, `ptxas` must leave theirs alone. It overlooks them in a `.noreturn` function,
//! and behind a branch whose condition is the same in all threads. They then go on with wrong values,
//! and may loop for ever. So no function keeps that mark, and every branch to a panic seems to depend
//! on the lane.

use std::collections::HashSet;

use super::checks::doomed_blocks;
use crate::llvm::{Attribute, Builder, FUNCTION, Module, Opcode, Predicate, Value, context};

const SPECIAL: &str = "llvm.nvvm.read.ptx.sreg";

pub(in crate::backend) fn keep_apart(module: Module) {
    let (varying, noreturn) = (varying_values(module), Attribute::kind("noreturn"));
    for function in module.definitions() {
        function.remove_attribute(FUNCTION, noreturn);
        let doomed = doomed_blocks(function);
        let mut never = None;
        for block in function.blocks() {
            let (branch, targets) = (block.terminator(), block.successors());
            if targets.len() < 2 || !targets.iter().any(|it| doomed.contains(it)) {
                continue;
            }
            let condition = branch.operand(0);
            if !varying.contains(&condition) {
                let never = *never.get_or_insert_with(|| hidden_false(module, function));
                let builder = Builder::before(branch);
                let zero = builder.resize(never, condition.ty());
                branch.set_operand(0, builder.combine(Opcode::OR, condition, zero));
            }
        }
    }
    for call in module.instructions().filter(|it| it.callee().is_some()) {
        call.remove_call_attribute(FUNCTION, noreturn);
    }
}

/// What is computed from the thread's index, with no exchange between threads.
fn varying_values(module: Module) -> HashSet<Value> {
    let sources = ["tid.x", "tid.y", "tid.z", "laneid"];
    let mut pending = sources
        .map(|name| module.calls_to(&format!("{SPECIAL}.{name}")))
        .concat();
    let mut known = HashSet::new();
    while let Some(value) = pending.pop() {
        let users = value.users().into_iter();
        pending.extend(users.filter(|it| !it.is_convergent_call() && known.insert(*it)));
    }
    known
}

/// Whether the lane's own bit is missing from a mask that has only that.
fn hidden_false(module: Module, function: Value) -> Value {
    let (builder, word) = (Builder::at_start(function), context().int(32));
    let mask = builder.call(module, &format!("{SPECIAL}.lanemask.eq"), word, &[]);
    builder.compare(Predicate::EQ, mask, word.constant(0))
}
