//! Records the work that one thread queues.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::mem::DropGuard;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cuda_std::launch::Access;
use cust::sys::CUgraphNode;

use super::nodes::Nodes;
use super::{Graph, Held, Need};
use crate::kernels::{Module, Pool};
use crate::memory::{Allocation, Span, Uses};
use crate::stream::Queue;
use crate::work::Work;
use crate::{Device, Error, Result, Stream};

thread_local! {
    /// Apart from the recording, so that asking costs a launch one load.
    static IS_ON: Cell<bool> = const { Cell::new(false) };
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

struct Recording {
    device: Device,
    nodes: Nodes,
    /// By the id of the queue.
    lanes: BTreeMap<u64, Lane>,
    /// By the address of the record, which is not reused while it is held here.
    buffers: BTreeMap<*const Allocation, Used>,
    modules: BTreeMap<*const Module, Arc<Module>>,
    /// The graph's own scratch memory, beside the pool that it stands in for.
    scratch: Vec<(Arc<Pool>, Arc<Pool>)>,
}

/// The work that was meant for one stream.
struct Lane {
    /// Keeps the queue's uses on record.
    _queue: Arc<Queue>,
    last: Option<CUgraphNode>,
    /// What the next node must also follow.
    after: Vec<CUgraphNode>,
}

struct Used {
    allocation: Arc<Allocation>,
    uses: Uses<Queue>,
    /// Every access, in no order.
    spans: Vec<Span>,
    is_made_here: bool,
}

/// Whether this thread is capturing.
#[inline]
pub(crate) fn is_on() -> bool {
    IS_ON.get()
}

/// Fails during a capture, which cannot hold `what`.
pub(crate) fn refuse(what: &'static str) -> Result<()> {
    match is_on() {
        true => Err(Error::NotCapturable { what }),
        false => Ok(()),
    }
}

/// Runs `f` with the capture switched on or off, also if it panics.
fn switched<R>(on: bool, f: impl FnOnce() -> R) -> R {
    let _restore = DropGuard::new(IS_ON.replace(on), |before| IS_ON.set(before));
    f()
}

/// Runs the work that `f` queues, even during a capture.
pub(crate) fn paused<R>(f: impl FnOnce() -> R) -> R {
    switched(false, f)
}

fn with_recording<R>(f: impl FnOnce(&mut Recording) -> R) -> Option<R> {
    is_on().then(|| RECORDING.with_borrow_mut(|recording| recording.as_mut().map(f)))?
}

/// Notes a new allocation. During a capture, the work that initialises it is only recorded.
pub(crate) fn note_made(allocation: &Arc<Allocation>) {
    with_recording(|recording| {
        allocation.awaits_replay.store(true, Relaxed);
        recording.used(allocation).is_made_here = true;
    });
}

/// Keeps `module` loaded for as long as the graph that is being captured lives.
pub(crate) fn keep(module: &Arc<Module>) {
    with_recording(|recording| {
        recording
            .modules
            .insert(Arc::as_ptr(module), module.clone())
    });
}

/// The scratch memory to use in place of `pool`. A graph has its own, which no other work changes.
pub(crate) fn scratch(pool: &Arc<Pool>) -> Option<Arc<Pool>> {
    with_recording(|recording| {
        let pools = &mut recording.scratch;
        if let Some((_, own)) = pools.iter().find(|(of, _)| Arc::ptr_eq(of, pool)) {
            return own.clone();
        }
        let own = Pool::new(&recording.device);
        pools.push((pool.clone(), own.clone()));
        own
    })
}

/// Records that the next work on `stream` makes this access.
pub(crate) fn announce(stream: &Stream, access: &Access<'_>) -> Result<()> {
    with_recording(|recording| recording.announce(stream, access)).unwrap_or(Ok(()))
}

/// # Safety
///
/// As for [`Stream::submit`].
#[cold]
pub(crate) unsafe fn record(stream: &Stream, work: Work, accesses: &[Access<'_>]) -> Result<()> {
    let recorded = with_recording(|recording| {
        recording
            .device
            .context()
            .accept("a stream", stream.context())?;
        for access in accesses {
            recording.announce(stream, access)?;
        }
        let lane = Lane::of(&mut recording.lanes, stream);
        lane.after.extend(lane.last);
        lane.after.sort();
        lane.after.dedup();
        // SAFETY: the caller's promise.
        lane.last = Some(unsafe { recording.nodes.add(work, &lane.after) }?);
        lane.after.clear();
        Ok(())
    });
    recorded.expect("this thread is capturing")
}

pub(super) fn run<E: From<Error>>(
    device: &Device,
    queue: impl FnOnce() -> Result<(), E>,
) -> Result<Graph, E> {
    refuse("another capture")?;
    let recording = Recording {
        device: device.clone(),
        nodes: Nodes::new(device.context())?,
        lanes: BTreeMap::new(),
        buffers: BTreeMap::new(),
        modules: BTreeMap::new(),
        scratch: Vec::new(),
    };
    let _discard = DropGuard::new((), |()| drop(RECORDING.take()));
    RECORDING.set(Some(recording));
    switched(true, queue)?;
    Ok(RECORDING.take().expect("captures do not nest").finish()?)
}

impl Lane {
    fn of<'a>(lanes: &'a mut BTreeMap<u64, Self>, stream: &Stream) -> &'a mut Self {
        lanes.entry(stream.queue().id).or_insert_with(|| Self {
            _queue: stream.queue().clone(),
            last: None,
            after: Vec::new(),
        })
    }
}

