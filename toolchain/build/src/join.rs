//! Joins the PTX of a crate's parts into one module.
//!
//! The back end has made their private names distinct. What they still have in common is the header,
//! the mailbox, the declarations of the driver's functions, and the numbers of source files.

use std::collections::HashSet;

use crate::ptxas::version_after;

/// The first part's text stays as it is, apart from its version.
pub(crate) fn join(parts: &[String]) -> String {
    let versions = parts
        .iter()
        .filter_map(|ptx| version_after(".version ", ptx));
    let (major, minor) = versions.max().unwrap_or_default();
    let (mut joined, mut seen, mut files) = (String::new(), HashSet::new(), 0);
    for ptx in parts {
        let earlier_files = files;
        for line in ptx.split_inclusive('\n') {
            let numbered = ["\t.loc\t", "\t.file\t"].into_iter().find_map(|directive| {
                let (number, rest) = line.strip_prefix(directive)?.split_once(' ')?;
                Some((directive, earlier_files + number.parse::<u32>().ok()?, rest))
            });
            let is_common = || {
                [".target", ".address_size", ".visible .global"]
                    .iter()
                    .any(|start| line.starts_with(start))
            };
            if let Some((directive, number, rest)) = numbered {
                files = files.max(number);
                joined += &format!("{directive}{number} {rest}");
            } else if line.starts_with(".version") {
                if seen.insert(".version") {
                    joined += &format!(".version {major}.{minor}\n");
                }
            } else if !is_common() || seen.insert(line) {
                joined += line;
            }
        }
    }
    joined
}
