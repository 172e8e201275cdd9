//! Printing from a kernel.

use core::fmt::{self, Arguments, Write};

use smallvec::SmallVec;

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
#[derive(Default)]
struct Text(SmallVec<[u8; 256]>);

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            match byte {
                0 => self.0.extend_from_slice("␀".as_bytes()),
                _ => self.0.push(byte),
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
    let mut text = Text::default();
    let written = text.write_fmt(message).and_then(|()| text.write_str(end));
    assert!(written.is_ok(), "a formatting trait returned an error");
    text.0.push(0);
    // SAFETY: the format takes one string, and both end in a NUL.
    unsafe { vprintf(c"%s".as_ptr().cast(), &text.0.as_ptr()) };
}
