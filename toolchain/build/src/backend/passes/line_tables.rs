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

/// Repair: LLVM's line tables come with labels that nothing uses, at which `ptxas` splits blocks and
/// schedules differently. They count each further line of inline PTX as a further line of the user's.
/// And `ptxas` takes `\"` for the end of a file's name.
pub(in crate::backend) fn tidy(ptx: &str) -> String {
    let unused = ["$L__tmp", "$L__func_", "\t.section\t.debug_macinfo"];
    let mut is_inline = false;
    let kept = ptx.split_inclusive('\n').filter(|line| {
        match line.trim() {
            "// begin inline asm" => is_inline = true,
            "// end inline asm" => is_inline = false,
            line if is_inline && line.starts_with(".loc\t") => return false,
            _ => {}
        }
        !unused.iter().any(|start| line.starts_with(start))
    });
    kept.map(|line| match line.starts_with("\t.file") {
        true => line.replace(r"\\", r"\134").replace(r#"\""#, r"\042"),
        false => line.to_owned(),
    })
    .collect()
}
