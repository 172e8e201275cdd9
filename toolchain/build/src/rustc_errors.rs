//! Explains the failures of rustc whose own messages mislead.

use std::path::PathBuf;
use std::process::Output;

use serde::Deserialize;

/// Cargo's message about one of rustc's.
#[derive(Deserialize)]
struct CompilerMessage {
    package_id: String,
    manifest_path: PathBuf,
    message: Diagnostic,
}

#[derive(Deserialize)]
struct Diagnostic {
    level: String,
    message: String,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
}

/// What to add to the messages of a run of cargo that failed, and that printed them as JSON.
pub(crate) fn explain(cargo: &Output) -> Option<String> {
    let [messages, log] = [&cargo.stdout, &cargo.stderr].map(|it| String::from_utf8_lossy(it));
    use_of_std(&messages).or_else(|| over_aligned_argument(&log))
}

/// rustc panics at these, and names the function in its list of queries.
fn over_aligned_argument(log: &str) -> Option<String> {
    let (_, rest) = log.split_once("Align is given as power of 2 no larger than 16 bytes")?;
    let (_, query) = rest.split_once("computing call ABI of ")?;
    Some(format!(
        "error: rustc cannot pass a value that is aligned to more than 16 bytes to or from {}\n  \
         = help: pass a reference, or leave out `extern \"C\"`",
        query.lines().next()?
    ))
}

/// Where `std` is first used. rustc suggests adding a crate of that name.
fn use_of_std(messages: &str) -> Option<String> {
    let mut all = messages.lines().flat_map(serde_json::from_str);
    all.find_map(|it: CompilerMessage| {
        let Diagnostic { level, message, spans } = it.message;
        let names_std = ["`std`", "`std::"].iter().any(|name| message.contains(name));
        let span = spans.first().filter(|_| level == "error" && names_std)?;
        let help = match it.package_id.starts_with("path+") {
            true => "write `core::` for `std::`, or `alloc::` after `extern crate alloc;`; \
                     float methods come with `cuda_std::prelude`, and host-only code goes under \
                     `#[cfg(not(target_os = \"cuda\"))]`".into(),
            false => format!(
                "turn off the `std` feature of the dependency `{}`, most often with \
                 `default-features = false`",
                it.manifest_path.parent()?.file_name()?.display(),
            ),
        };
        Some(format!(
            "error: `std` is used, but a GPU has only `core` and `alloc`\n --> {}:{}\n  = help: {help}",
            span.file_name, span.line_start,
        ))
    })
}
