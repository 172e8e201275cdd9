//! Panics on the device: the first thread fills in the [`Mailbox`], and traps.
//!
//! Formatting costs a kernel dozens of registers and a stack. So the builder sends `core`'s own
//! panics to the functions here, which report a fixed text and up to two numbers for the host to
//! put into it. Only a message with the user's own arguments is formatted on the device.

use core::arch::asm;
use core::fmt::{self, Arguments, Write};
use core::intrinsics::{AtomicOrdering, atomic_load};
use core::panic::Location;
use core::sync::atomic::{AtomicPtr, Ordering};

use crate::mailbox::{Mailbox, Text};
use crate::thread;

/// The loader sets this: see [`crate::mailbox::MAILBOX_SYMBOL`].
#[unsafe(export_name = "__warpsmith_mailbox")]
static MAILBOX: AtomicPtr<Mailbox> = AtomicPtr::new(core::ptr::null_mut());

/// What the first thread to panic leaves in [`MAILBOX`].
const CLAIMED: *mut Mailbox = core::ptr::without_provenance_mut(1);

#[inline(always)]
fn trap() -> ! {
    // SAFETY: ends the launch.
    unsafe { asm!("trap;", options(noreturn, nostack)) }
}

/// The mailbox, for the first thread that asks. The others wait for that thread's trap.
#[inline(always)]
fn claim() -> &'static mut Mailbox {
    // `AtomicPtr::load` can itself panic, which would link `core::fmt` into every kernel.
    // SAFETY: reads the static.
    while !unsafe { atomic_load::<_, { AtomicOrdering::Relaxed }>(MAILBOX.as_ptr()) }.is_null() {
        let mailbox = MAILBOX.swap(CLAIMED, Ordering::Relaxed);
        if mailbox != CLAIMED {
            // SAFETY: the loader mapped it, and only one thread gets this far.
            return unsafe { &mut *mailbox };
        }
        // SAFETY: only waits.
        unsafe { asm!("nanosleep.u32 100000;", options(nomem, nostack)) }
    }
    trap()
}

#[inline(always)]
fn send(mailbox: &mut Mailbox, location: &Location<'_>) -> ! {
    mailbox.file.append(location.file());
    (mailbox.line, mailbox.column) = (location.line(), location.column());
    mailbox.block = thread::block_idx().to_array();
    mailbox.thread = thread::thread_idx().to_array();
    // SAFETY: stores to the mailbox's flag, between fences that publish the report to the host.
    unsafe {
        asm!(
            "fence.acq_rel.sys;",
            "st.volatile.u32 [{full}], 1;",
            "fence.acq_rel.sys;",
            full = in(reg64) &raw mut mailbox.full,
            options(nostack),
        );
    }
    trap()
}

impl<const N: usize> Text<N> {
    #[inline(always)]
    fn append(&mut self, text: &str) {
        let mut len = self.len as usize;
        for &byte in text.as_bytes() {
            crate::hint::unroll_by::<1>();
            let Some(slot) = self.bytes.get_mut(len) else {
                break;
            };
            *slot = byte;
            len += 1;
        }
        self.len = len as u32;
    }
}

impl<const N: usize> Write for Text<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.append(text);
        Ok(())
    }
}

/// Reports `message`, whose first `count` pairs of braces stand for `first` and `second`.
#[cold]
#[inline(never)]
#[track_caller]
fn report(message: &str, count: u32, first: usize, second: usize) -> ! {
    let mailbox = claim();
    mailbox.message.append(message);
    mailbox.operand_count = count;
    mailbox.operands = [first as u64, second as u64];
    send(mailbox, Location::caller())
}

#[cold]
#[inline(never)]
fn report_formatted(message: Arguments<'_>, location: &Location<'_>) -> ! {
    // Formatting may itself panic, so it comes before the claim, which cannot be made twice.
    let mut text = Text {
        len: 0,
        bytes: [0; 1024],
    };
    let _ = text.write_fmt(message);
    let mailbox = claim();
    mailbox.message = text;
    send(mailbox, location)
}

/// Exports a replacement for each of `core`'s functions, with the signature of the original.
macro_rules! replace {
    ($($(#[$attribute:meta])* $path:literal fn $name:ident $parameters:tt $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(export_name = concat!("__warpsmith_panic;", $path))]
        fn $name $parameters -> ! $body
    )*};
}

replace! {
    #[track_caller]
    "core::panicking::panic" fn panic(message: &'static str) {
        report(message, 0, 0, 0)
    }

    "core::panicking::panic_nounwind" fn panic_nounwind(message: &'static str) {
        report(message, 0, 0, 0)
    }

    #[track_caller]
    "core::option::expect_failed" fn expect_failed(message: &str) {
        report(message, 0, 0, 0)
    }

    #[track_caller]
    "core::panicking::panic_fmt" fn panic_fmt(message: Arguments<'_>) {
        match message.as_str() {
            Some(text) => report(text, 0, 0, 0),
            None => report_formatted(message, Location::caller()),
        }
    }

    #[track_caller]
    "core::panicking::panic_nounwind_fmt" fn panic_nounwind_fmt(message: Arguments<'_>, _quiet: bool) {
        panic_fmt(message)
    }

    #[track_caller]
    "core::panicking::panic_bounds_check" fn bounds_check(index: usize, len: usize) {
        report("index out of bounds: the len is {} but the index is {}", 2, len, index)
    }

    #[track_caller]
    "core::slice::index::slice_index_fail" fn slice_index_fail(start: usize, end: usize, len: usize) {
        if start > len {
            report("range start index {} out of range for slice of length {}", 2, start, len)
        } else if end <= len && start > end {
            report("slice index starts at {} but ends at {}", 2, start, end)
        } else {
            report("range end index {} out of range for slice of length {}", 2, end, len)
        }
    }

    #[track_caller]
    "core::slice::copy_from_slice_impl::len_mismatch_fail" fn len_mismatch(target: usize, source: usize) {
        let message = "copy_from_slice: source slice length ({}) does not match destination slice length ({})";
        report(message, 2, source, target)
    }
}
