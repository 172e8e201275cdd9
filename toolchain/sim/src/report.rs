//! What the simulator says about a kernel that went wrong.

/// The class of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// The kernel executed `trap`, as a Rust panic does.
    Trap,
}

/// A place in the kernel's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The source file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if it is unknown.
    pub column: u32,
}

/// A fault, which prints like a compiler's diagnostic.
#[derive(Clone, Debug)]
pub struct Report {
    kind: Kind,
    locations: Vec<Location>,
    text: String,
}

impl Report {
    /// The class of the fault.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Where it happened, then the other places involved, such as the earlier access of a race.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Report {}
