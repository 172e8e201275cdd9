//! Work that is recorded once and queued many times.

mod borrows;
pub(crate) mod capture;
mod nodes;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use cuda_std::launch::Access;

pub use self::borrows::Borrows;
use self::nodes::Executable;
use crate::kernels::Module;
use crate::memory::{Allocation, Span};
use crate::{Device, Error, Result};

/// Launches, copies and fills that [`Device::capture`] recorded, and that one call queues again.
///
/// The graph keeps its kernels, its scratch memory, and the buffers that were dropped during the
/// capture. It does not hold on to other buffers: they can be read, written or dropped between
/// replays, and each replay borrows them anew.
///
/// ```
/// # fn main() -> warpsmith::Result<()> {
/// let device = warpsmith::Device::open()?;
/// let (mut from, mut to) = (device.zeroed::<u8>(2)?, device.zeroed(2)?);
/// let mut graph = device.capture(|| to.copy_from(&from))?;
/// from.write(&[1, 2])?;
/// graph.replay((&from, &mut to))?;
/// assert_eq!(to.to_vec()?, [1, 2]);
/// # Ok(())
/// # }
/// ```
pub struct Graph {
    executable: Executable,
    needs: Vec<Need>,
    /// By rising address, which is the order in which the simulator's launches lock them.
    modules: Vec<Arc<Module>>,
    device: Device,
    /// What stopped a replay halfway, and may have left the scratch memory in any state.
    fault: Option<Error>,
}

/// What a graph does with one allocation.
struct Need {
    held: Held,
    spans: Vec<Span>,
    /// The graph gives the allocation its first contents.
    is_made_here: bool,
}

enum Held {
    ByGraph(Allocation),
    ByCaller(Weak<Allocation>),
}

impl Device {
    /// Records the launches, copies and fills that `queue` makes on this thread, without running
    /// them. Work meant for different streams becomes branches that may overlap.
    ///
    /// Arguments and host data are recorded by value. A buffer that is made during the capture is
    /// initialised by each replay, and cannot be used before the first. Whatever needs a result now
    /// or cannot be recorded is an error: reading a buffer, an event, setting a static, or lending
    /// a buffer to another library.
    pub fn capture<E: From<Error>>(
        &self,
        queue: impl FnOnce() -> Result<(), E>,
    ) -> Result<Graph, E> {
        capture::run(self, queue)
    }
}

impl Graph {
    /// Queues the recorded work on the stream of the device handle that captured it.
    ///
    /// `buffers` are those that the work uses and the graph does not keep, borrowed exclusively
    /// where it writes them. If one is missing, nothing is queued. After a kernel's panic or fault,
    /// every later replay returns that error.
    pub fn replay<'a>(&mut self, buffers: impl Borrows<'a>) -> Result<()> {
        capture::refuse("a replay")?;
        self.fault.clone().map_or(Ok(()), Err)?;
        let mut lent = Vec::new();
        buffers.add_to(&mut lent);
        lent.sort_unstable_by_key(|access| (owner(access), access.region.address));
        let stream = self.device.stream();
        let mut unwritten = Vec::new();
        for need in &self.needs {
            for span in &need.spans {
                let allocation = need.find(span, &lent)?;
                match need.is_made_here {
                    true => unwritten.push(allocation),
                    false => allocation.expect_contents()?,
                }
                allocation.hand_to(stream, span.clone())?;
            }
        }
        // SAFETY: the graph keeps its modules, and each span that it uses is lent to the stream.
        let mut launch = || unsafe { self.executable.launch(stream) };
        Module::watch_all(&self.modules, &mut launch)
            .inspect_err(|fault| self.fault = Some(fault.clone()))?;
        for allocation in unwritten {
            allocation.awaits_replay.store(false, Relaxed);
        }
        Ok(())
    }
}

fn owner(access: &Access<'_>) -> Option<*const Allocation> {
    Allocation::of(&access.region).map(Arc::as_ptr)
}

impl Need {
    /// The allocation, if the graph has it or the borrows in `lent` allow `span` between them. They
    /// are sorted by owner, and then by address.
    fn find<'a>(&'a self, span: &Span, lent: &[Access<'a>]) -> Result<&'a Allocation> {
        let wanted = match &self.held {
            Held::ByGraph(allocation) => return Ok(allocation),
            Held::ByCaller(wanted) => wanted,
        };
        let key = Some(wanted.as_ptr());
        let from_first = &lent[lent.partition_point(|access| owner(access) < key)..];
        let mut borrows = from_first.iter().take_while(|access| owner(access) == key);
        let mut reached = span.addresses.start;
        let borrow = borrows.find(|access| {
            let Span { addresses, writes } = Span::of(&access.region, access.writes);
            if addresses.start <= reached && (writes || !span.writes) {
                reached = reached.max(addresses.end);
            }
            reached >= span.addresses.end
        });
        let allocation = borrow.and_then(|access| Allocation::of(&access.region));
        allocation.map(Arc::as_ref).ok_or_else(|| Error::NotLent {
            verb: if span.writes { "writes" } else { "reads" },
            address: span.addresses.start,
            bytes: span.addresses.end - span.addresses.start,
            remedy: match (wanted.strong_count(), span.writes) {
                (0, _) => "their buffer has been dropped",
                (_, true) => "pass `&mut buffer` to `replay`",
                (_, false) => "pass `&buffer` to `replay`",
            },
        })
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph(on {} buffers)", self.needs.len())
    }
}
