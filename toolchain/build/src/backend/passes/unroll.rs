//! Turns `cuda_std::hint::unroll` into LLVM's loop metadata.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Block, Metadata, Module, TargetMachine, Value, context};

/// Takes the unroll factor, or 0 for all of the loop.
const MARKER: &str = "__warpsmith_unroll";

pub(in crate::backend) fn attach(machine: TargetMachine, module: Module) {
    if module.function(MARKER).is_none() {
        return;
    }
    machine.run(module, "always-inline");
    let mut loops_of = HashMap::new();
    for call in module.calls_to(MARKER) {
        let function = call.block().function();
        let loops = loops_of.entry(function).or_insert_with(|| loops(function));
        let around = loops.iter().filter(|it| it.blocks.contains(&call.block()));
        if let Some(innermost) = around.min_by_key(|it| it.blocks.len()) {
            let id = Metadata::loop_id(property(call.operand(0).as_u64().unwrap_or(0)));
            for latch in &innermost.latches {
                latch.terminator().set_metadata("llvm.loop", id);
            }
        }
        call.erase();
    }
}

/// Keeps every loop of `function` from being unrolled.
pub(super) fn forbid(function: Value) {
    for Loop { latches, .. } in loops(function) {
        let id = Metadata::loop_id(property(1));
        for latch in latches {
            latch.terminator().set_metadata("llvm.loop", id);
        }
    }
}

fn property(factor: u64) -> Metadata {
    let count = context().int(32).constant(factor).as_metadata();
    match factor {
        0 => Metadata::node(&[Metadata::string("llvm.loop.unroll.full")]),
        1 => Metadata::node(&[Metadata::string("llvm.loop.unroll.disable")]),
        _ => Metadata::node(&[Metadata::string("llvm.loop.unroll.count"), count]),
    }
}

struct Loop {
    /// The blocks that jump back to the loop's first.
    latches: Vec<Block>,
    blocks: HashSet<Block>,
}

/// The loops of `function`. Rust's control flow is reducible, so an edge that a depth-first walk
/// takes back into its own path is a loop's back edge.
fn loops(function: Value) -> Vec<Loop> {
    let start = function.blocks()[0];
    let mut predecessors: HashMap<Block, Vec<Block>> = HashMap::new();
    let mut latches: HashMap<Block, Vec<Block>> = HashMap::new();
    let mut on_path = HashMap::from([(start, true)]);
    let mut path = vec![(start, start.successors())];
    while let Some((block, successors)) = path.last_mut() {
        let block = *block;
        let Some(next) = successors.pop() else {
            on_path.insert(block, false);
            path.pop();
            continue;
        };
        predecessors.entry(next).or_default().push(block);
        match on_path.get(&next) {
            Some(true) => latches.entry(next).or_default().push(block),
            Some(false) => {}
            None => {
                on_path.insert(next, true);
                path.push((next, next.successors()));
            }
        }
    }

    let fill = |(header, latches): (Block, Vec<Block>)| {
        let mut blocks = HashSet::from([header]);
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
        Loop { latches, blocks }
    };
    latches.into_iter().map(fill).collect()
}
