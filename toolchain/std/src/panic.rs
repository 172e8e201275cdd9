//! Panics on the device: the first thread fills in the [`Mailbox`], and traps.
//!
//! Formatting costs a kernel dozens of registers and a stack. So the builder sends `core`'s own
//! panics to the functions here, which report a fixed text and a few numbers for the host to put into
//! it. It does the same for the user's messages that hold only numbers; the rest are formatted here.

use core::arch::asm;
use core::fmt::{self, Arguments, Write};
use core::intrinsics::{AtomicOrdering::Relaxed, atomic_cxchg, atomic_load, atomic_store};
use core::panic::Location;
use core::sync::atomic::AtomicUsize;

use crate::mailbox::{Mailbox, Text};
use crate::thread;

/// The loader puts the mailbox's address here: see [`crate::mailbox::MAILBOX_SYMBOL`]. It is odd once
/// a thread has claimed the mailbox.
///
/// It is reached through intrinsics, since the methods of atomics can themselves panic.
#[unsafe(export_name = "__warpsmith_mailbox")]
static MAILBOX: AtomicUsize = AtomicUsize::new(0);

const CLAIMED: usize = 1;

/// What this thread leaves in [`MAILBOX`] while it formats a message.
#[inline(always)]
fn formatting() -> usize {
    thread::rank() << 2 | 3
}

/// Ends the launch, once the host can see what this thread wrote.
#[inline(always)]
fn trap() -> ! {
    // SAFETY: only ends the launch.
    unsafe { asm!("fence.acq_rel.sys;", "trap;", options(noreturn, nostack)) }
}

/// The mailbox, for the first thread that asks. The others wait for that thread's trap.
#[inline(always)]
fn claim() -> &'static mut Mailbox {
    let word = MAILBOX.as_ptr();
    // SAFETY: every access to the word is atomic. An even value is the address that the loader
    // mapped, and only one thread can exchange it.
    unsafe {
        let seen = atomic_load::<_, { Relaxed }, false>(word);
        let is_free = seen != 0 && seen & CLAIMED == 0;
        if is_free && atomic_cxchg::<_, { Relaxed }, { Relaxed }>(word, seen, CLAIMED).1 {
            return &mut *(seen as *mut Mailbox);
        }
        // A thread that panics again while it formats leaves its first report, cut short.
        while seen != formatting() && atomic_load::<_, { Relaxed }, false>(word) != 0 {
            asm!("nanosleep.u32 100000;", options(nomem, nostack));
        }
    }
    trap()
}

/// Adds the place of the panic, and tells the host that there is a report.
#[inline(always)]
fn publish(mailbox: &mut Mailbox, location: &Location<'_>) {
    mailbox.file.set_from(0, location.file());
    (mailbox.line, mailbox.column) = (location.line(), location.column());
    mailbox.block = thread::block_idx().to_array();
    mailbox.thread = thread::thread_idx().to_array();
    // SAFETY: stores to the mailbox's flag, after all that this thread wrote before.
    unsafe {
        asm!(
            "fence.acq_rel.sys;",
            "st.volatile.u32 [{full}], 1;",
            full = in(reg64) &raw mut mailbox.full,
            options(nostack),
        );
    }
}

impl<const N: usize> Text<N> {
    /// Replaces what follows the first `start` bytes. It counts in 32 bits, since every kernel that
    /// can panic has at least the registers that this takes.
    #[inline(always)]
    fn set_from(&mut self, start: u32, text: &str) {
        let mut left = text.len().min(N - start as usize) as u32;
        self.len = start + left;
        while left != 0 {
            crate::hint::unroll_by::<1>();
            left -= 1;
            // SAFETY: `left` is within both. With a plain store, the loop would become a `memcpy`.
            unsafe {
                let slot = self.bytes.as_mut_ptr().add((start + left) as usize);
                slot.write_volatile(*text.as_ptr().add(left as usize));
            }
        }
    }
}

impl<const N: usize> Write for Text<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.set_from(self.len, text);
        Ok(())
    }
}

/// Reports `message`, whose first `count` placeholders stand for the operands. The builder calls it too.
#[cold]
#[inline(never)]
#[track_caller]
#[unsafe(export_name = "__warpsmith_report")]
fn report_operands(message: &str, count: u32, a: u64, b: u64, c: u64, d: u64) -> ! {
    let mailbox = claim();
    (mailbox.operand_count, mailbox.operands) = (count, [a, b, c, d]);
    mailbox.message.set_from(0, message);
    publish(mailbox, Location::caller());
    trap()
}

#[inline(always)]
#[track_caller]
fn report(message: &str, count: u32, first: usize, second: usize) -> ! {
    report_operands(message, count, first as u64, second as u64, 0, 0)
}

/// Formats straight into the mailbox, which takes no room on the stack.
#[cold]
#[inline(never)]
#[unsafe(export_name = "__warpsmith_report_formatted")]
fn report_formatted(message: Arguments<'_>, location: &Location<'_>) -> ! {
    let mailbox = claim();
    publish(mailbox, location);
    // SAFETY: every access to the word is atomic.
    unsafe { atomic_store::<_, { Relaxed }, false>(MAILBOX.as_ptr(), formatting()) };
    let _ = mailbox.message.write_fmt(message);
    trap()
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
