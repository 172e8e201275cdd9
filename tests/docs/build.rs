//! Turns each Rust block of the README and the manual into a function, so that it is compiled.
//!
//! A block sees both preludes, a `device` and its `kernels`. Anything else that it takes for granted
//! is declared on the line before it, in `<!-- given: .. -->`, which readers do not see.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    cuda_builder::CudaBuilder::new("../../gpu").embed()?;

    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("../../docs")? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|it| it == "md"));
    println!("cargo::rerun-if-changed=../../README.md\ncargo::rerun-if-changed=../../docs");

    let mut code = String::new();
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy();
        let name = name.to_lowercase().replace('-', "_");
        let text = fs::read_to_string(&page)?;
        let lines = Vec::from_iter(text.lines());
        for start in (1..lines.len()).filter(|&at| lines[at].starts_with("```rust")) {
            let given = lines[start - 1].strip_prefix("<!-- given:");
            let given = given.unwrap_or_default().trim_end_matches("-->");
            let block = lines[start + 1..].iter().take_while(|&&line| line != "```");
            let block = Vec::from_iter(block.copied()).join("\n");
            writeln!(
                code,
                "fn {name}_line_{start}(device: Device, kernels: Kernels) -> anyhow::Result<()> {{\n\
                 {given}\n{{\n{block}\n}};\nOk(())\n}}"
            )?;
        }
    }
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("blocks.rs"),
        code,
    )?)
}
