//! The work that a stream runs and a graph records.

use std::ffi::c_void;
use std::ptr;

use cuda_std::launch::Access;
use cust::sys::CUfunction;

use crate::context::call;
use crate::driver::functions as cu;
use crate::graph::capture;
use crate::memory::Allocation;
use crate::placement::{Geometry, Placement};
use crate::{Result, Stream};

/// A launch, a copy or a fill, as the driver takes it.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    Launch {
        function: CUfunction,
        geometry: Geometry,
        placement: Placement,
        parameters: *mut *mut c_void,
    },
    Copy {
        to: u64,
        from: u64,
        bytes: usize,
    },
    Zero {
        to: u64,
        bytes: usize,
    },
}

impl Stream {
    /// Queues `work` after all that conflicts with it, or records it if this thread is capturing.
    ///
    /// # Safety
    ///
    /// The work is sound to run, and uses no buffer beyond `accesses`.
    pub(crate) unsafe fn submit(&self, work: Work, accesses: &[Access<'_>]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match capture::is_on() {
                true => capture::record(self, work, accesses),
                false => self.run(work, accesses),
            }
        }
    }

    /// Queues `work` after all that conflicts with it.
    ///
    /// # Safety
    ///
    /// As for [`submit`](Self::submit).
    #[inline(always)]
    pub(crate) unsafe fn run(&self, work: Work, accesses: &[Access<'_>]) -> Result<()> {
        let id = self.queue().id;
        if accesses
            .iter()
            .any(|access| access.region.sole_user.get() != id)
        {
            self.acquire(accesses)?;
        }
        let (context, stream) = (self.context(), self.raw());
        // SAFETY: the caller's promise, and the buffers stay allocated and free of conflicting
        // work until the stream is past this.
        unsafe {
            match work {
                Work::Launch {
                    function,
                    geometry,
                    placement,
                    parameters,
                } => {
                    if !placement.is_plain() {
                        return placement.launch(self, function, geometry, parameters);
                    }
                    let ([gx, gy, gz], [bx, by, bz]) = (geometry.grid, geometry.block);
                    let (shared, extra) = (geometry.shared_bytes, ptr::null_mut());
                    context.call("cuLaunchKernel", move || {
                        cu::cuLaunchKernel(
                            function, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra,
                        )
                    })
                }
                Work::Copy { to, from, bytes } => {
                    call!(context, cuMemcpyAsync(to, from, bytes, stream))
                }
                Work::Zero { to, bytes } => call!(context, cuMemsetD8Async(to, 0, bytes, stream)),
            }
        }
    }

    #[cold]
    fn acquire(&self, accesses: &[Access<'_>]) -> Result<()> {
        let acquire =
            |access: &Access<'_>| Allocation::acquire(self, &access.region, access.writes);
        accesses.iter().try_for_each(acquire)
    }
}
