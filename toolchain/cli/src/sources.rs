//! Quoting the user's source code.

use std::collections::HashMap;
use std::path::PathBuf;

use cuda_builder::SourceLine;

/// The source files that have been read.
#[derive(Default)]
pub(crate) struct Sources(HashMap<PathBuf, String>);

impl Sources {
    /// `file:line`, then that line's text.
    pub(crate) fn quote(&mut self, SourceLine { file, line }: &SourceLine) -> String {
        let read = |file: &PathBuf| std::fs::read_to_string(file).unwrap_or_default();
        let text = self.0.entry(file.clone()).or_insert_with_key(read);
        let text = text
            .lines()
            .nth(line.saturating_sub(1) as usize)
            .unwrap_or_default()
            .trim();
        let here = std::env::current_dir().unwrap_or_default();
        format!(
            "{}:{line}  {text}",
            file.strip_prefix(here).unwrap_or(file).display()
        )
    }
}
