//! The reports of accesses that went wrong.

use std::sync::atomic::Ordering::Relaxed;

use super::access::window;
use super::{Cx, Intent, is_global};
use crate::check::shadow::{Access, PAGE, STRONG, WRITE};
use crate::check::view::FIRST_AGENT;
use crate::memory::{self, Found, LOCAL_WINDOW, PARAM_WINDOW, SHARED_WINDOW};
use crate::{Kind, Report};

impl Intent {
    fn action(&self) -> String {
        let plural = if self.size == 1 { "" } else { "s" };
        format!("{} {} byte{plural}", verb(self.flags), self.size)
    }
}

fn verb(flags: u8) -> &'static str {
    match (flags & WRITE != 0, flags & STRONG != 0) {
        (false, false) => "reads",
        (true, false) => "writes",
        (false, true) => "atomically reads",
        (true, true) => "atomically writes",
    }
}

impl Cx<'_> {
    #[cold]
    pub(super) fn race(
        &self,
        lane: usize,
        address: u64,
        intent: Intent,
        earlier: Access,
    ) -> Report {
        let lane = intent.issuer.unwrap_or(lane);
        let between_blocks = earlier.block != self.block().number;
        self.launch.blocks_raced.fetch_or(between_blocks, Relaxed);
        let headline = if is_global(address) {
            "data race on global memory"
        } else {
            "data race on shared memory"
        };
        let other = format!(
            "{} {} it",
            self.launch.describe(earlier.block, earlier.thread),
            verb(earlier.flags)
        );
        let help = if earlier.thread >= FIRST_AGENT {
            "help: wait for the asynchronous operation first, and tell other threads by a barrier"
        } else if between_blocks {
            "help: blocks are ordered only by a release that the other block acquires"
        } else {
            "help: put a barrier between the two accesses, or make both atomic"
        };
        self.fault(
            Kind::Race,
            headline,
            lane,
            &format!("{} {}", intent.action(), self.describe_address(address)),
        )
        .at(
            self.launch.locate(earlier.site),
            &format!("{other}, and nothing orders the two"),
        )
        .note(help)
    }

    /// The start, size and description of what an address is in or near.
    fn surroundings(&self, address: u64) -> Option<(u64, u64, String)> {
        Some(match window(address) {
            LOCAL_WINDOW => (
                LOCAL_WINDOW,
                self.frame.end.into(),
                format!("a stack of {} bytes", self.frame.end),
            ),
            PARAM_WINDOW => (
                PARAM_WINDOW,
                self.launch.parameters.len() as u64,
                "the kernel's parameters".into(),
            ),
            SHARED_WINDOW => {
                let offset = self.shared_owner(address).1;
                let (start, len, is_dynamic) = self.shared_variable(offset);
                let what = if is_dynamic {
                    "dynamic shared memory"
                } else {
                    "a shared variable"
                };
                (
                    address - u64::from(offset) + u64::from(start),
                    len.into(),
                    format!("{what} of {len} bytes"),
                )
            }
            _ => match memory::find(address) {
                Found::Live(allocation) => (allocation.base, allocation.len, allocation.describe()),
                _ => return None,
            },
        })
    }

    fn describe_address(&self, address: u64) -> String {
        match self.surroundings(address) {
            Some((base, _, what)) => {
                format!("at offset {} of {what}", address.wrapping_sub(base) as i64)
            }
            None => format!("at {address:#x}"),
        }
    }

    #[cold]
    pub(super) fn bad_address(&self, lane: usize, address: u64, intent: Intent) -> Report {
        let (lane, size) = (intent.issuer.unwrap_or(lane), intent.size as u64);
        let mut what = format!("{} {}", intent.action(), self.describe_address(address));
        let (kind, headline) = match self.surroundings(address) {
            Some((base, len, _)) if address.wrapping_sub(base).saturating_add(size) > len => {
                (Kind::OutOfBounds, "access out of bounds")
            }
            Some(_) if !address.is_multiple_of(size) => (Kind::Misaligned, "misaligned access"),
            Some(_) if window(address) == SHARED_WINDOW => {
                (Kind::OutOfBounds, "access outside the cluster")
            }
            Some(_) => (Kind::InvalidPointer, "write to read-only memory"),
            None if matches!(memory::find(address), Found::Freed) => {
                what = format!("{} of an allocation that was freed", intent.action());
                (Kind::UseAfterFree, "use after free")
            }
            None if address < PAGE as u64 => {
                (Kind::InvalidPointer, "access through a null pointer")
            }
            None => (
                Kind::InvalidPointer,
                "access through a host pointer or a wild one",
            ),
        };
        self.fault(kind, headline, lane, &what)
    }
}
