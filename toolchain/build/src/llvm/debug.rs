//! Source locations.

use std::ffi::c_char;
use std::fmt;
use std::path::{Path, PathBuf};

use super::{Metadata, Module, Value, borrowed};

/// A line of source code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct SourceLine {
    /// The file.
    pub file: PathBuf,
    /// The line, counting from 1.
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

impl Value {
    bind! {
        pub fn location(self) -> Option<Metadata> = LLVMInstructionGetDebugLoc;
        pub fn set_location(self, location: Option<Metadata>) = LLVMInstructionSetDebugLoc;
        pub fn subprogram(self) -> Option<Metadata> = LLVMGetSubprogram;
        pub fn set_subprogram(self, subprogram: Option<Metadata>) = LLVMSetSubprogram;
    }

    /// The line of a message that points at this instruction's source, or nothing.
    pub fn place(self) -> String {
        let location = self.as_instruction().and_then(Self::location);
        let line = location.and_then(Metadata::source_line);
        line.map_or_default(|line| format!("\n --> {line}"))
    }

    /// The same for a use of this global, since line tables do not say where a static is defined.
    pub fn place_of_use(self) -> String {
        let mut places = self.holders().into_iter().rev().map(Self::place);
        places.find(|it| !it.is_empty()).unwrap_or_default()
    }
}

impl Metadata {
    bind! {
        pub fn line(self) -> u32 = LLVMDILocationGetLine;
        /// The call through which the code at this location was inlined.
        pub fn inlined_at(self) -> Option<Metadata> = LLVMDILocationGetInlinedAt;
        fn scope(self) -> Metadata = LLVMDILocationGetScope;
        fn scope_file(self) -> Option<Metadata> = LLVMDIScopeGetFile;
        fn directory(self, len: *mut u32) -> *const c_char = LLVMDIFileGetDirectory;
        fn file_name(self, len: *mut u32) -> *const c_char = LLVMDIFileGetFilename;
    }

    /// The file of a location.
    pub fn file(self) -> Option<Metadata> {
        self.scope().scope_file()
    }

    /// The path of a file.
    pub fn path(self) -> PathBuf {
        let text = |get: fn(Self, *mut u32) -> *const c_char| {
            let mut len = 0;
            borrowed(get(self, &raw mut len), len as usize)
        };
        Path::new(&text(Self::directory)).join(text(Self::file_name))
    }

    /// The file and line of a location.
    pub fn source_line(self) -> Option<SourceLine> {
        let (file, line) = (self.file()?.path(), self.line());
        Some(SourceLine { file, line })
    }
}

impl Module {
    bind! {
        pub fn strip_debug_info(self) -> bool = LLVMStripModuleDebugInfo;
    }
}
