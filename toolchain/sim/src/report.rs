//! What the simulator says about a kernel that went wrong.

use std::fmt::{self, Write};

/// The class of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// The kernel executed `trap`, as a Rust panic does.
    Trap,
    /// An access outside an allocation, a shared variable or the stack.
    OutOfBounds,
    /// An access whose address is not a multiple of its size.
    Misaligned,
    /// An access to memory that was freed, or a second free.
    UseAfterFree,
    /// An access through a null, host or wild pointer, or a write to constant memory.
    InvalidPointer,
    /// A use of a value that came from memory that nothing wrote.
    Uninitialized,
    /// Two accesses, at least one a write, with nothing to order them.
    Race,
    /// A barrier or warp operation that some of its threads miss.
    Divergence,
    /// Threads wait for something that can never happen.
    Deadlock,
    /// The kernel used up its budget of instructions.
    Runaway,
    /// Calls nest deeper than the stack limit allows.
    StackOverflow,
    /// An instruction that the simulator lacks, or an operand that its instruction forbids.
    IllegalInstruction,
    /// The module's PTX is malformed, or not meant for this device.
    InvalidModule,
    /// A driver call that a GPU would refuse too, such as a launch beyond the device's limits.
    Refused,
}

/// A place in the kernel's source, or in its PTX (the file `<ptx>`) if that has no line table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The source file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if it is unknown.
    pub column: u32,
}

impl Location {
    pub(crate) fn in_ptx(line: u32) -> Self {
        Self {
            file: "<ptx>".into(),
            line,
            column: 0,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column > 0 {
            write!(f, ":{}", self.column)?;
        }
        Ok(())
    }
}

/// A fault, which prints like a compiler's diagnostic.
#[derive(Clone)]
pub struct Report {
    kind: Kind,
    locations: Vec<Location>,
    text: String,
}

impl Report {
    pub(crate) fn new(kind: Kind, headline: impl Into<String>) -> Self {
        Self {
            kind,
            locations: Vec::new(),
            text: headline.into(),
        }
    }

    /// Adds a place, quoting its line if the source is at hand.
    pub(crate) fn at(mut self, location: Location, label: &str) -> Self {
        let _ = write!(self.text, "\n    --> {location}");
        let source = std::fs::metadata(&location.file)
            .is_ok_and(|file| file.is_file())
            .then(|| std::fs::read_to_string(&location.file).ok())
            .flatten();
        let index = location.line.saturating_sub(1) as usize;
        let _ = match source.as_ref().and_then(|source| source.lines().nth(index)) {
            Some(line) => {
                let indent = (location.column.saturating_sub(1) as usize).min(line.len());
                let number = location.line;
                write!(
                    self.text,
                    "\n     |\n{number:>4} | {line}\n     | {:indent$}^ {label}",
                    ""
                )
            }
            None => write!(self.text, "\n     | {label}"),
        };
        self.locations.push(location);
        self
    }

    pub(crate) fn note(mut self, note: &str) -> Self {
        let _ = write!(self.text, "\n     = {note}");
        self
    }

    /// The class of the fault.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Where it happened, then the other places involved, such as the earlier access of a race.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The same as `Display`, so that `unwrap` and a test's `?` show a readable diagnostic.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}
