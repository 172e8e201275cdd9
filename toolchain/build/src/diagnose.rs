//! Restates what `ptxas` objects to in terms of the user's code, through the PTX's line tables.

use std::collections::BTreeSet;
use std::process::ExitStatus;

pub(crate) const NEWER_ARCHITECTURE: &str = "build for a newer architecture (`--arch`, or `archs` \
    under `[package.metadata.warpsmith]`), or keep this code from the older ones, as with \
    `#[cfg(target_feature = \"compute_80\")]`";

/// A kind of memory that can overflow.
struct Limit {
    /// What `ptxas` calls it.
    phrase: &'static str,
    memory: &'static str,
    /// The directive of its variables, if they are worth listing.
    space: Option<&'static str>,
    help: &'static str,
}

const LIMITS: [Limit; 3] = [
    Limit {
        phrase: "too much shared data",
        memory: "static shared memory",
        space: Some(".shared"),
        help: "make the arrays smaller, or use `shared::dynamic_shared_mem` with \
               `Launch::shared_bytes`, which may take all that the device has",
    },
    Limit {
        phrase: "too much global constant data",
        memory: "constant memory",
        space: Some(".const"),
        help: "make the statics smaller, leave some in global memory as plain statics, \
               or pass them to the kernel as slices",
    },
    Limit {
        phrase: "too much parameter space",
        memory: "parameters",
        space: None,
        help: "upload the large values, and take them as slices",
    },
];

/// The local memory that a thread can have.
const MOST_STACK_BYTES: u32 = 512 << 10;

/// Far beyond any limit on shared or local memory. `ptxas` adds sizes up in 32 bits, so with arrays
/// like this its own checks cannot be trusted.
const HUGE_BYTES: u64 = 16 << 20;

/// The most errors shown. An unrolled loop can repeat one thousands of times.
const MOST_ERRORS: usize = 20;

/// The message for a module that `ptxas` refused with `log`, or on which it crashed.
pub(crate) fn refusal(ptx: &str, log: &str, status: ExitStatus) -> String {
    let ptx = Ptx::new(ptx);
    let complaints = log.lines().filter_map(|line| {
        let (origin, text) = line
            .split_once("error   : ")
            .or(line.split_once("fatal   : "))?;
        let number = origin
            .rsplit_once(", line ")
            .map(|(_, rest)| rest.trim_end_matches("; "));
        let index = number.and_then(|it| it.parse::<usize>().ok()?.checked_sub(1));
        (!text.contains("aborted due to errors")).then_some((index, text))
    });
    let mut known = BTreeSet::new();
    let errors: Vec<_> = complaints
        .map(|(index, text)| ptx.explain(index, text))
        .filter(|error| known.insert(error.split("= note").next().map(String::from)))
        .take(MOST_ERRORS)
        .collect();
    match errors.is_empty() {
        true => format!("error: ptxas failed ({status})\n{log}")
            .trim_end()
            .into(),
        false => errors.join("\n\n"),
    }
}

/// The message for a kernel whose stack no device has room for, which `ptxas` lets pass.
pub(crate) fn oversized_stack(ptx: &str, kernel: &str, bytes: u32) -> Option<String> {
    (bytes > MOST_STACK_BYTES).then(|| {
        format!(
            "{}{}\n  = help: keep large arrays in a buffer or a static, not in local variables",
            excess(Some(kernel), "stack", bytes.into(), MOST_STACK_BYTES.into()),
            Ptx::new(ptx).kernel_place(kernel),
        )
    })
}

/// The message for an array in shared or local memory that is too large for `ptxas` to notice.
pub(crate) fn huge_array(ptx: &str) -> Option<String> {
    let (index, memory, bytes) = ptx.lines().enumerate().find_map(|(index, line)| {
        let declaration = line.strip_suffix("];")?.trim_start();
        let declaration = declaration.trim_start_matches(".visible ");
        let memory = match declaration.split_once(' ')?.0 {
            ".shared" => "static shared memory",
            ".local" => "stack",
            _ => return None,
        };
        let bytes: u64 = declaration.rsplit_once('[')?.1.parse().ok()?;
        (bytes >= HUGE_BYTES).then_some((index, memory, bytes))
    })?;
    let ptx = Ptx::new(ptx);
    let function = ptx.function(index);
    Some(format!(
        "error: {} has {bytes} bytes of {memory}, far more than any GPU has{}\n  \
         = help: keep large arrays in a buffer or a plain static",
        function
            .as_ref()
            .map_or("the crate".into(), |name| format!("`{name}`")),
        function.map_or_default(|name| ptx.kernel_place(&name)),
    ))
}

fn excess(kernel: Option<&str>, memory: &str, used: u64, limit: u64) -> String {
    let user = kernel.map_or("the crate".into(), |name| format!("the kernel `{name}`"));
    let over = used.saturating_sub(limit);
    format!(
        "error: {user} has {used} bytes of {memory}, which is {over} more than the limit of {limit}"
    )
}

struct Ptx<'a>(Vec<&'a str>);

impl<'a> Ptx<'a> {
    fn new(text: &'a str) -> Self {
        Self(text.lines().collect())
    }

