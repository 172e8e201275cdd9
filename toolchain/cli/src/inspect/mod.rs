//! `inspect`: one kernel's code beside its Rust lines, and what it costs.

mod listing;
mod occupancy;

use std::fmt::Write as _;
use std::io::Write;

use anyhow::{Result, bail};
use cuda_builder::{Compiled, Kernel, Resources};

use crate::kernels::Kernels;
use crate::project;
use crate::sources::Sources;

#[derive(clap::Args)]
pub(crate) struct Inspect {
    /// The kernel's name
    kernel: String,
    /// Show the machine code in place of the PTX
    #[arg(long)]
    sass: bool,
    #[command(flatten)]
    kernels: Kernels,
}

impl Inspect {
    /// Shows the kernel for the newest of the architectures that have it.
    pub(crate) fn run(self) -> Result<()> {
        let builds = self.kernels.builder()?.build_into(project::ptx_folder()?)?;
        let all = || {
            builds
                .iter()
                .flat_map(|built| built.kernels.iter().map(move |it| (built, it)))
        };
        let Some((built, kernel)) = all().rfind(|(_, it)| it.name == self.kernel) else {
            let names = std::collections::BTreeSet::from_iter(all().map(|(_, it)| &*it.name));
            let names = Vec::from_iter(names).join(", ");
            bail!(
                "there is no kernel `{}`: the kernels are {names}",
                self.kernel
            );
        };

        let mut sources = Sources::default();
        let mut text = match self.sass {
            true => listing::sass(&built.disassemble(kernel)?, &kernel.name, &mut sources),
            false => listing::ptx(
                &std::fs::read_to_string(&built.ptx)?,
                &kernel.name,
                &mut sources,
            ),
        };
        summarise(&mut text, built, kernel, &mut sources)?;
        match std::io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }
}

fn summarise(
    text: &mut String,
    built: &Compiled,
    kernel: &Kernel,
    sources: &mut Sources,
) -> Result<()> {
    let Resources {
        registers,
        shared_bytes,
        stack_bytes,
        spill_bytes,
    } = kernel.resources;
    writeln!(text, "\n`{}` for {}", kernel.name, built.arch)?;
    writeln!(
        text,
        "  {registers} registers, {shared_bytes} bytes of static shared memory"
    )?;
    writeln!(
        text,
        "  {stack_bytes} bytes of stack, {spill_bytes} bytes of spills"
    )?;

    writeln!(text, "\noccupancy, with no dynamic shared memory")?;
    writeln!(
        text,
        "  threads a block  blocks a multiprocessor  of its warps  limited by"
    )?;
    let largest = kernel.max_threads.unwrap_or(1024);
    for threads in [64, 128, 256, 512]
        .into_iter()
        .filter(|&it| it < largest)
        .chain([largest])
    {
        let occupancy::Occupancy {
            blocks,
            percent,
            limit,
        } = occupancy::of(built.arch, &kernel.resources, threads);
        writeln!(text, "  {threads:15}  {blocks:23}  {percent:11}%  {limit}")?;
    }

    match &kernel.checks[..] {
        [] => writeln!(
            text,
            "\nno bounds check or other panic survived optimisation"
        )?,
        checks => {
            writeln!(
                text,
                "\nbounds checks and other panics that survived optimisation"
            )?;
            for check in checks {
                writeln!(text, "  {}", sources.quote(check))?;
            }
        }
    }
    Ok(())
}
