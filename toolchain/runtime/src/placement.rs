//! When and where a launch's blocks run, in the driver's attributes. These are newer than `cust`.

use std::ffi::c_void;
use std::ptr;

use cust::sys::{CUfunction, CUgraphNode, CUstream};
use smallvec::SmallVec;

use crate::context::{Context, call_newer};
use crate::{Result, Stream};

const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSION: u32 = 4;
const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;

/// A launch's grid, its block and each block's dynamic shared memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

/// What a launch asks for beside its [`Geometry`].
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    /// The blocks along x in each cluster. With 1, the kernel's own number holds.
    pub cluster: u32,
    pub cooperative: bool,
    /// May start before the launch ahead has ended.
    pub overlapping: bool,
}

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    geometry: Geometry,
    stream: CUstream,
    attributes: *const Attribute,
    attribute_count: u32,
}

impl Config {
    fn new(geometry: Geometry, stream: CUstream, attributes: &[Attribute]) -> Self {
        Self {
            geometry,
            stream,
            attributes: attributes.as_ptr(),
            attribute_count: attributes.len() as u32,
        }
    }
}

impl Attribute {
    fn new(id: u32, start: [u32; 3]) -> Self {
        let mut value = [0; 16];
        value[..3].copy_from_slice(&start);
        Self {
            id,
            padding: 0,
            value,
        }
    }

    fn cluster(blocks: u32) -> Self {
        Self::new(CLUSTER_DIMENSION, [blocks, 1, 1])
    }
}

impl Placement {
    /// Whether `cuLaunchKernel` is enough.
    #[inline]
    pub(crate) fn is_plain(self) -> bool {
        self.cluster == 1 && !self.cooperative && !self.overlapping
    }

    fn attributes(self) -> SmallVec<Attribute, 3> {
        let flag = |id, is_set: bool| is_set.then(|| Attribute::new(id, [1, 0, 0]));
        let wanted = [
            (self.cluster > 1).then(|| Attribute::cluster(self.cluster)),
            flag(COOPERATIVE, self.cooperative),
            flag(PROGRAMMATIC_STREAM_SERIALIZATION, self.overlapping),
        ];
        wanted.into_iter().flatten().collect()
    }

    /// # Safety
    ///
    /// As for `cuLaunchKernel`, and for [`Launch::overlapping`](crate::Launch::overlapping).
    pub(crate) unsafe fn launch(
        self,
        stream: &Stream,
        function: CUfunction,
        geometry: Geometry,
        parameters: *mut *mut c_void,
    ) -> Result<()> {
        let attributes = self.attributes();
        let config = Config::new(geometry, stream.raw(), &attributes);
        // SAFETY: the caller's promise.
        unsafe {
            call_newer! { stream.context(), cuLaunchKernelEx(
                &config => &Config,
                function => CUfunction,
                parameters => *mut *mut c_void,
                ptr::null_mut() => *mut *mut c_void,
            ) }
        }
    }

    /// Places a graph's launch likewise, except that it waits for the one ahead.
    ///
    /// # Safety
    ///
    /// The node is a launch in a graph of this context.
    pub(crate) unsafe fn apply(mut self, context: &Context, node: CUgraphNode) -> Result<()> {
        self.overlapping = false;
        // SAFETY: the caller's promise.
        self.attributes().iter().try_for_each(|attribute| unsafe {
            call_newer! { context, cuGraphKernelNodeSetAttribute(
                node => CUgraphNode,
                attribute.id => u32,
                &attribute.value => &[u32; 16],
            ) }
        })
    }
}

/// How many clusters of `blocks` blocks the device runs at once.
///
/// # Safety
///
/// The function is loaded in this context.
pub(crate) unsafe fn resident_clusters(
    context: &Context,
    function: CUfunction,
    [blocks, threads, shared_bytes]: [u32; 3],
) -> Result<usize> {
    let (attributes, mut count) = ([Attribute::cluster(blocks)], 0);
    let geometry = Geometry {
        grid: [blocks, 1, 1],
        block: [threads, 1, 1],
        shared_bytes,
    };
    let config = Config::new(geometry, ptr::null_mut(), &attributes);
    // SAFETY: the caller's promise.
    unsafe {
        call_newer! { context, cuOccupancyMaxActiveClusters(
            &mut count => &mut i32,
            function => CUfunction,
            &config => &Config,
        ) }
    }?;
    Ok(count as usize)
}
