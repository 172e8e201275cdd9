//! Printing from a kernel.

use alloc::vec::Vec;
use core::fmt::{self, Arguments, Write};

/// Prints to the host's standard output, with Rust's formatting.
///
/// The text of one call is never mixed with another thread's. It appears when the host next waits
/// for the device, and a NUL in it appears as `␀`.
#[macro_export]
macro_rules! print {
    ($($text:tt)*) => {
        $crate::io::print(::core::format_args!($($text)*), "")
    };
}

/// [`print!`], and a new line.
#[macro_export]
macro_rules! println {
    () => {
        $crate::println!("")
    };
    ($($text:tt)*) => {
        $crate::io::print(::core::format_args!($($text)*), "\n")
    };
}

/// Most lines fit on the stack, so that a whole grid can print without filling the heap.
struct Text {
    short: [u8; 256],
    len: usize,
    /// All of the text, once `short` is too short for it.
    long: Vec<u8>,
}

impl Text {
    #[inline(never)]
    fn push(&mut self, byte: u8) {
        if let Some(slot) = self.short.get_mut(self.len) {
            *slot = byte;
            self.len += 1;
            return;
        }
        if self.long.is_empty() {
            self.long.extend_from_slice(&self.short);
        }
        self.long.push(byte);
    }

    fn start(&self) -> *const u8 {
        match self.long.is_empty() {
            true => self.short.as_ptr(),
            false => self.long.as_ptr(),
        }
    }
}

impl Write for Text {
    #[inline(never)]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            match byte {
                0 => "␀".bytes().for_each(|byte| self.push(byte)),
                _ => self.push(byte),
            }
        }
        Ok(())
    }
}

#[inline(never)]
pub fn print(message: Arguments<'_>, end: &str) {
    unsafe extern "C" {
        fn vprintf(format: *const u8, arguments: *const *const u8) -> i32;
    }
    let mut text = Text {
        short: [0; _],
        len: 0,
        long: Vec::new(),
    };
    let written = fmt::write(&mut text, message).and_then(|()| text.write_str(end));
    assert!(written.is_ok(), "a formatting trait returned an error");
    text.push(0);
    // SAFETY: the format takes one string, and both end in a NUL.
    unsafe { vprintf(c"%s".as_ptr().cast(), &text.start()) };
}
