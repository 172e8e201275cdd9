//! `doctor`: what is installed, what is missing, and how to mend it.

mod cuda_folder;
mod driver;

use std::io::Write;

use anyhow::{Result, ensure};
use cuda_builder::Tool;

use crate::project;

/// How one thing stands.
enum State {
    Found(String),
    /// Not here, and nothing is the worse for it yet.
    Absent(String),
    /// Not here or not working, with what mends it.
    Broken(String),
}

pub(crate) fn run() -> Result<()> {
    let root = project::root()?;
    let tools = cuda_builder::survey(&root).into_iter();
    let mut findings = Vec::from_iter(tools.map(|tool| (tool.name, state(tool))));
    findings.push(("NVIDIA's driver", driver::state()));
    if root.join("gpu").exists() {
        findings.push(("cust's CUDA folder", cuda_folder::state()?));
    }

    let mut broken = 0;
    for (name, state) in findings {
        let (verdict, detail) = match state {
            State::Found(detail) => ("ok", detail),
            State::Absent(detail) => ("absent", detail),
            State::Broken(detail) => ("MEND", detail),
        };
        broken += usize::from(verdict == "MEND");
        writeln!(std::io::stdout(), "{verdict:7} {name}: {detail}")?;
    }
    ensure!(broken == 0, "mend the {broken} marked above");
    Ok(())
}

fn state(tool: Tool) -> State {
    match tool {
        Tool {
            path: Some(path), ..
        } => State::Found(path.display().to_string()),
        Tool {
            fetchable: true, ..
        } => State::Absent("it is fetched when first needed".into()),
        Tool {
            required: false,
            remedy,
            ..
        } => State::Absent(format!("optional; {remedy}")),
        Tool { remedy, .. } => State::Broken(format!("missing; {remedy}")),
    }
}
