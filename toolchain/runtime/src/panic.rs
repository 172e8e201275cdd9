//! A kernel's panic, as the host sees it.

use cuda_std::mailbox::{Mailbox, Text};

/// The report of the first thread of a launch that panicked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("thread {thread:?} of block {block:?} panicked at {file}:{line}:{column}:\n{message}")]
#[non_exhaustive]
pub struct Panic {
    /// The panic's message.
    pub message: String,
    /// The source file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The block's index in the grid.
    pub block: [u32; 3],
    /// The thread's index in its block.
    pub thread: [u32; 3],
}

impl From<&Mailbox> for Panic {
    fn from(mailbox: &Mailbox) -> Self {
        let operands = mailbox.operands.iter().take(mailbox.operand_count as usize);
        Self {
            message: operands.fold(text(&mailbox.message), fill),
            file: text(&mailbox.file),
            line: mailbox.line,
            column: mailbox.column,
            block: mailbox.block,
            thread: mailbox.thread,
        }
    }
}

/// `message` with `bits` in its first placeholder.
fn fill(message: String, &bits: &u64) -> String {
    let parts = message.split_once('{');
    let parts = parts.and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let Some((before, (placeholder, after))) = parts else {
        return message;
    };
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match placeholder {
        "i64" => format!("{before}{}{after}", bits.cast_signed()),
        "f32" => format!("{before}{single}{after}"),
        "f32?" => format!("{before}{single:?}{after}"),
        "f64" => format!("{before}{double}{after}"),
        "f64?" => format!("{before}{double:?}{after}"),
        _ => format!("{before}{bits}{after}"),
    }
}

fn text<const N: usize>(text: &Text<N>) -> String {
    String::from_utf8_lossy(&text.bytes[..N.min(text.len as usize)]).into_owned()
}
