//! Checks PTX with NVIDIA's assembler, and reads what each kernel costs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::arch::Version;
use crate::error::{At, CudaBuilderError, Result, run};
use crate::{NvvmArch, diagnose};

/// What one kernel takes of a multiprocessor, by `ptxas`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    /// Registers for each thread.
    pub registers: u32,
    /// Bytes of static shared memory for each block.
    pub shared_bytes: u32,
    /// Bytes of stack frame for each thread.
    pub stack_bytes: u32,
    /// Bytes of stores that spill registers to the stack.
    pub spill_bytes: u32,
}

/// What `ptxas` said of a module that it accepted.
pub(crate) struct Log {
    text: String,
    /// The bytes of each function's stack frame.
    frames: BTreeMap<String, u32>,
}

/// Assembles `ptx` to `cubin`, leaving in `ptx` the oldest ISA version that suffices.
pub(crate) fn assemble(ptxas: &Path, arch: NvvmArch, ptx: &Path, cubin: &Path) -> Result<Log> {
    let generated = fs::read_to_string(ptx).at(ptx)?;
    if let Some(message) = diagnose::huge_array(&generated) {
        return Err(CudaBuilderError::Codegen { arch, message });
    }
    let directive = generated.lines().find(|line| line.starts_with(".version"));
    let mut version = arch.oldest_ptx();
    loop {
        let declared = format!(".version {}.{}", version.0, version.1);
        let text = generated.replacen(directive.unwrap_or_default(), &declared, 1);
        fs::write(ptx, &text).at(ptx)?;

        let mut command = Command::new(ptxas);
        command.args([
            "--verbose",
            "--generate-line-info",
            "--gpu-name",
            arch.name(),
        ]);
        let output = run(command.arg(ptx).arg("--output-file").arg(cubin))?;
        let log = String::from_utf8_lossy_owned(output.stderr);
        if output.status.success() {
            let log = Log::new(log);
            let oversized =
                |(name, &bytes): (&String, _)| diagnose::oversized_stack(&text, name, bytes);
            return match log.frames.iter().find_map(oversized) {
                Some(message) => Err(CudaBuilderError::Codegen { arch, message }),
                None => Ok(log),
            };
        }
        let needs = |line| version_after("PTX ISA .version ", line);
        match log.lines().filter_map(needs).max() {
            Some(needed) if needed > version => version = needed,
            _ => {
                let message = diagnose::refusal(&text, &log, output.status);
                return Err(CudaBuilderError::Codegen { arch, message });
            }
        }
    }
}

/// The `major.minor` that follows `prefix` in `text`.
pub(crate) fn version_after(prefix: &str, text: &str) -> Option<Version> {
    let mut numbers = text
        .split_once(prefix)?
        .1
        .split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

impl Log {
    fn new(text: String) -> Self {
        let mut frames = BTreeMap::new();
        for section in text.split("Function properties for ").skip(1) {
            let mut words = section.split_whitespace();
            if let (Some(name), Some(Ok(bytes))) =
                (words.next(), words.next().map(str::parse::<u32>))
            {
                // A function is compiled anew for each kernel that calls it.
                let largest = frames.entry(name.to_owned()).or_default();
                *largest = bytes.max(*largest);
            }
        }
        Self { text, frames }
    }

    /// The bytes of stack that one call of the function `name` takes.
    pub(crate) fn frame(&self, name: &str) -> u32 {
        self.frames.get(name).copied().unwrap_or(0)
    }

    /// The figures for the kernel `name`.
    pub(crate) fn resources(&self, name: &str) -> Resources {
        let heading = format!("Compiling entry function '{name}'");
        let section = self.text.split_once(&heading).map_or("", |(_, rest)| rest);
        let section = section
            .split("Compiling entry function")
            .next()
            .unwrap_or_default();
        let figure = |unit: &str| {
            // The kernel's own name may start as a unit does.
            let mut befores = section.match_indices(unit).map(|(at, _)| &section[..at]);
            befores.find_map(|before| before.split_whitespace().next_back()?.parse().ok())
        };
        Resources {
            registers: figure(" registers").unwrap_or(0),
            shared_bytes: figure(" bytes smem").unwrap_or(0),
            stack_bytes: figure(" bytes stack frame").unwrap_or(0),
            spill_bytes: figure(" bytes spill stores").unwrap_or(0),
        }
    }

    /// Warnings, and notices that the code will run slower than it was written to.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let matters = |line: &&str| line.contains("warning") || line.contains("Performance Loss");
        // The builder sizes such a stack itself.
        let open = |line: &&str| !line.contains("cannot be statically determined");
        let lines = self.text.lines().filter(matters).filter(open);
        lines.map(String::from).collect()
    }
}
