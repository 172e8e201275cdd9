//! Finds the loops of a function, which LLVM's C API does not show.

mod progression;
mod rounds;

use std::collections::{HashMap, HashSet};

pub(super) use rounds::Rounds;

use crate::llvm::{Block, Value};

pub(super) struct Loop {
    /// The block that each round starts in.
    pub(super) header: Block,
    /// The blocks that jump back to the header.
    pub(super) latches: Vec<Block>,
    pub(super) blocks: HashSet<Block>,
}

impl Loop {
    /// The blocks in the function's order, so that a build does not depend on their addresses.
    pub(super) fn blocks_in_order(&self) -> Vec<Block> {
        let mut blocks = self.header.function().blocks();
        blocks.retain(|block| self.blocks.contains(block));
        blocks
    }

    pub(super) fn instructions(&self) -> Vec<Value> {
        let blocks = self.blocks_in_order().into_iter();
        blocks.flat_map(Block::instructions).collect()
    }
}

/// The loops of `function` that hold no other.
pub(super) fn innermost(function: Value) -> Vec<Loop> {
    let mut all = loops(function);
    let headers: HashSet<_> = all.iter().map(|it| it.header).collect();
    all.retain(|it| it.blocks.intersection(&headers).count() == 1);
    all
}

/// The loops of `function` that have one way in, in the order of their headers.
///
/// An edge that a depth-first walk takes back into its own path is a loop's back edge.
pub(super) fn loops(function: Value) -> Vec<Loop> {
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

    let fill = |header: Block| {
        let latches = latches.remove(&header)?;
        let mut blocks = HashSet::from([header]);
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
        (!blocks.contains(&start)).then_some(Loop {
            header,
            latches,
            blocks,
        })
    };
    function.blocks().into_iter().filter_map(fill).collect()
}
