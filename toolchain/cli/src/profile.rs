//! `profile`: where kernels waste memory traffic or diverge, counted by the simulator.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use cuda_builder::SourceLine;

use crate::project::{self, cargo};
use crate::sources::Sources;

/// How many lines are shown for each kernel and kind.
const WORST: usize = 8;

/// Each kind that the simulator counts: its name there, what is counted, and what the excess is.
const KINDS: [(&str, &str, &str); 3] = [
    ("global", "sectors of global memory", "uncoalesced"),
    ("shared", "passes through shared memory", "bank conflicts"),
    ("branch", "paths from branches", "divergence"),
];

#[derive(clap::Args)]
pub(crate) struct Profile {
    /// Profile the host program, as `run` starts it, in place of the tests
    #[arg(long)]
    run: bool,
    /// Arguments for `cargo test`, such as a test's name, or for the program
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// By kernel and block shape, kind, and line: the cost, and the least that it could have been.
type Counts<'a> = BTreeMap<(&'a str, &'a str), BTreeMap<&'a str, BTreeMap<SourceLine, [u64; 2]>>>;

impl Profile {
    pub(crate) fn run(self) -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let mut cargo = match self.run {
            true => project::host_program("run")?,
            false => cargo(),
        };
        cargo
            .args((!self.run).then_some("test"))
            .args(self.arguments);
        cargo
            .env("WARPSMITH_DEVICE", "sim")
            .env("WARPSMITH_SIM_PROFILE", file.path());
        let status = cargo.status().context("cannot run cargo")?;

        let text = std::fs::read_to_string(&file)?;
        print!(
            "{}",
            describe(&parse(&text).context("the simulator's profile is damaged")?)?
        );
        ensure!(status.success(), "what was profiled failed");
        ensure!(!text.is_empty(), "no kernel was launched");
        Ok(())
    }
}

fn parse(text: &str) -> Option<Counts<'_>> {
    let mut counts = Counts::new();
    for row in text.lines() {
        let [kernel, block, kind, _runs, cost, least, line, file] =
            Vec::from_iter(row.splitn(8, '\t')).try_into().ok()?;
        let place = SourceLine {
            file: file.into(),
            line: line.parse().ok()?,
        };
        let lines = counts
            .entry((kernel, block))
            .or_default()
            .entry(kind)
            .or_default();
        let sums = lines.entry(place).or_default();
        *sums = [
            sums[0] + cost.parse::<u64>().ok()?,
            sums[1] + least.parse::<u64>().ok()?,
        ];
    }
    Some(counts)
}

fn describe(counts: &Counts) -> Result<String> {
    let (mut text, mut sources) = (String::new(), Sources::default());
    for ((kernel, block), kinds) in counts {
        writeln!(text, "\n`{kernel}` in blocks of {block}")?;
        for (kind, unit, fault) in KINDS {
            let Some(lines) = kinds.get(kind) else {
                continue;
            };
            let [cost, least] = [0, 1].map(|at| lines.values().map(|it| it[at]).sum::<u64>());
            writeln!(text, "  {cost} {unit}, where {least} would do")?;
            let mut wasteful =
                Vec::from_iter(lines.iter().filter(|(_, [cost, least])| cost > least));
            wasteful.sort_by_key(|(_, [cost, least])| std::cmp::Reverse(cost - least));
            for (place, &[cost, least]) in wasteful.into_iter().take(WORST) {
                let (excess, times) = (cost - least, cost as f64 / least as f64);
                writeln!(
                    text,
                    "    {fault}: {excess} more ({times:.2}×) at {}",
                    sources.quote(place)
                )?;
            }
        }
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_are_summed_and_the_worst_comes_first() {
        let rows = "k\t32x1x1\tglobal\t1\t8\t4\t7\ta.rs\n\
                    k\t32x1x1\tglobal\t1\t32\t4\t9\ta.rs\n\
                    k\t32x1x1\tglobal\t1\t8\t4\t7\ta.rs\n\
                    k\t32x1x1\tbranch\t5\t5\t5\t7\ta.rs\n";
        let text = super::describe(&super::parse(rows).unwrap()).unwrap();
        let lines = Vec::from_iter(text.lines().skip(1).map(str::trim));
        let expected = [
            "`k` in blocks of 32x1x1",
            "48 sectors of global memory, where 12 would do",
            "uncoalesced: 28 more (8.00×) at a.rs:9",
            "uncoalesced: 8 more (2.00×) at a.rs:7",
            "5 paths from branches, where 5 would do",
        ];
        assert_eq!(lines, expected);
    }
}
