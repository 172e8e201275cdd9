//! Cuts one kernel out of a large PTX module, so that its first launch does not wait for the rest
//! to be compiled.
//!
//! A part is loaded as a module of its own, with copies of the functions and constants that it
//! names. So a kernel that could tell copies apart is never cut out: one that reaches a static, or
//! makes or follows a function pointer.

use std::collections::{BTreeSet, HashMap};

use cuda_std::mailbox::{MAILBOX_SYMBOL, STACK_SYMBOL};

/// How the names start of data that nothing writes: constants and tables of rustc, LLVM, the
/// builder and libdevice.
const CONSTANTS: [&str; 4] = ["anon_$_", "switch_$_table", "__warpsmith_text", "__cudart_"];

/// The declarations of a module, as the builder lays them out: each starts a line, and so does the
/// brace that opens a body.
pub(super) struct Outline<'a> {
    items: Vec<Item<'a>>,
    /// The items that declare or define each name.
    named: HashMap<&'a str, Vec<usize>>,
    /// The items that every part has.
    common: Vec<usize>,
}

struct Item<'a> {
    text: &'a str,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The header, a file's name, or a variable that the loader looks for.
    Common,
    Function,
    /// Shared memory, or a constant.
    Copyable,
    Static,
}

impl<'a> Outline<'a> {
    /// Reads the module's top level, unless it holds something that may tie its kernels together.
    pub(super) fn new(ptx: &'a str) -> Option<Self> {
        let (items, named, common) = Default::default();
        let mut outline = Self {
            items,
            named,
            common,
        };
        let mut rest = ptx.trim_end_matches('\0').trim();
        while !rest.is_empty() {
            let line = rest.lines().next()?;
            let (name, role) = classify(line)?;
            let len = match role {
                Role::Function => function_len(rest)?,
                _ => line.len(),
            };
            let (index, text) = (outline.items.len(), &rest[..len]);
            match role {
                Role::Common => outline.common.push(index),
                _ => outline.named.entry(name).or_default().push(index),
            }
            outline.items.push(Item { text, role });
            rest = rest[len..].trim_start();
        }
        Some(outline)
    }

    /// A module with only `kernel` and what it needs, if that behaves as the whole one does.
    pub(super) fn part(&self, kernel: &str) -> Option<String> {
        let mut pending = self.named.get(kernel)?.clone();
        let mut kept = BTreeSet::from_iter(pending.iter().chain(&self.common).copied());
        while let Some(index) = pending.pop() {
            let Item { text, role } = self.items[index];
            if role == Role::Static || text.contains(".callprototype") {
                return None;
            }
            // The first line of a function names only itself.
            for line in text.lines().skip(usize::from(role == Role::Function)) {
                for &other in names(line)
                    .filter_map(|name| self.named.get(name))
                    .flatten()
                {
                    let is_call = role == Role::Function && names(line).any(|word| word == "call");
                    if self.items[other].role == Role::Function && !is_call {
                        return None;
                    }
                    if kept.insert(other) {
                        pending.push(other);
                    }
                }
            }
        }
        let texts = kept.into_iter().map(|index| self.items[index].text);
        Some(texts.flat_map(|text| [text, "\n"]).collect())
    }
}

/// The words of a line that could be names. Directives, modifiers and registers are left out.
fn names(line: &str) -> impl Iterator<Item = &str> {
    let code = line.split_once("//").map_or(line, |(code, _)| code);
    code.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '$' | '%' | '.'))
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit() && !matches!(c, '%' | '.')))
        .filter_map(|word| word.split('.').next())
}

/// The name that a top-level line declares, and what it is.
fn classify(line: &str) -> Option<(&str, Role)> {
    let is_linkage = |word: &&str| matches!(*word, ".visible" | ".extern" | ".weak");
    let role = match line.split_whitespace().find(|word| !is_linkage(word))? {
        ".version" | ".target" | ".address_size" | ".file" => return Some(("", Role::Common)),
        comment if comment.starts_with("//") => return Some(("", Role::Common)),
        ".entry" | ".func" => Role::Function,
        ".shared" => Role::Copyable,
        ".global" | ".const" => Role::Static,
        _ => return None,
    };
    // A function's result is declared before its name.
    let name = names(line).find(|name| !name.starts_with("func_retval"))?;
    let is_the_loaders = [MAILBOX_SYMBOL, STACK_SYMBOL]
        .iter()
        .any(|symbol| symbol.to_bytes() == name.as_bytes());
    Some((
        name,
        match role {
            Role::Static if is_the_loaders => Role::Common,
            Role::Static if CONSTANTS.iter().any(|start| name.starts_with(start)) => Role::Copyable,
            role => role,
        },
    ))
}

/// The length of the declaration or definition of a function with which `text` starts.
fn function_len(text: &str) -> Option<usize> {
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        if line.starts_with('{') {
            break;
        }
        at += line.len();
        if line.trim_end().ends_with(';') && !line.starts_with(".pragma") {
            return Some(at);
        }
    }
    // Searching for single characters is fast even in a program that is not optimised.
    let mut depth = 0usize;
    loop {
        let close = at + text[at..].find('}')?;
        depth = (depth + text[at..close].matches('{').count()).checked_sub(1)?;
        at = close + 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = "// A comment
.version 7.0
.target sm_75
.func  (.param .b32 func_retval0) helper
(
\t.param .b32 helper_param_0
)
;
.visible .global .align 8 .b8 __warpsmith_mailbox[8];
.global .align 1 .b8 anon_$_text[2] = {1, 2};
.global .align 8 .u64 anon_$_place[1] = {generic(anon_$_text)};
.global .align 8 .u64 anon_$_vtable[1] = {helper};
.global .align 4 .u32 COUNTER;
.func  (.param .b32 func_retval0) helper(
\t.param .b32 helper_param_0
)
{
\tmov.b64 %rd1, anon_$_place;
}
.visible .entry calls(
)
.maxntid 32
{
\t{ // COUNTER
\tcall.uni (retval0), helper, (param0);
}
}
.visible .entry plain()
{
\tld.global.v2.b32 {%r1, %r2}, [%rd1];
}
.visible .entry counts()
{
\tatom.global.add.u32 %r1, [COUNTER+0], 1;
}
.visible .entry points()
{
\tmov.b64 %rd1, helper;
}
.visible .entry makes_dyn()
{
\tmov.b64 %rd1, anon_$_vtable;
}
.visible .entry follows()
{
\tprototype_0 : .callprototype ()_ ();
}
\t.file\t1 \"{odd.rs\"
\0";

    #[test]
    fn a_part_has_what_its_kernel_reaches_and_no_more() {
        let outline = Outline::new(PTX).unwrap();
        let counts = |kernel| {
            let part = outline.part(kernel).unwrap();
            [
                ".target",
                "mailbox",
                ".file",
                ".entry",
                ".func",
                "{1, 2}",
                ".u32 COUNTER",
            ]
            .map(|text| part.matches(text).count())
        };
        assert_eq!(counts("plain"), [1, 1, 1, 1, 0, 0, 0]);
        assert_eq!(counts("calls"), [1, 1, 1, 1, 2, 1, 0]);
    }

    #[test]
    fn kernels_that_could_tell_copies_apart_stay_together() {
        let outline = Outline::new(PTX).unwrap();
        for kernel in ["counts", "points", "makes_dyn", "follows", "absent"] {
            assert_eq!(outline.part(kernel), None, "{kernel}");
        }
        assert!(Outline::new(&PTX.replace("// A comment", ".alias a, b;")).is_none());
        assert!(Outline::new(&PTX.replace("// COUNTER", "// {")).is_none());
    }
}
