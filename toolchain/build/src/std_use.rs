//! Explains a failed build that used `std`, for which rustc suggests adding a crate of that name.

use std::path::PathBuf;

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

/// Where the first use of `std` is among cargo's JSON `messages`, and what to do about it.
pub(crate) fn explain(messages: &str) -> Option<String> {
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
