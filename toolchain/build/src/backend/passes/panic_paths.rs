//! Repair: `ptxas` lets a thread that panics spoil the rest of its warp.
//!
//! A warp's threads share uniform registers, and the barriers at which they reconverge. While some are
//! away on another path, `ptxas` must leave theirs alone. It overlooks them in a `.noreturn` function,
//! and behind a branch whose condition is the same in all threads. They then go on with wrong values,
//! and may loop for ever. So no function keeps that mark, and where only part of a warp may reach a
//! branch to a panic, that branch is made to seem to depend on the lane.

use std::collections::HashSet;

use super::checks::doomed_blocks;
use super::entries::ENTRY;
use crate::backend::graph::closure;
use crate::llvm::{Attribute, Block, Builder, FUNCTION, Module, Opcode, Predicate, Value, context};

const SPECIAL: &str = "llvm.nvvm.read.ptx.sreg";

pub(in crate::backend) fn keep_apart(module: Module) {
    let variation = Variation::of(module);
    for function in module.definitions() {
        for branch in overlooked_checks(function, &variation) {
            let (builder, condition) = (Builder::before(branch), branch.operand(0));
            let zero = builder.resize(hidden_false(module, builder), condition.ty());
            branch.set_operand(0, builder.combine(Opcode::OR, condition, zero));
        }
    }
    let noreturn = Attribute::kind("noreturn");
    for function in module.definitions() {
        function.remove_attribute(FUNCTION, noreturn);
    }
    for call in module.instructions().filter(|it| it.callee().is_some()) {
        call.remove_call_attribute(FUNCTION, noreturn);
    }
}

/// The values that differ within a warp.
struct Variation {
    /// Computed from the thread's index, with no exchange between threads.
    sure: HashSet<Value>,
    /// Computed in any way from that index, the stack or a call with effects, such as an atomic.
    possible: HashSet<Value>,
}

impl Variation {
    fn of(module: Module) -> Self {
        let indices = ["tid.x", "tid.y", "tid.z", "laneid"]
            .map(|name| module.calls_to(&format!("{SPECIAL}.{name}")))
            .concat();
        let is_own = |it: &Value| {
            it.is_convergent_call()
                || [
                    Opcode::ALLOCA,
                    Opcode::COMPARE_EXCHANGE,
                    Opcode::ATOMIC_UPDATE,
                ]
                .contains(&it.opcode())
        };
        let sources = module.instructions().filter(is_own).chain(indices.clone());
        Self {
            possible: closure(sources, Value::users),
            sure: closure(indices, |value| {
                let mut users = value.users();
                users.retain(|it| !it.is_convergent_call());
                users
            }),
        }
    }
}

/// The branches to a panic that `ptxas` may take for the whole warp's, while other threads have work.
fn overlooked_checks(function: Value, variation: &Variation) -> Vec<Value> {
    let (blocks, doomed) = (function.blocks(), doomed_blocks(function));
    let forks = |block: &Block| block.successors().len() > 1;
    let condition = |block: &Block| block.terminator().operand(0);
    let is_check = |block: &Block| block.successors().iter().any(|it| doomed.contains(it));
    let is_end = |block: &Block| block.successors().is_empty() && !doomed.contains(block);
    // Threads that only return need nothing that could be spoilt.
    let only_returns = |block: &Block| is_end(block) && block.instructions().len() == 1;
    let parts_warp = |block: &Block| {
        let mut working = block.successors();
        working.retain(|it| !doomed.contains(it) && !only_returns(it));
        working.len() > 1 && variation.possible.contains(&condition(block))
    };
    let partings = Vec::from_iter(blocks.iter().copied().filter(parts_warp));
    let after_parting = closure(partings.iter().copied(), Block::successors);
    let can_be_passed_by = |check: Block| {
        if !after_parting.contains(&check) {
            return false;
        }
        let before = closure([check], Block::predecessors);
        let around = closure(blocks.iter().copied().filter(is_end), |block| {
            let mut others = block.predecessors();
            others.retain(|&it| it != check);
            others
        });
        (partings.iter()).any(|it| before.contains(it) && around.contains(it))
    };
    let is_kernel = function.has_text_attribute(ENTRY);
    (blocks.iter())
        .filter(|it| forks(it) && is_check(it) && !variation.sure.contains(&condition(it)))
        .filter(|&&it| !is_kernel || doomed.contains(&it) || can_be_passed_by(it))
        .map(|it| it.terminator())
        .collect()
}

/// Whether the lane's own bit is missing from a mask that has only that.
fn hidden_false(module: Module, builder: Builder) -> Value {
    let word = context().int(32);
    let mask = builder.call(module, &format!("{SPECIAL}.lanemask.eq"), word, &[]);
    builder.compare(Predicate::EQ, mask, word.constant(0))
}
