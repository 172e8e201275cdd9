//! Sizes the stack of modules with recursion or calls through pointers.
//!
//! `ptxas` cannot, and the driver then gives each thread 1 KiB whatever it needs. The driver also
//! reserves the stack for every thread that the device can hold, so a generous constant would cost
//! gigabytes. The size is instead the deepest path through the call graph, in `ptxas`'s own frames,
//! with room for each cycle to repeat.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol};
use petgraph::Direction::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use serde::{Deserialize, Serialize};

use crate::backend::is_formatting;
use crate::error::{At, Result};
use crate::files;

/// See `cuda_std::mailbox::STACK_SYMBOL`.
const SYMBOL: &str = "__warpsmith_stack_bytes";

/// The function of `cuda_std` that formats a panic's message.
pub(crate) const FORMATTED_PANIC: &str = "__warpsmith_report_formatted";

/// How many times a function may be on the stack at once: one that calls itself by name, one that
/// does so through a pointer, and a part of formatting, which repeats as deep as types nest.
const DIRECT_DEPTH: u32 = 128;
const POINTER_DEPTH: u32 = 32;
const FORMATTING_DEPTH: u32 = 4;
/// The most that is set aside for repeats.
const MOST_FOR_REPEATS: u32 = 8 << 10;

/// The stack that a call of one function takes.
#[derive(Clone, Copy, Default)]
struct Need {
    /// With each function on the path counted once.
    path: u32,
    /// For the repeats of the cycle that needs the most.
    repeats: u32,
    /// Whether `ptxas` cannot see all of it.
    hidden: bool,
    /// Whether a panic may be formatted on top of it.
    panics: bool,
}

/// Each caller and callee, by name.
#[derive(Serialize, Deserialize)]
pub(crate) struct Calls(pub(crate) BTreeSet<(String, String)>);

impl Calls {
    /// The name that stands for every call through one type of pointer.
    pub(crate) fn pointer(ty: usize) -> String {
        format!("*{ty}")
    }

    /// The most stack that any call takes whose depth `ptxas` cannot tell, or 0 if there is none.
    pub(crate) fn depth(&self, frame: impl Fn(&str) -> u32) -> u32 {
        let is_pointer = |name: &&str| name.starts_with('*');
        let mut graph: DiGraphMap<_, ()> =
            self.0.iter().map(|(from, to)| (&**from, &**to)).collect();
        // Nearly anything can panic, formatting too, but a thread formats only its first panic.
        let panicking = BTreeSet::from_iter(graph.neighbors_directed(FORMATTED_PANIC, Incoming));
        for caller in &panicking {
            graph.remove_edge(caller, FORMATTED_PANIC);
        }
        let direct: DiGraphMap<_, ()> = (graph.all_edges())
            .filter(|(from, to, ())| !is_pointer(from) && !is_pointer(to))
            .collect();
        let is_cycle = |graph: &DiGraphMap<_, _>, group: &[_]| {
            group.len() > 1 || graph.contains_edge(group[0], group[0])
        };
        let groups = kosaraju_scc(&direct).into_iter();
        let recursive: BTreeSet<_> = groups
            .filter(|it| is_cycle(&direct, it))
            .flatten()
            .collect();

        let mut needs = HashMap::<&str, Need>::new();
        // Callees come first.
        for group in kosaraju_scc(&graph) {
            let cycle = is_cycle(&graph, &group);
            let mut need = Need::default();
            let callees = group.iter().flat_map(|&name| graph.neighbors(name));
            for below in callees.filter_map(|name| needs.get(name)) {
                need.path = need.path.max(below.path);
                need.repeats = need.repeats.max(below.repeats);
                need.hidden |= below.hidden;
                need.panics |= below.panics;
            }
            for name in &group {
                let times = match name {
                    _ if !cycle => 0,
                    _ if is_formatting(name) => FORMATTING_DEPTH,
                    _ if recursive.contains(name) => DIRECT_DEPTH,
                    _ => POINTER_DEPTH,
                };
                need.path += frame(name);
                need.repeats = need.repeats.max(times * frame(name));
                need.hidden |= cycle || is_pointer(name);
                need.panics |= panicking.contains(name);
            }
            needs.extend(group.into_iter().map(|name| (name, need)));
        }
        let bytes = |need: &Need| need.path + need.repeats.min(MOST_FOR_REPEATS);
        let panic = needs.remove(FORMATTED_PANIC).as_ref().map_or(0, bytes);
        needs.retain(|name, need| {
            let is_kernel =
                !is_pointer(name) && graph.neighbors_directed(name, Incoming).count() == 0;
            is_kernel && (need.hidden || need.panics)
        });
        let total = |need: &Need| bytes(need) + panic * u32::from(need.panics);
        needs.values().map(total).max().unwrap_or(0)
    }

