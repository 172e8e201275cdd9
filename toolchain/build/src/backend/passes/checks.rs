//! Lists the run-time checks that the optimiser could not remove. It changes nothing.

use std::collections::{BTreeSet, HashSet};

use crate::llvm::{Block, Opcode, SourceLine, Value};

/// The lines at which `kernel`, or something that it calls, still branches to a panic.
pub(in crate::backend) fn surviving(kernel: Value) -> Vec<SourceLine> {
    let (mut seen, mut pending) = (HashSet::from([kernel]), vec![kernel]);
    let mut lines = BTreeSet::new();
    while let Some(function) = pending.pop() {
        let doomed = doomed_blocks(function);
        for block in function
            .blocks()
            .into_iter()
            .filter(|it| !doomed.contains(it))
        {
            let callees = block
                .instructions()
                .into_iter()
                .filter_map(|it| it.callee()?.as_function());
            pending.extend(callees.filter(|&callee| seen.insert(callee)));
            for failure in block
                .successors()
                .into_iter()
                .filter(|it| doomed.contains(it))
            {
                // A branch that stands for several merged checks has no line of its own.
                let mut places = [block.terminator()]
                    .into_iter()
                    .chain(failure.instructions());
                lines.extend(places.find_map(|it| it.location()?.source_line()));
            }
        }
    }
    lines.into_iter().collect()
}

/// The blocks from which every path ends in a call that does not return.
pub(super) fn doomed_blocks(function: Value) -> HashSet<Block> {
    let panics = |block: Block| {
        let calls = block
            .instructions()
            .into_iter()
            .any(|it| it.callee().is_some());
        calls && block.terminator().opcode() == Opcode::UNREACHABLE
    };
    let mut doomed: HashSet<_> = function
        .blocks()
        .into_iter()
        .filter(|&it| panics(it))
        .collect();
    loop {
        let before = doomed.len();
        for block in function.blocks() {
            let next = block.successors();
            if !next.is_empty() && next.iter().all(|it| doomed.contains(it)) {
                doomed.insert(block);
            }
        }
        if doomed.len() == before {
            return doomed;
        }
    }
}
