//! Points each instruction at the user's own code.
//!
//! Most of a Rust kernel's instructions come from `core` or `cuda_std`, by inlining, and PTX from
//! LLVM has one line for each. The line that helps in a profile or a report is the user's call.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use crate::llvm::{Metadata, Module};

/// Gives each instruction the innermost of its inlined locations that is not under `libraries`.
/// A function with no such location gets no lines at all.
pub(in crate::backend) fn keep_user_lines(module: Module, libraries: &BTreeSet<PathBuf>) {
    let mut known = HashMap::new();
    let mut is_users = |location: &Metadata| {
        let judge = |file: &Metadata| {
            let path = file.path();
            !libraries.iter().any(|folder| path.starts_with(folder))
        };
        let file = location.file().filter(|_| location.line() != 0);
        file.is_some_and(|file| *known.entry(file).or_insert_with_key(judge))
    };
    for function in module.functions() {
        let mut has_lines = false;
        for instruction in function.instructions() {
            let mut chain = std::iter::successors(instruction.location(), |at| at.inlined_at());
            let location = chain.find(&mut is_users);
            has_lines |= location.is_some();
            instruction.set_location(location);
        }
        if !has_lines {
            function.set_subprogram(None);
        }
    }
}
