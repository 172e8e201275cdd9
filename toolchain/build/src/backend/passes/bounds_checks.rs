//! Takes bounds checks out of inner loops.
//!
//! A check in every round stops a loop from being unrolled, and so keeps one load in flight where
//! there could be many. But an index that moves in even steps is in bounds throughout if it is at
//! both ends. So the ends are tested before the loop, which then runs with no checks. If the test
//! fails, a copy of the loop runs as written, and panics in the same round with the same message.

use std::collections::{HashMap, HashSet};

use super::unroll;
use crate::backend::loops::{Loop, Rounds, innermost};
use crate::llvm::{Block, Builder, Module, Opcode, TargetMachine, Value, context};

/// A larger loop has enough work of its own to hide its checks.
const MAX_INSTRUCTIONS: usize = 500;

pub(in crate::backend) fn hoist(machine: TargetMachine, module: Module) {
    for function in module.definitions() {
        if candidates(function).is_empty() {
            continue;
        }
        machine.run_on(function, Rounds::PREPARATION);
        for (inner, checks) in candidates(function) {
            version(&inner, &checks);
        }
    }
}

/// A branch that leads only to a panic unless its condition is `passes`.
#[derive(Clone, Copy)]
struct Check {
    branch: Value,
    passes: bool,
}

/// The innermost loops that have checks and may be copied.
fn candidates(function: Value) -> Vec<(Loop, Vec<Check>)> {
    let doomed = doomed_blocks(function);
    let with_checks = |inner: Loop| {
        let body = inner.instructions();
        // The threads that meet at a barrier or a shuffle must not be parted between two copies.
        if body.len() > MAX_INSTRUCTIONS || body.iter().any(|it| it.is_convergent_call()) {
            return None;
        }
        let check = |branch: Value| {
            let (_, targets) = branch.two_way_branch()?;
            let [yes, no] = targets.map(|target| doomed.contains(&target));
            // The latch is taken for the loop's own end.
            let is_latch = inner.latches.contains(&branch.block());
            (yes != no && !is_latch).then_some(Check { branch, passes: no })
        };
        let checks = Vec::from_iter(body.into_iter().filter_map(check));
        (!checks.is_empty()).then_some((inner, checks))
    };
    innermost(function)
        .into_iter()
        .filter_map(with_checks)
        .collect()
}

/// The blocks from which every path ends in `unreachable`, as it does after a panic's call.
fn doomed_blocks(function: Value) -> HashSet<Block> {
    let mut doomed = HashSet::new();
    // A panic's blocks follow each other, so one walk from the end finds them.
    for block in function.blocks().into_iter().rev() {
        let next = block.successors();
        let stops = block.terminator().opcode() == Opcode::UNREACHABLE;
        if stops || !next.is_empty() && next.iter().all(|it| doomed.contains(it)) {
            doomed.insert(block);
        }
    }
    doomed
}

/// Drops the checks that can be made in advance, behind a test that chooses between two copies.
fn version(inner: &Loop, checks: &[Check]) -> Option<()> {
    let rounds = Rounds::of(inner)?;
    let entry = rounds.preheader.terminator();
    let proof = |&check: &Check| {
        Some((
            check,
            rounds.always(check.branch.two_way_branch()?.0, check.passes)?,
        ))
    };
    let proven = Vec::from_iter(checks.iter().filter_map(proof));
    let tests = proven.iter().map(|&(_, test)| test);
    let all = tests.reduce(|a, b| Builder::before(entry).combine(Opcode::AND, a, b))?;

    let copies = duplicate(inner);
    unroll::set_factor(&[copies[&inner.latches[0]]], 1);
    let choice = Builder::before(entry).branch_to(all, inner.header, copies[&inner.header]);
    choice.expect_true();
    entry.erase();
    for (Check { branch, passes }, _) in proven {
        branch.set_condition(context().int(1).constant(passes.into()));
    }
    Some(())
}

/// Copies the loop's blocks to the end of its function. The copy has the same way in and ways out.
fn duplicate(inner: &Loop) -> HashMap<Block, Block> {
    let originals = inner.blocks_in_order();
    let function = inner.header.function();
    let blocks: HashMap<_, _> = originals
        .iter()
        .map(|&it| (it, function.add_block()))
        .collect();
    let mut pairs = Vec::new();
    for block in &originals {
        for original in block.instructions() {
            let builder = Builder::at_end(blocks[block]);
            let copy = match original.opcode() {
                Opcode::PHI => builder.phi(original.ty()),
                _ => builder.copy(original, &[]),
            };
            copy.set_location(original.location());
            pairs.push((original, copy));
        }
    }

    let labels = blocks
        .iter()
        .map(|(from, to)| (from.as_value(), to.as_value()));
    let values: HashMap<_, _> = pairs.iter().copied().chain(labels).collect();
    let renamed = |value: Value| values.get(&value).copied().unwrap_or(value);
    for &(original, copy) in &pairs {
        if original.opcode() == Opcode::PHI {
            for (value, from) in original.incoming() {
                copy.add_incoming(renamed(value), blocks.get(&from).copied().unwrap_or(from));
            }
        } else {
            for (index, operand) in (0..).zip(original.operands()) {
                copy.set_operand(index, renamed(operand));
            }
        }
    }

    let mut seen = inner.blocks.clone();
    let exits = originals
        .iter()
        .flat_map(|it| it.successors())
        .filter(|&it| seen.insert(it));
    for phi in exits
        .flat_map(Block::instructions)
        .filter(|it| it.opcode() == Opcode::PHI)
    {
        for (value, from) in phi.incoming() {
            if let Some(&from) = blocks.get(&from) {
                phi.add_incoming(renamed(value), from);
            }
        }
    }
    blocks
}
