//! What a compiled module asks of whoever loads it, and how it reports a panic.
//!
//! After a trap the device's memory cannot be read, so the first thread to panic writes its report
//! into host memory that is mapped into the device.

use core::ffi::CStr;

/// A `u64` global of modules that can panic. The loader stores the device address of a zeroed
/// [`Mailbox`] in it. While it is 0, a panic traps without a report.
pub const MAILBOX_SYMBOL: &CStr = c"__warpsmith_mailbox";

/// A `u32` global of modules whose stack depth the compiler cannot bound. The loader raises the
/// context's stack limit to at least this many bytes.
pub const STACK_SYMBOL: &CStr = c"__warpsmith_stack_bytes";

/// The report of the first thread that panicked.
#[repr(C)]
pub struct Mailbox {
    /// Becomes 1 once every other field is written. Only `message` may grow afterwards.
    pub full: u32,
    /// The line of the panic.
    pub line: u32,
    /// The column of the panic.
    pub column: u32,
    /// The block that panicked.
    pub block: [u32; 3],
    /// The thread that panicked.
    pub thread: [u32; 3],
    /// How many of `operands` are used.
    pub operand_count: u32,
    /// The bits of the numbers that replace, in order, the first `operand_count` placeholders in
    /// `message`. These are `{}` for a `u64`, and `{i64}`, `{f32}`, `{f32?}`, `{f64}` and `{f64?}`.
    pub operands: [u64; 4],
    /// The source file of the panic.
    pub file: Text<256>,
    /// The panic's message.
    pub message: Text<1024>,
}

/// UTF-8 text, cut at `N` bytes.
#[repr(C)]
pub struct Text<const N: usize> {
    /// How many of `bytes` are used.
    pub len: u32,
    /// The text. The cut may split its last character.
    pub bytes: [u8; N],
}
