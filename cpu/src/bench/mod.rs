//! The benchmarks. Each row checks a result, then times it in turn with its best peer.
//!
//! A family of rows is one file with a function `rows`, named in `families!` below.

mod cublas;
mod nvcc;
mod product;
mod rig;
mod row;

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write, stderr};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use self::rig::{Peer, Rig};
pub use self::row::Work;
use self::row::{Outcome, Row};
use crate::output::Output;

macro_rules! families {
    ($($family:ident,)*) => {
        $(mod $family;)*

        fn all_cases(seed: u64) -> Cases {
            let mut cases = Cases { list: Vec::new(), seed };
            $($family::rows(&mut cases);)*
            cases
        }
    };
}

families! {
    ladder,
    launch,
    panics,
    plain,
    primitives,
    vector_add,
}

#[derive(clap::Args)]
pub struct Options {
    /// Run only the rows whose "NAME SHAPE" contains this, such as `sgemm` or `4096x4096x4096`;
    /// commas separate alternatives
    filter: Option<String>,
    /// Also write the rows to this file, as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// The seed of the sizes that are drawn at run time [default: a new one]
    #[arg(long)]
    seed: Option<u64>,
}

/// The rows that can be run.
struct Cases {
    list: Vec<Case>,
    /// For the sizes that are drawn at run time.
    seed: u64,
}

type Race = dyn FnOnce(&Rig) -> Result<Outcome>;

struct Case {
    name: String,
    shape: Vec<usize>,
    run: Box<Race>,
}

impl Cases {
    /// Adds a row. If the filter selects it, `run` makes its data, checks it, and races its peers.
    fn add(
        &mut self,
        name: impl Into<String>,
        shape: &[usize],
        run: impl FnOnce(&Rig) -> Result<Outcome> + 'static,
    ) {
        self.list.push(Case {
            name: name.into(),
            shape: shape.into(),
            run: Box::new(run),
        });
    }

    fn select(mut self, filter: &str) -> Result<Vec<Case>> {
        let names = BTreeSet::from_iter(self.list.iter().map(|case| case.name.clone()));
        if let Some(part) = filter
            .split(',')
            .find(|part| !self.list.iter().any(|case| case.is_in(part)))
        {
            bail!(
                "no row matches {part:?}: the rows are {}",
                Vec::from_iter(names).join(", ")
            );
        }
        self.list
            .retain(|case| filter.split(',').any(|part| case.is_in(part)));
        Ok(self.list)
    }
}

impl Case {
    fn title(&self) -> String {
        let sides = Vec::from_iter(self.shape.iter().map(usize::to_string));
        format!("{} {}", self.name, sides.join("x"))
    }

    fn is_in(&self, filter: &str) -> bool {
        self.title().contains(filter)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..1 << 32));
    let cases = all_cases(seed).select(options.filter.as_deref().unwrap_or_default())?;
    let json = options.json.as_deref().map(Output::create).transpose()?;
    let rig = Rig::new()?;
    let device = &rig.device.properties().name;
    let width = cases
        .iter()
        .map(|case| case.title().len())
        .max()
        .unwrap_or(0);
    println!("{device}, seed {seed}\n{:width$}{}", "", Row::heading());

    let (count, mut rows) = (cases.len(), Vec::new());
    for (index, case) in cases.into_iter().enumerate() {
        let title = case.title();
        show_progress(&format!("[{}/{count}] {title}", index + 1));
        let outcome = (case.run)(&rig);
        show_progress("");
        match outcome {
            Ok(outcome) => {
                let row = Row::new(case.name, case.shape, device, rig.copy_rate, outcome);
                println!("{title:width$}{row}");
                rows.push(row);
            }
            Err(error) => println!("{title:width$}  FAILED: {error:#}"),
        }
    }

    if let Some(json) = json.filter(|_| !rows.is_empty()) {
        json.finish(|file| {
            serde_json::to_writer_pretty(&mut *file, &rows)?;
            writeln!(file)
        })?;
    }
    ensure!(
        rows.len() == count,
        "{} of {count} rows failed",
        count - rows.len()
    );
    Ok(())
}

/// Replaces the terminal's last line. Elsewhere, the rows appearing one by one are the progress.
fn show_progress(text: &str) {
    if stderr().is_terminal() {
        eprint!("\r\x1b[K{text}");
    }
}
