//! Queues of work, and points in them.

use std::fmt;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use cust::stream::StreamFlags;
use cust::sys::{self, CUevent, CUevent_flags, CUstream};

use crate::context::{Context, call, from_cust};
use crate::driver::Status;
use crate::graph::capture;
use crate::{Device, Result};

/// A queue whose work runs in order, and may overlap that of other streams.
///
/// Buffers need no events: work that uses one waits for any conflicting work on other streams.
/// Clones are the same queue, and dropping the last one waits for its work.
#[derive(Clone)]
pub struct Stream(Arc<Owner>);

/// Drains the queue before letting go of it, so that a queue which is gone has no work in flight.
struct Owner(Arc<Queue>);

pub(crate) struct Queue {
    /// Never 0, and never used twice.
    pub(crate) id: u64,
    context: &'static Context,
    cust: cust::stream::Stream,
}

impl Stream {
    pub(crate) fn new(context: &'static Context) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        context.bind()?;
        // With these flags, work on CUDA's null stream runs between the work of all our streams.
        // Writing a global relies on that, and so do plain `cust`'s copies.
        let cust = cust::stream::Stream::new(StreamFlags::DEFAULT, None);
        Ok(Self(Arc::new(Owner(Arc::new(Queue {
            id: NEXT_ID.fetch_add(1, Relaxed),
            context,
            cust: from_cust("cuStreamCreate", cust)?,
        })))))
    }

    /// A handle to the device whose buffers and kernels use this stream.
    pub fn device(&self) -> Device {
        Device::with_stream(self.clone())
    }

    /// Waits for the work queued so far.
    pub fn synchronize(&self) -> Result<()> {
        self.queue().synchronize()
    }

    /// Marks the end of the work queued so far.
    pub fn record(&self) -> Result<Event> {
        capture::refuse("an event")?;
        self.queue().record(CUevent_flags::CU_EVENT_DEFAULT)
    }

    /// Makes later work on this stream wait for `event`. The host does not wait.
    pub fn wait(&self, event: &Event) -> Result<()> {
        capture::refuse("a wait for an event")?;
        // SAFETY: both are alive.
        unsafe { call!(self.context(), cuStreamWaitEvent(self.raw(), event.raw, 0)) }
    }

    /// The stream as plain `cust` has it.
    pub fn as_cust(&self) -> &cust::stream::Stream {
        &self.queue().cust
    }

    /// Makes later work on this stream wait for all that `other` holds now.
    pub(crate) fn follow(&self, other: &Queue) -> Result<()> {
        self.wait(&other.record(CUevent_flags::CU_EVENT_DISABLE_TIMING)?)
    }

    #[inline]
    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.0.0
    }

    #[inline]
    pub(crate) fn context(&self) -> &'static Context {
        self.queue().context
    }

    #[inline]
    pub(crate) fn raw(&self) -> CUstream {
        self.queue().cust.as_inner()
    }
}

impl Queue {
    fn record(&self, flags: CUevent_flags) -> Result<Event> {
        let (context, mut raw) = (self.context, ptr::null_mut());
        // SAFETY: the stream is alive, and `Event` takes over the new event.
        unsafe {
            call!(context, cuEventCreate(&mut raw, flags as u32))?;
            let event = Event { context, raw };
            call!(context, cuEventRecord(raw, self.cust.as_inner()))?;
            Ok(event)
        }
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(self.context, cuStreamSynchronize(self.cust.as_inner())) }
    }

    /// Fails, without waiting, if a kernel's panic or fault has spoilt the context.
    pub(crate) fn expect_no_fault(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        is_done(unsafe { call!(self.context, cuStreamQuery(self.cust.as_inner())) }).map(drop)
    }

    /// Waits where no error can be returned. Going through `cust` prints a panic that nobody saw.
    pub(crate) fn drain(&self) {
        _ = self.context.bind();
        _ = self.cust.synchronize();
    }
}

/// The answer to a query of a stream or an event.
fn is_done(query: Result<()>) -> Result<bool> {
    match query {
        Err(error) if error.status() == Some(Status::NOT_READY) => Ok(false),
        result => result.map(|()| true),
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.drain();
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.queue().id)
    }
}

/// A point in a stream, made by [`Stream::record`].
pub struct Event {
    context: &'static Context,
    raw: CUevent,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}
// SAFETY: as for `Send`.
unsafe impl Sync for Event {}

impl Event {
    /// Waits until the stream has reached this point.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(self.context, cuEventSynchronize(self.raw)) }
    }

    /// Whether the stream has reached this point.
    pub fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event is alive.
        is_done(unsafe { call!(self.context, cuEventQuery(self.raw)) })
    }

    /// Waits for both events, and gives the device's time from `start` to this one, or zero if
    /// this one came first.
    pub fn since(&self, start: &Event) -> Result<Duration> {
        self.context.accept("an event", start.context)?;
        start.synchronize()?;
        self.synchronize()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive.
        unsafe {
            call!(
                self.context,
                cuEventElapsedTime(&mut milliseconds, start.raw, self.raw)
            )
        }?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds).max(0.0) / 1e3,
        ))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        _ = self.context.bind();
        // SAFETY: the event is ours, and the driver keeps it for as long as a stream waits on it.
        unsafe { sys::cuEventDestroy_v2(self.raw) };
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({:p})", self.raw)
    }
}
