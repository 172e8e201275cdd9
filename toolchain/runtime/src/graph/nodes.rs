//! The driver's side of a graph.
//!
//! Nodes are added one by one. The driver's own stream capture would be spoilt whenever another
//! thread waited for the device, as dropping kernels does.

use std::ptr;

use cust::sys::{self, CUgraph, CUgraphExec, CUgraphNode, CUmemorytype};

use crate::context::{Context, call};
use crate::placement::Geometry;
use crate::work::Work;
use crate::{Result, Stream};

/// A graph that is being built.
pub(super) struct Nodes {
    context: &'static Context,
    raw: CUgraph,
}

impl Nodes {
    pub(super) fn new(context: &'static Context) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: writes only `raw`.
        unsafe { call!(context, cuGraphCreate(&mut raw, 0)) }?;
        Ok(Self { context, raw })
    }

    /// Adds `work`, to run after some distinct nodes of this graph.
    ///
    /// # Safety
    ///
    /// The work's function, parameters and addresses are valid.
    pub(super) unsafe fn add(&mut self, work: Work, after: &[CUgraphNode]) -> Result<CUgraphNode> {
        let (context, graph, mut node) = (self.context, self.raw, ptr::null_mut());
        let (after, count, owner) = (after.as_ptr(), after.len(), context.cust.as_raw());
        // SAFETY: the caller's promise. The driver copies each description, parameters included.
        unsafe {
            match work {
                Work::Launch {
                    function,
                    geometry:
                        Geometry {
                            grid,
                            block,
                            shared_bytes,
                        },
                    placement,
                    parameters,
                } => {
                    let launch = sys::CUDA_KERNEL_NODE_PARAMS {
                        func: function,
                        gridDimX: grid[0],
                        gridDimY: grid[1],
                        gridDimZ: grid[2],
                        blockDimX: block[0],
                        blockDimY: block[1],
                        blockDimZ: block[2],
                        sharedMemBytes: shared_bytes,
                        kernelParams: parameters,
                        extra: ptr::null_mut(),
                    };
                    call!(
                        context,
                        cuGraphAddKernelNode(&mut node, graph, after, count, &launch)
                    )?;
                    placement.apply(context, node)?;
                }
                Work::Copy { to, from, bytes } => {
                    let copy = one_row(to, from, bytes);
                    call!(
                        context,
                        cuGraphAddMemcpyNode(&mut node, graph, after, count, &copy, owner)
                    )?;
                }
                Work::Zero { to, bytes } => {
                    let fill = sys::CUDA_MEMSET_NODE_PARAMS {
                        dst: to,
                        pitch: 0,
                        value: 0,
                        elementSize: 1,
                        width: bytes,
                        height: 1,
                    };
                    call!(
                        context,
                        cuGraphAddMemsetNode(&mut node, graph, after, count, &fill, owner)
                    )?;
                }
            }
        }
        Ok(node)
    }

    pub(super) fn instantiate(self) -> Result<Executable> {
        let (context, mut raw) = (self.context, ptr::null_mut());
        // SAFETY: the graph is alive.
        unsafe { call!(context, cuGraphInstantiateWithFlags(&mut raw, self.raw, 0)) }?;
        Ok(Executable { context, raw })
    }
}

fn one_row(to: u64, from: u64, bytes: usize) -> sys::CUDA_MEMCPY3D {
    let mut copy = std::mem::MaybeUninit::<sys::CUDA_MEMCPY3D>::zeroed();
    let fields = copy.as_mut_ptr();
    // SAFETY: zero is valid for every field but these two.
    let blank = unsafe {
        (&raw mut (*fields).srcMemoryType).write(CUmemorytype::CU_MEMORYTYPE_UNIFIED);
        (&raw mut (*fields).dstMemoryType).write(CUmemorytype::CU_MEMORYTYPE_UNIFIED);
        copy.assume_init()
    };
    sys::CUDA_MEMCPY3D {
        srcDevice: from,
        dstDevice: to,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
        ..blank
    }
}

impl Drop for Nodes {
    fn drop(&mut self) {
        // SAFETY: the graph is ours, and an executable one does not depend on it.
        unsafe { sys::cuGraphDestroy(self.raw) };
    }
}

/// A graph that is ready to launch.
pub(super) struct Executable {
    context: &'static Context,
    raw: CUgraphExec,
}

// SAFETY: any thread may use a graph, one at a time, and every use takes `&mut self`.
unsafe impl Send for Executable {}
// SAFETY: as for `Send`.
unsafe impl Sync for Executable {}

impl Executable {
    /// # Safety
    ///
    /// The graph's kernels are loaded, and its memory is lent to `stream`.
    pub(super) unsafe fn launch(&mut self, stream: &Stream) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(self.context, cuGraphLaunch(self.raw, stream.raw())) }
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        _ = self.context.bind();
        // SAFETY: the graph is ours, and the driver keeps it until its launches have finished.
        unsafe { sys::cuGraphExecDestroy(self.raw) };
    }
}
