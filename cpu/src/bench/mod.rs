//! The benchmarks. Each row checks a result, then times it in turn with its best peer.
//!
//! A family of rows is one file with a function `rows`, named in `FAMILIES` below.

mod cublas;
mod first_launch;
mod ladder;
mod launch;
mod matmul;
mod nvcc;
mod panics;
mod plain;
mod plot;
mod primitives;
mod product;
mod rig;
mod row;
mod vector_add;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

pub use self::first_launch::Probe;
use self::rig::{Peer, Rig};
pub use self::row::Work;
use self::row::{Outcome, Row};
use crate::output::Output;

const FAMILIES: &[fn(&mut Cases)] = &[
    first_launch::rows,
    ladder::rows,
    launch::rows,
    matmul::rows,
    panics::rows,
    plain::rows,
    primitives::rows,
    vector_add::rows,
];

#[derive(clap::Args)]
pub struct Options {
    /// Run only the rows whose "NAME SHAPE" contains this, such as `sgemm` or `4096x4096x4096`;
    /// commas separate alternatives
    filter: Option<String>,
    /// Also write the rows to this file, as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// About how long each row is timed
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 200)]
    budget: u64,
    /// The seed of the sizes that are drawn at run time [default: a new one]
    #[arg(long)]
    seed: Option<u64>,
    /// Measure nothing, and name the rows
    #[arg(long, conflicts_with_all = ["json", "svg"])]
    list: bool,
    /// Also draw our speed beside the peers' in this file, as SVG
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Measure nothing, and draw the rows that `--json` saved in this file
    #[arg(long, value_name = "FILE", requires = "svg", conflicts_with = "json")]
    from: Option<PathBuf>,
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
    fn all(seed: u64) -> Vec<Case> {
        let mut cases = Self {
            list: Vec::new(),
            seed,
        };
        FAMILIES.iter().for_each(|rows| rows(&mut cases));
        cases.list
    }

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
}

/// The rows that `filter` selects. `label` gives a row's name and shape.
fn select<T>(mut rows: Vec<T>, filter: &str, label: fn(&T) -> (&str, &[usize])) -> Result<Vec<T>> {
    let is_in = |row: &T, part: &str| title(label(row).0, label(row).1).contains(part);
    if let Some(part) = filter
        .split(',')
        .find(|part| !rows.iter().any(|row| is_in(row, part)))
    {
        let names = BTreeSet::from_iter(rows.iter().map(|row| label(row).0));
        bail!(
            "no row matches {part:?}: the rows are {}",
            Vec::from_iter(names).join(", ")
        );
    }
    rows.retain(|row| filter.split(',').any(|part| is_in(row, part)));
    Ok(rows)
}

/// What `start` gave when it was first asked for, be that an error.
fn once<T>(cell: &OnceCell<Result<T>>, start: impl FnOnce() -> Result<T>) -> Result<&T> {
    let started = cell.get_or_init(start).as_ref();
    started.map_err(|error| anyhow!("{error:#}"))
}

fn title(name: &str, shape: &[usize]) -> String {
    let sides = Vec::from_iter(shape.iter().map(usize::to_string));
    format!("{name} {}", sides.join("x"))
}

pub fn run(options: &Options) -> Result<()> {
    let filter = options.filter.as_deref().unwrap_or_default();
    let svg = options.svg.as_deref().map(Output::create).transpose()?;
    let svg = match (&options.from, svg) {
        (Some(json), Some(svg)) => return plot::redraw(json, filter, svg),
        (_, svg) => svg,
    };
    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..1 << 32));
    let cases = select(Cases::all(seed), filter, |case| (&case.name, &case.shape))?;
    if options.list {
        let titles = cases
            .iter()
            .map(|case| title(&case.name, &case.shape) + "\n");
        return Ok(stdout().write_all(String::from_iter(titles).as_bytes())?);
    }
    let json = options.json.as_deref().map(Output::create).transpose()?;
    let rig = Rig::new(Duration::from_millis(options.budget))?;
    let device = &rig.device.properties().name;
    let width = cases
        .iter()
        .map(|case| title(&case.name, &case.shape).len())
        .max()
        .unwrap_or(0);
    println!("{device}, seed {seed}\n{:width$}{}", "", Row::heading());

    let (count, mut rows) = (cases.len(), Vec::new());
    for (index, case) in cases.into_iter().enumerate() {
        let title = title(&case.name, &case.shape);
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
    if let Some(svg) = svg.filter(|_| !rows.is_empty()) {
        plot::draw(&rows, svg)?;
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
