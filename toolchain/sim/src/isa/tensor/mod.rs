//! Asynchronous copies, tensor cores and clusters.
//!
//! An asynchronous operation is carried out when it is issued, in the name of an agent. Its accesses
//! are ordered before a thread's only once that thread has waited for the agent, so a tile that is
//! read too early, or refilled too soon, is a race like any other.

mod bulk;
pub mod cluster;
pub mod copy;
pub mod fragments;
pub mod groups;
pub mod mbarrier;
pub mod product;

use crate::check::view::{FIRST_AGENT, View, Who};
use crate::machine::{Cx, Step, Stop};
use crate::program::Decoder;

/// What acts beside a block's threads. Each one finishes its operations in order.
#[derive(Clone, Copy)]
enum Agent {
    /// One thread's `cp.async`.
    Copies(u16),
    /// The reads, then the writes, of one thread's bulk stores.
    BulkReads(u16),
    BulkWrites(u16),
    /// One warp's `wgmma`.
    Products(u16),
    /// The bulk loads that complete on the mbarrier at this offset.
    Loads(u32),
}

impl Agent {
    fn number(self) -> u16 {
        const THREADS: u16 = 1024;
        FIRST_AGENT
            + match self {
                Self::Copies(thread) => thread,
                Self::BulkReads(thread) => THREADS + thread,
                Self::BulkWrites(thread) => 2 * THREADS + thread,
                Self::Products(warp) => 3 * THREADS + warp,
                Self::Loads(offset) => 4 * THREADS + (offset / 8 % (1 << 15)) as u16,
            }
    }
}

impl Cx<'_> {
    /// The knowledge that what `agent` was given before `time` is done.
    fn finished(&self, agent: Agent, time: u32) -> View {
        match self.launch.checks {
            true => View::fact(self.block().number, Who::Thread(agent.number()), time),
            false => View::default(),
        }
    }
}

/// Emits a `.sync.aligned` operation, which waits until the whole warp has come to it.
fn together(d: &mut Decoder, run: impl Fn(&mut Cx) -> Result<(), Stop> + Send + Sync + 'static) {
    d.ignore(&["sync", "aligned"]);
    d.run(move |cx| match cx.mask {
        u32::MAX => run(cx).map(|()| Step::Next),
        some => Ok(Step::Block(some)),
    });
}

/// Where the byte at `offset` of shared memory lies, in lines of `width` bytes whose 16-byte pieces
/// are swizzled. A width of 16 changes nothing.
fn swizzled(offset: u64, width: u64) -> u64 {
    offset ^ (offset >> 3 & (width - 16))
}
