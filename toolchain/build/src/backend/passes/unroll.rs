//! Turns `cuda_std::hint::unroll` into LLVM's loop metadata.

use std::collections::HashMap;

use crate::backend::loops::loops;
use crate::llvm::{Block, Metadata, Module, Value, context};

/// Takes the unroll factor, or 0 for all of the loop.
const MARKER: &str = "__warpsmith_unroll";

/// The hints have been inlined into their loops.
pub(in crate::backend) fn attach(module: Module) {
    let mut loops_of = HashMap::new();
    for call in module.calls_to(MARKER) {
        let function = call.block().function();
        let loops = loops_of.entry(function).or_insert_with(|| loops(function));
        let around = loops.iter().filter(|it| it.blocks.contains(&call.block()));
        if let Some(innermost) = around.min_by_key(|it| it.blocks.len()) {
            set_factor(&innermost.latches, call.operand(0).as_u64().unwrap_or(0));
        }
        call.erase();
    }
}

/// Keeps every loop of `function` from being unrolled.
pub(super) fn forbid(function: Value) {
    for found in loops(function) {
        set_factor(&found.latches, 1);
    }
}

/// Asks for the loop with these latches to be unrolled `factor` times, or whole for 0.
pub(super) fn set_factor(latches: &[Block], factor: u64) {
    let id = Metadata::loop_id(property(factor));
    for latch in latches {
        latch.terminator().set_metadata("llvm.loop", id);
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
