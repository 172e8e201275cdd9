//! Graphs of launches, copies and fills.
//!
//! A node can depend only on earlier ones, so a graph runs in the order in which it was built.

use std::sync::{Arc, Mutex};

use super::context::current;
use super::launch::{Request, parameters};
use super::memory::{HOST, copy, fill};
use super::module::kernel;
use super::stream::stream;
use super::{Code, Handles, Outcome, put};

#[derive(Clone)]
enum Node {
    Launch(Request, Vec<u8>),
    Copy(Copy3d),
    Fill(Fill),
}

/// The handles of each graph's nodes, which rise.
static GRAPHS: Handles<Vec<usize>> = Handles::new();
static NODES: Handles<Node> = Handles::new();
/// Launches of one executable graph never overlap.
static EXECUTABLES: Handles<Arc<Mutex<Vec<Node>>>> = Handles::new();

/// A `CUDA_KERNEL_NODE_PARAMS`.
#[repr(C)]
struct Launch {
    function: usize,
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_shared: u32,
    list: *const *const u8,
    extra: *const usize,
}

/// A `CUDA_MEMCPY3D`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Copy3d {
    from: Side,
    to: Side,
    extent: [u64; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Side {
    corner: [u64; 3],
    level: u64,
    memory_type: u32,
    host: u64,
    device: u64,
    array: [usize; 2],
    pitches: [u64; 2],
}

/// A `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Fill {
    address: u64,
    pitch: u64,
    value: u32,
    element_bytes: u32,
    width: u64,
    height: u64,
}

impl Side {
    fn start(&self) -> (u32, u64) {
        let base = match self.memory_type {
            HOST => self.host,
            _ => self.device,
        };
        (self.memory_type, base.wrapping_add(self.corner[0]))
    }
}

impl Node {
    /// The host memory of a copy must still be valid.
    unsafe fn run(&self, queue: usize) -> Outcome {
        match *self {
            Self::Launch(mut request, ref bytes) => {
                request.queue = queue;
                let len = bytes.len();
                let extra = [1, bytes.as_ptr() as usize, 2, &raw const len as usize, 0];
                // SAFETY: `extra` names a buffer and its size.
                unsafe { request.launch(std::ptr::null(), extra.as_ptr()) }
            }
            // SAFETY: the caller's promise.
            Self::Copy(Copy3d { from, to, extent }) => unsafe {
                copy(to.start(), from.start(), extent[0], queue)
            },
            Self::Fill(node) => match node.element_bytes {
                1 => fill(node.address, node.value as u8, node.width, queue),
                2 => fill(node.address, node.value as u16, node.width, queue),
                _ => fill(node.address, node.value, node.width, queue),
            },
        }
    }
}

/// There must be `count` handles at `after`.
unsafe fn add(graph: usize, after: *const usize, count: usize, node: Node) -> Outcome<usize> {
    GRAPHS.with(graph, |nodes| {
        // SAFETY: the caller's promise.
        if (0..count).any(|at| nodes.binary_search(unsafe { &*after.add(at) }).is_err()) {
            return Err(Code::InvalidValue.because("a node depends on one outside its graph"));
        }
        Ok(*nodes.push_mut(NODES.add(node)))
    })?
}

fn expect_one_row(is_one_row: bool) -> Outcome {
    let lack = "the simulator's graphs copy and fill in one dimension only";
    is_one_row.ok_or_else(|| Code::NotSupported.because(lack))
}

exports! {
    fn cuGraphCreate(graph: *mut usize, _flags: u32) { put(graph, GRAPHS.add(Vec::new()))? }
    fn cuGraphDestroy(graph: usize) { GRAPHS.remove(graph)?.into_iter().try_for_each(|node| NODES.remove(node).map(drop))? }
    fn cuGraphAddKernelNode(node: *mut usize, graph: usize, after: *const usize, count: usize, launch: *const Launch) {
        let &Launch { function, grid, block, dynamic_shared, list, extra } = launch.as_ref().ok_or(Code::InvalidValue)?;
        let bytes = parameters(&*kernel(function)?, list, extra).ok_or(Code::InvalidValue)?;
        let request = Request::new(function, [grid, block], dynamic_shared, 0);
        put(node, add(graph, after, count, Node::Launch(request, bytes))?)?
    }
    fn cuGraphKernelNodeSetAttribute(node: usize, which: u32, value: *const u32) {
        NODES.with(node, |node| match node {
            Node::Launch(request, _) if !value.is_null() => request.set(which, value),
            _ => Err(Code::InvalidValue.into()),
        })??
    }
    fn cuGraphAddMemcpyNode(
        node: *mut usize, graph: usize, after: *const usize, count: usize, request: *const Copy3d, _context: usize,
    ) {
        let request = *request.as_ref().ok_or(Code::InvalidValue)?;
        expect_one_row(request.extent[1..] == [1; 2] && [request.from, request.to].iter().all(|side| side.corner[1..] == [0; 2]))?;
        put(node, add(graph, after, count, Node::Copy(request))?)?
    }
    fn cuGraphAddMemsetNode(
        node: *mut usize, graph: usize, after: *const usize, count: usize, request: *const Fill, _context: usize,
    ) {
        let request = *request.as_ref().filter(|fill| matches!(fill.element_bytes, 1 | 2 | 4)).ok_or(Code::InvalidValue)?;
        expect_one_row(request.height == 1)?;
        put(node, add(graph, after, count, Node::Fill(request))?)?
    }
    fn cuGraphInstantiate_v2 | cuGraphInstantiateWithFlags(executable: *mut usize, graph: usize) {
        current()?;
        let nodes = GRAPHS.with(graph, |nodes| Outcome::from_iter(nodes.iter().map(|&node| NODES.with(node, |node| node.clone()))))??;
        put(executable, EXECUTABLES.add(Arc::new(Mutex::new(nodes))))?
    }
    fn cuGraphLaunch(executable: usize, queue: usize) {
        stream(queue)?;
        EXECUTABLES.with(executable, |nodes| nodes.clone())?.lock().unwrap().iter().try_for_each(|node| node.run(queue))?
    }
    fn cuGraphExecDestroy(executable: usize) { EXECUTABLES.remove(executable)?; }
}
