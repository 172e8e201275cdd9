//! Finds the registers whose rows can be used again.
//!
//! Compilers give each value a register of its own, so a kernel has thousands. Most are dead after a
//! few instructions, and sharing their rows keeps a warp's registers in the CPU's cache.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ptx::{Operand, Statement};

/// Instructions whose first operand is read, though it is no address.
const READS_FIRST: [&str; 6] = ["bar", "brx", "call", "nanosleep", "tcgen05", "wgmma"];

fn names<'a>(operand: &Operand<'a>, visit: &mut impl FnMut(&'a str)) {
    match operand {
        Operand::Name(name, _) | Operand::Not(name) => visit(name),
        Operand::Pair(first, second) => [*first, *second].into_iter().for_each(visit),
        Operand::Address(items) | Operand::List(items) => {
            items.iter().for_each(|item| names(item, visit))
        }
        _ => {}
    }
}

/// The registers that are dead after each statement, latest first. Each one is written before it is
/// read, with no label between there and its last use, and is declared in the outermost braces only.
pub fn deaths<'a>(statements: &[Statement<'a>]) -> Vec<(usize, &'a str)> {
    // For each name, the labels before its first use, and its last use while it still qualifies.
    let mut uses: FxHashMap<&str, (u32, Option<usize>)> = FxHashMap::default();
    let (mut labels, mut depth, mut inner) = (0, 0, FxHashSet::default());
    for (number, statement) in statements.iter().enumerate() {
        match statement {
            Statement::Open => depth += 1,
            Statement::Close => depth -= 1,
            Statement::Label(..) => labels += 1,
            Statement::Declare(variables) if depth > 1 => {
                inner.extend(variables.iter().map(|it| stem(it.name)))
            }
            Statement::Instruction(instruction) => {
                let writes_first = instruction.guard.is_none()
                    && !READS_FIRST
                        .iter()
                        .any(|start| instruction.name.starts_with(start));
                // Backwards, so that a register that is both read and written is first seen as read.
                let guard = instruction.guard.iter().map(|guard| (1, guard));
                for (at, operand) in guard.chain(instruction.operands.iter().enumerate().rev()) {
                    let is_write =
                        writes_first && at == 0 && !matches!(operand, Operand::Address(_));
                    names(operand, &mut |name| {
                        let (born, last) = uses
                            .entry(name)
                            .or_insert((labels, is_write.then_some(number)));
                        *last = last.and((*born == labels).then_some(number));
                    });
                }
            }
            _ => {}
        }
    }
    let outer = uses
        .into_iter()
        .filter(|(name, _)| !inner.contains(stem(name)));
    let mut deaths: Vec<_> = outer
        .filter_map(|(name, (_, last))| Some((last?, name)))
        .collect();
    deaths.sort_unstable_by(|a, b| b.cmp(a));
    deaths
}

fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}