    /// Whether there is a function pointer, or a stack that the loader must size.
    pub(crate) fn are_open(&self) -> bool {
        self.0.iter().any(|(from, _)| from.starts_with('*')) || self.depth(|_| 1) > 0
    }

    /// The PTX that asks the loader for a stack, if this module has to. [`settle`] gives the size.
    pub(crate) fn request(&self) -> String {
        match self.depth(|_| 1) {
            0 => String::new(),
            _ => definition(u32::MAX),
        }
    }
}

fn definition(bytes: u32) -> String {
    format!(".visible .global .align 4 .u32 {SYMBOL} = {bytes};\n")
}

/// Writes the size into the PTX and into the cubin, which saves assembling a second time.
pub(crate) fn settle(depth: u32, ptx: &Path, cubin: &Path) -> Result<()> {
    // The driver may compile the PTX itself, into somewhat larger frames.
    let bytes = (depth + depth / 4).next_multiple_of(256);
    let text = fs::read_to_string(ptx).at(ptx)?;
    let unsettled = definition(u32::MAX);
    if !text.contains(&unsettled) {
        return Ok(());
    }
    files::write(ptx, text.replace(&unsettled, &definition(bytes)).as_bytes())?;

    let mut image = fs::read(cubin).at(cubin)?;
    let absent = || std::io::Error::other(format!("ptxas left out `{SYMBOL}`"));
    let at = offset_of_symbol(&image).ok_or_else(absent).at(cubin)?;
    image[at..][..4].copy_from_slice(&bytes.to_le_bytes());
    files::write(cubin, &image)
}

fn offset_of_symbol(cubin: &[u8]) -> Option<usize> {
    let file = object::File::parse(cubin).ok()?;
    let symbol = file.symbol_by_name(SYMBOL)?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    Some((section.file_range()?.0 + symbol.address()) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The depth of these calls, where each function's frame is 100 bytes.
    fn depth(calls: &[(&str, &str)]) -> u32 {
        let owned = calls.iter().map(|&(from, to)| (from.into(), to.into()));
        Calls(owned.collect()).depth(|name| if name.starts_with('*') { 0 } else { 100 })
    }

    #[test]
    fn plain_calls_are_left_to_ptxas() {
        assert_eq!(depth(&[("kernel", "a"), ("a", "b"), ("kernel", "b")]), 0);
    }

    #[test]
    fn a_pointer_may_reach_the_deepest_function_of_its_type() {
        let calls = [("kernel", "*0"), ("*0", "a"), ("*0", "b"), ("b", "c")];
        assert_eq!(depth(&calls), 300);
    }

    #[test]
    fn a_panic_is_formatted_once_although_formatting_can_panic() {
        let calls = [
            ("kernel", FORMATTED_PANIC),
            (FORMATTED_PANIC, "*0"),
            ("*0", "show"),
            ("show", FORMATTED_PANIC),
        ];
        assert_eq!(depth(&calls), 300);
    }

    #[test]
    fn cycles_get_room_to_repeat() {
        assert_eq!(depth(&[("kernel", "a"), ("a", "a")]), 200 + 8192);
        assert_eq!(
            depth(&[("kernel", "*0"), ("*0", "a"), ("a", "*0")]),
            200 + 3200
        );
    }
}