    /// The message for one complaint, which is about the line at `index` if it has one.
    fn explain(&self, index: Option<usize>, text: &str) -> String {
        if let Some(message) = LIMITS.iter().find_map(|limit| self.overflow(limit, text)) {
            return message;
        }
        let mut message = format!("error: {}", text.trim_end_matches('.'));
        if let Some((index, line)) = index.and_then(|index| Some((index, self.0.get(index)?))) {
            message += &self
                .place(index)
                .map_or_default(|at| format!("\n --> {at}"));
            let line: String = line.trim().replace('\t', " ").chars().take(120).collect();
            message += &format!("\n  = note: the PTX is `{line}`");
            if let Some(function) = self.function(index) {
                message += &format!(", in `{function}`");
            }
        }
        if text.contains(".target") {
            message += &format!("\n  = help: {NEWER_ARCHITECTURE}");
        }
        message
    }

    /// Reads `Entry function 'k' uses too much shared data (0x11170 bytes, 0xc000 max)`.
    fn overflow(&self, limit: &Limit, text: &str) -> Option<String> {
        let figures = text.split_once(limit.phrase)?.1.split("0x").skip(1);
        let mut figures = figures.map(|it| u64::from_str_radix(it.split(' ').next()?, 16).ok());
        let kernel = text.split('\'').nth(1);
        let mut message = excess(kernel, limit.memory, figures.next()??, figures.next()??);
        message += &kernel.map_or_default(|name| self.kernel_place(name));
        for (name, bytes, place) in limit.space.map_or_default(|it| self.variables(it, kernel)) {
            let name = match name.starts_with("__warpsmith") {
                true => "an array".into(),
                false => format!("`{}`", demangle(name)),
            };
            let place = place.map_or_default(|at| format!(", used at {at}"));
            message += &format!("\n  = note: {bytes} bytes are {name}{place}");
        }
        Some(format!("{message}\n  = help: {}", limit.help))
    }

    /// The largest variables in `space` that `kernel` names, with their sizes and first uses.
    fn variables(&self, space: &str, kernel: Option<&str>) -> Vec<(&str, u64, Option<String>)> {
        let body = kernel
            .and_then(|name| self.body(name))
            .unwrap_or(0..self.0.len());
        let variable = |at: usize| {
            let mut words = self.0[at]
                .split_whitespace()
                .skip_while(|word| *word != space);
            let (ty, declarator) = (words.nth(3)?, words.next()?);
            let (name, len) = declarator.split_once('[')?;
            let len: u64 = len.split(']').next()?.parse().ok()?;
            let bytes = len * ty.get(2..)?.parse::<u64>().ok()? / 8;
            let names_it = |&other: &usize| {
                let mut words = self.0[other].split([' ', '\t', ',', ';', '[', ']', '+']);
                other > at && words.any(|word| word == name)
            };
            let first_use = body.clone().find(names_it);
            (first_use.is_some() || kernel.is_none())
                .then(|| (name, bytes, first_use.and_then(|it| self.place(it))))
        };
        let mut variables: Vec<_> = (0..self.0.len()).filter_map(variable).collect();
        variables.sort_by_key(|&(_, bytes, _)| std::cmp::Reverse(bytes));
        variables.truncate(5);
        variables
    }

    fn body(&self, kernel: &str) -> Option<std::ops::Range<usize>> {
        let heading = format!(".entry {kernel}(");
        let start = self.0.iter().position(|line| line.contains(&heading))?;
        Some(start..start + self.0[start..].iter().position(|line| *line == "}")?)
    }

    /// A line of a message that points at `kernel`, or nothing without line tables.
    fn kernel_place(&self, kernel: &str) -> String {
        let place = self
            .body(kernel)
            .and_then(|mut body| body.find_map(|at| self.source(self.0[at])));
        place.map_or_default(|at| format!("\n --> {at}"))
    }

    /// The lines of the function that has the line at `index`, from there backwards.
    fn back_from(&self, index: usize) -> impl Iterator<Item = &&str> {
        self.0[..=index]
            .iter()
            .rev()
            .take_while(|line| **line != "}")
    }

    fn place(&self, index: usize) -> Option<String> {
        self.back_from(index).find_map(|line| self.source(line))
    }

    fn function(&self, index: usize) -> Option<String> {
        let heading = self
            .back_from(index)
            .find(|it| it.contains(".entry ") || it.contains(".func "))?;
        Some(demangle(
            heading.trim_end_matches(['(', ')']).rsplit(' ').next()?,
        ))
    }

    /// The file and line that a `.loc` directive names.
    fn source(&self, directive: &str) -> Option<String> {
        let mut numbers = directive.strip_prefix("\t.loc\t")?.split_whitespace();
        let (file, line) = (numbers.next()?, numbers.next().filter(|line| *line != "0")?);
        let start = format!("\t.file\t{file} \"");
        let path = self.0.iter().rev().find_map(|it| it.strip_prefix(&start))?;
        Some(format!("{}:{line}", path.trim_end_matches('"')))
    }
}

/// LLVM writes the dots in a name as `_$_`, and only suffixes follow them.
fn demangle(name: &str) -> String {
    let name = name.split("_$_").next().unwrap_or(name);
    format!("{:#}", rustc_demangle::demangle(name))
}
