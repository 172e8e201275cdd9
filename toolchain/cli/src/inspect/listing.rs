//! Instructions, under the Rust lines that they came from.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use cuda_builder::SourceLine;

use crate::sources::Sources;

/// The PTX of the entry `kernel`.
pub(super) fn ptx(module: &str, kernel: &str, sources: &mut Sources) -> String {
    let file = |line: &str| {
        let (number, name) = line.trim().strip_prefix(".file")?.trim().split_once(' ')?;
        Some((number.to_owned(), unquote(name)))
    };
    let files: HashMap<_, _> = module.lines().filter_map(file).collect();
    let location = |line: &str| {
        let mut words = line.strip_prefix(".loc\t")?.split(' ');
        Some((
            files.get(words.next()?)?.clone(),
            words.next()?.parse().ok()?,
        ))
    };
    let start = format!(".entry {kernel}(");
    let lines = module.lines().skip_while(|line| !line.contains(&start));
    interleave(lines.take_while(|&line| line != "}"), location, sources)
}

/// The machine code of `kernel`, from `nvdisasm`'s listing.
pub(super) fn sass(listing: &str, kernel: &str, sources: &mut Sources) -> String {
    let location = |line: &str| {
        let (name, line) = line.strip_prefix("//## File ")?.rsplit_once(", line ")?;
        Some((unquote(name), line.parse().ok()?))
    };
    let start = format!(".text.{kernel}:");
    let lines = listing.lines().skip_while(|&line| line != start).skip(1);
    interleave(
        lines.take_while(|line| !line.starts_with("//---")),
        location,
        sources,
    )
}

/// Replaces each line that `location` reads with the source that it names, where that changes.
fn interleave<'a>(
    lines: impl Iterator<Item = &'a str>,
    location: impl Fn(&str) -> Option<(PathBuf, u32)>,
    sources: &mut Sources,
) -> String {
    let (mut text, mut last) = (String::new(), None);
    for code in lines.map(str::trim) {
        match location(code).map(|(file, line)| SourceLine { file, line }) {
            Some(place) if place.line == 0 || last.as_ref() == Some(&place) => {}
            Some(place) => {
                text += &format!("\n// {}\n", sources.quote(&place));
                last = Some(place);
            }
            None if code.is_empty() || code.starts_with("//") => {}
            None if code.ends_with(':') => text += &format!("{code}\n"),
            None => text += &format!("    {code}\n"),
        }
    }
    text
}

/// A path in quotes, in which the builder wrote every unusual byte as `\` and three octal digits.
fn unquote(quoted: &str) -> PathBuf {
    let mut parts = quoted.trim_matches('"').split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let (digits, rest) = part.split_at_checked(3).unwrap_or(("", part));
        bytes.extend(
            u8::from_str_radix(digits, 8)
                .into_iter()
                .chain(rest.bytes()),
        );
    }
    OsString::from_vec(bytes).into()
}
