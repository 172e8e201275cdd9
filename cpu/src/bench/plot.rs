//! The rows as a picture: for each, our speed beside the peer's.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::output::Output;

/// A little over the advance of a monospaced character, in the font size of `STYLE`.
const CHARACTER: f64 = 7.4;
const LINE: f64 = 22.0;
const MARGIN: f64 = 16.0;
const BAR: f64 = 240.0;
const MAX_CHARACTERS: usize = 60;

/// The picture has its own background, since a page's colours need not follow the system's.
const STYLE: &str = "\
text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;white-space:pre;fill:#1f2328}\
.page{fill:#fff}.band{fill:#f2f4f7}.ours{fill:#0a66d0}.peer{fill:#9aa3ad}.note{fill:#57606a}\
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.page{fill:#0d1117}.band{fill:#181e27}\
.ours{fill:#58a6ff}.peer{fill:#6e7681}.note{fill:#a3adb8}}";

/// What the picture shows of a row's JSON.
#[derive(Deserialize)]
struct Bar {
    name: String,
    shape: Vec<usize>,
    device: String,
    peer: String,
    speedup: f64,
    rate: f64,
    peer_rate: f64,
    unit: String,
}

impl Bar {
    fn title(&self) -> String {
        super::title(&self.name, &self.shape)
    }

    fn cells(&self) -> [String; 5] {
        let (ours, peers) = (self.rate, self.peer_rate);
        let decimals = if ours.min(peers) < 10.0 {
            2
        } else {
            usize::from(ours.min(peers) < 1000.0)
        };
        [
            self.title(),
            format!("{:.2}×", self.speedup),
            format!("{ours:.decimals$}"),
            format!("{peers:.decimals$}"),
            format!("{:8} {}", self.unit, self.peer),
        ]
    }
}

/// Draws the rows of a file that `--json` wrote.
pub fn redraw(json: &Path, filter: &str, svg: Output) -> Result<()> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(json)?)?);
    let bars: Vec<Bar> =
        read().with_context(|| format!("cannot read rows from {}", json.display()))?;
    let bars = super::select(bars, filter, |bar| (&bar.name, &bar.shape))?;
    finish(&bars, svg)
}

/// Draws rows that were just measured.
pub fn draw(rows: &[super::Row], svg: Output) -> Result<()> {
    finish(&Vec::deserialize(serde_json::to_value(rows)?)?, svg)
}

fn finish(bars: &[Bar], svg: Output) -> Result<()> {
    for bar in bars {
        ensure!(
            bar.speedup > 0.0,
            "the speed-up of {:?} is not positive",
            bar.title()
        );
    }
    svg.finish(|file| write(bars, file))
}

fn write(bars: &[Bar], out: &mut impl Write) -> io::Result<()> {
    let heading = ["", "speed-up", "ours", "peer's", "unit     peer"].map(String::from);
    let table = Vec::from_iter([heading].into_iter().chain(bars.iter().map(Bar::cells)));
    let devices = BTreeSet::from_iter(bars.iter().map(|bar| &*bar.device));
    let caption = format!("Speed on {}", Vec::from_iter(devices).join(" and "));

    // The bars stand after the first column. Every column but the last is aligned at its right.
    let mut right = MARGIN;
    let anchors: [f64; 5] = std::array::from_fn(|column| {
        let width = table
            .iter()
            .map(|row| width_of(&row[column]))
            .fold(0.0, f64::max);
        let left = right + if column == 1 { BAR + CHARACTER } else { 0.0 };
        right = left + width + 2.0 * CHARACTER;
        if column == 4 { left } else { left + width }
    });
    let (left, width) = (
        anchors[0] + 2.0 * CHARACTER,
        right.max(2.0 * MARGIN + width_of(&caption)).ceil(),
    );
    let top = |line: usize| MARGIN + LINE * (line + 1) as f64;
    let height = top(table.len()) + MARGIN;

    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" xml:space="preserve">"#
    )?;
    writeln!(
        out,
        "<title>{}</title>\n<style>{STYLE}</style>",
        escape(&caption)
    )?;
    rectangle(out, "page", [0.0, 0.0], [width, height])?;
    text(
        out,
        r#"style="font-weight:bold""#,
        [MARGIN, MARGIN],
        &caption,
    )?;
    for (class, label, x) in [
        ("ours", "Warpsmith", left),
        ("peer", "its peer", left + 110.0),
    ] {
        rectangle(out, class, [x, top(0) + 7.0], [14.0, 8.0])?;
        text(out, "", [x + 20.0, top(0)], label)?;
    }
    for (index, bar) in bars.iter().enumerate() {
        let y = top(index + 1);
        if index % 2 == 0 {
            rectangle(out, "band", [MARGIN / 2.0, y], [width - MARGIN, LINE])?;
        }
        // Rows differ in unit and size, so in each the faster of the two fills the width.
        rectangle(
            out,
            "ours",
            [left, y + 3.0],
            [BAR * bar.speedup.min(1.0), 9.0],
        )?;
        rectangle(
            out,
            "peer",
            [left, y + 13.0],
            [BAR / bar.speedup.max(1.0), 6.0],
        )?;
    }
    for (line, row) in table.iter().enumerate() {
        for (column, (cell, x)) in row.iter().zip(anchors).enumerate() {
            let attributes = match (line, column) {
                (_, 4) => r#"class="note""#,
                (0, _) | (_, 3) => r#"class="note" text-anchor="end""#,
                _ => r#"text-anchor="end""#,
            };
            text(out, attributes, [x, top(line)], cell)?;
        }
    }
    writeln!(out, "</svg>")
}

fn rectangle(
    out: &mut impl Write,
    class: &str,
    [x, y]: [f64; 2],
    [width, height]: [f64; 2],
) -> io::Result<()> {
    writeln!(
        out,
        r#"<rect class="{class}" x="{x:.1}" y="{y}" width="{width:.1}" height="{height}"/>"#
    )
}

/// Writes text in the line whose top is at `y`.
fn text(out: &mut impl Write, attributes: &str, [x, y]: [f64; 2], text: &str) -> io::Result<()> {
    let (baseline, text) = (y + 15.0, escape(text));
    writeln!(
        out,
        r#"<text x="{x:.1}" y="{baseline}" {attributes}>{text}</text>"#
    )
}

fn width_of(text: &str) -> f64 {
    CHARACTER * text.chars().count().min(MAX_CHARACTERS) as f64
}

/// Text as XML can hold it, and no longer than a column may be.
fn escape(text: &str) -> String {
    let is_long = text.chars().count() > MAX_CHARACTERS;
    let kept = text.chars().take(MAX_CHARACTERS - usize::from(is_long));
    let is_barred = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let shown = kept.map(|c| {
        if is_barred(c) {
            char::REPLACEMENT_CHARACTER
        } else {
            c
        }
    });
    html_escape::encode_text(&String::from_iter(shown.chain(is_long.then_some('…')))).into_owned()
}
