//! Memory that launches need for a moment, kept so that the next call need not allocate it.

use std::any::Any;
use std::sync::{Arc, Weak};

use bytemuck::Zeroable;
use parking_lot::Mutex;

use crate::graph::capture;
use crate::stream::Queue;
use crate::{Buffer, Device, Error, Kernels, Plain, Result, SliceMut, Stream};

/// The scratch buffers that no call is using.
pub(crate) struct Pool {
    /// Where the buffers are made. A buffer keeps its stream alive, so it is not the user's.
    home: Device,
    idle: Mutex<Vec<Idle>>,
}

struct Idle {
    user: Weak<Queue>,
    /// A `Buffer<T>`.
    buffer: Box<dyn Any + Send>,
}

impl Pool {
    pub(crate) fn new(home: &Device) -> Arc<Self> {
        Arc::new(Self {
            home: home.clone(),
            idle: Mutex::default(),
        })
    }

    fn take<T: Plain + Zeroable>(&self, stream: &Stream, len: usize) -> Result<Box<Buffer<T>>> {
        let mut idle = self.idle.lock();
        let is_kept = |idle: &Idle| {
            idle.user.as_ptr() == Arc::as_ptr(stream.queue()) && idle.buffer.is::<Buffer<T>>()
        };
        let kept = idle.iter().position(is_kept).map(|at| idle.swap_remove(at));
        match kept.and_then(|kept| kept.buffer.downcast::<Buffer<T>>().ok()) {
            Some(buffer) if buffer.len() >= len => Ok(buffer),
            short => {
                idle.retain(|idle| idle.user.strong_count() > 0);
                drop(idle);
                // A quarter more than before, so that slowly growing requests seldom allocate.
                let grown = short.map_or(0, |short| short.len() + short.len() / 4);
                let allocate = |len| capture::paused(|| self.home.zeroed(len));
                let roomy = (grown > len).then(|| allocate(grown).ok()).flatten();
                Ok(Box::new(roomy.map_or_else(|| allocate(len), Ok)?))
            }
        }
    }
}

impl Kernels {
    /// Lends `queue` at least `len` elements of scratch memory, for the launches that it makes.
    ///
    /// Each stream has its own memory for each type `T`, kept until these kernels are dropped. The
    /// elements are zero when it is allocated: at first, when it has to grow, and after `queue`
    /// has failed. Otherwise they are as the last call left them, so a type of one's own can hold
    /// counters that each launch resets for the next. A graph has scratch memory of its own.
    pub fn with_scratch<T, R, E>(
        &self,
        len: usize,
        queue: impl FnOnce(SliceMut<'_, T>) -> Result<R, E>,
    ) -> Result<R, E>
    where
        T: Plain + Zeroable + Send,
        E: From<Error>,
    {
        let of_graph = capture::scratch(&self.loaded.scratch);
        let (pool, stream) = (
            of_graph.as_ref().unwrap_or(&self.loaded.scratch),
            self.device.stream(),
        );
        let mut buffer = pool.take::<T>(stream, len)?;
        let result = queue(buffer.as_mut_slice().on(stream));
        if result.is_err() && of_graph.is_some() {
            // What was recorded before the failure must not spoil the next replay.
            buffer.as_mut_slice().on(stream).zero()?;
        }
        let result = result?;
        let user = Arc::downgrade(stream.queue());
        pool.idle.lock().push(Idle { user, buffer });
        Ok(result)
    }
}