impl Recording {
    fn used(&mut self, allocation: &Arc<Allocation>) -> &mut Used {
        self.buffers
            .entry(Arc::as_ptr(allocation))
            .or_insert_with(|| Used {
                allocation: allocation.clone(),
                uses: Uses::new(allocation.whole(true).addresses),
                spans: Vec::new(),
                is_made_here: false,
            })
    }

    fn announce(&mut self, stream: &Stream, Access { region, writes }: &Access<'_>) -> Result<()> {
        if region.bytes == 0 {
            return Ok(());
        }
        let what = "memory that is not a buffer's";
        let allocation = Allocation::of(region).ok_or(Error::NotCapturable { what })?;
        allocation.expect_device_of(self.device.stream())?;
        let (used, span) = (self.used(allocation), Span::of(region, *writes));
        used.spans.push(span.clone());
        let blockers = used.uses.blockers(stream.queue(), &span);
        used.uses.record(stream.queue(), span);
        let after = Vec::from_iter(
            blockers
                .iter()
                .filter_map(|queue| self.lanes[&queue.id].last),
        );
        Lane::of(&mut self.lanes, stream).after.extend(after);
        Ok(())
    }

    fn finish(self) -> Result<Graph> {
        // With the pools gone, only the graph holds its scratch memory.
        drop(self.scratch);
        let executable = self.nodes.instantiate()?;
        let need = |used: Used| {
            if used.is_made_here && used.spans.is_empty() {
                used.allocation.awaits_replay.store(false, Relaxed);
            }
            let weak = Arc::downgrade(&used.allocation);
            Need {
                held: Arc::try_unwrap(used.allocation).map_or(Held::ByCaller(weak), Held::ByGraph),
                spans: merged(used.spans),
                is_made_here: used.is_made_here,
            }
        };
        Ok(Graph {
            executable,
            needs: self.buffers.into_values().map(need).collect(),
            modules: self.modules.into_values().collect(),
            device: self.device,
            fault: None,
        })
    }
}

/// The fewest spans that read and write the same bytes, with the reads first.
fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable_by_key(|span| (span.writes, span.addresses.start));
    spans.dedup_by(|next, kept| {
        let joins = next.writes == kept.writes && next.addresses.start <= kept.addresses.end;
        if joins {
            kept.addresses.end = kept.addresses.end.max(next.addresses.end);
        }
        joins
    });
    spans.shrink_to_fit();
    spans
}
