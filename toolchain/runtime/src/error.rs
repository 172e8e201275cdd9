//! What can go wrong.

use std::fmt;

use crate::driver::Unavailable;
use crate::{Architecture, Dims, Panic};

/// The result of a runtime call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the runtime, the driver or a kernel. `Debug` prints the message, so that `unwrap`
/// shows it.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[expect(
    missing_docs,
    reason = "each field is explained by its variant's message"
)]
pub enum Error {
    /// There is no device to use.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),

    /// A kernel panicked. On a GPU, every later call in the process fails in the same way.
    #[error(transparent)]
    Panic(Box<Panic>),

    /// The simulator found a bug.
    #[cfg(feature = "sim")]
    #[error(transparent)]
    Fault(Box<warpsmith_sim::Report>),

    /// A driver call failed, for none of the reasons that have a variant of their own.
    #[error("{call} failed: {description}")]
    Driver {
        call: &'static str,
        code: u32,
        description: String,
    },

    /// The driver is too old to have a function.
    #[error("the driver has no function `{name}`")]
    MissingFunction { name: String },

    /// No device has this number.
    #[error("there is no device {ordinal}: the driver shows {count}, numbered from 0")]
    NoSuchDevice { ordinal: u32, count: u32 },

    /// An allocation does not fit.
    #[error(
        "out of device memory: {} requested, with {} of {} free",
        Bytes(*requested), Bytes(*free as u128), Bytes(*total as u128)
    )]
    OutOfMemory {
        requested: u128,
        free: usize,
        total: usize,
    },

    /// Pinned or unified memory does not fit.
    #[error("out of pinned or unified memory: {} requested", Bytes(*requested))]
    OutOfHostMemory { requested: u128 },

    /// The device cannot share unified memory safely.
    #[error(
        "on this device the host cannot touch unified memory while any kernel runs: \
         use pinned memory instead"
    )]
    NoUnifiedMemory,

    /// Another library's memory cannot become a buffer.
    #[error("cannot adopt {len} elements at {address:#x}: {problem}")]
    ForeignMemory {
        address: u64,
        len: usize,
        problem: &'static str,
    },

    /// A capture met something that a graph cannot hold.
    #[error("{what} cannot be captured in a graph: move it before or after the capture")]
    NotCapturable { what: &'static str },

    /// A replay was not given a buffer that its graph uses.
    #[error("the graph {verb} {bytes} bytes at {address:#x}, which were not lent to it: {remedy}")]
    NotLent {
        verb: &'static str,
        address: u64,
        bytes: u64,
        remedy: &'static str,
    },

    /// A buffer was used before the graph that initialises it ran.
    #[error("a buffer that was made during a capture has no contents until its graph is replayed")]
    NotYetReplayed,

    /// The two sides of a copy differ in length.
    #[error("cannot copy {from} elements into {to}")]
    LengthMismatch { from: usize, to: usize },

    /// Matrices cannot be described to the tensor memory accelerator.
    #[error(
        "no tensor map has extents {extents:?} and strides {strides:?} in {len} elements: {problem}"
    )]
    TensorMap {
        extents: [usize; 3],
        strides: [usize; 2],
        len: usize,
        problem: &'static str,
    },

    /// Memory or kernels of one device were used on another.
    #[error("{what} on device {owner} cannot be used on device {user}")]
    WrongDevice {
        what: &'static str,
        owner: u32,
        user: u32,
    },

    /// None of an image's architectures runs on the device.
    #[error("`{module}` was built for {built}, and none of these runs on this {device} device")]
    NoArchitecture {
        module: &'static str,
        built: String,
        device: Architecture,
    },

    /// The driver predates the PTX's version.
    #[error(
        "`{module}` is PTX {version}, too new for this CUDA {}.{} driver: \
         update the driver, or build for an older architecture\n{log}",
        driver / 1000, driver % 1000 / 10
    )]
    PtxTooNew {
        module: &'static str,
        version: String,
        driver: u32,
        log: String,
    },

    /// The driver's compiler refused a module.
    #[error("`{module}` was rejected: {description}\n{log}")]
    Rejected {
        module: &'static str,
        description: String,
        log: String,
    },

    /// The loaded code has no such kernel.
    #[error("there is no kernel `{kernel}` in {module}")]
    MissingKernel { kernel: String, module: String },

    /// The host and the device disagree on a kernel's parameters.
    #[error(
        "the kernel `{kernel}` in {module} is not the one that the host was compiled against: \
         its path, its signature or a parameter's layout differs"
    )]
    DifferentKernel {
        kernel: &'static str,
        module: String,
    },

    /// The loaded code has no such global.
    #[error("there is no global `{name}` in {module}")]
    MissingGlobal { name: String, module: String },

    /// A global has another size than the host's type.
    #[error("the global `{name}` has {device} bytes, but the host's value has {host}")]
    GlobalSize {
        name: String,
        device: usize,
        host: usize,
    },

    /// A block has too many threads.
    #[error("`{kernel}` cannot run in blocks of {block} threads: {cause} allows {limit}")]
    BlockTooLarge {
        kernel: &'static str,
        block: Dims,
        limit: Dims,
        cause: &'static str,
    },

    /// A grid has too many blocks.
    #[error("`{kernel}` cannot run in a grid of {grid} blocks: the device allows {limit}")]
    GridTooLarge {
        kernel: &'static str,
        grid: Dims,
        limit: Dims,
    },

    /// A launch's blocks cannot be grouped as it or its kernel asks.
    #[error("`{kernel}` cannot run in clusters of {blocks} blocks: {cause}")]
    Cluster {
        kernel: &'static str,
        blocks: usize,
        cause: String,
    },

    /// A launch has more threads than can be numbered.
    #[error("`{kernel}` cannot run in {grid} blocks of {block}: a launch has under 2^63 threads")]
    TooManyThreads {
        kernel: &'static str,
        grid: Dims,
        block: Dims,
    },

    /// A block asks for too much shared memory.
    #[error(
        "`{kernel}` asks for {dynamic} bytes of dynamic shared memory beside {fixed} of static, \
         but a block has {limit} in all"
    )]
    TooMuchSharedMemory {
        kernel: &'static str,
        dynamic: usize,
        fixed: usize,
        limit: usize,
    },

    /// The blocks of a cooperative launch cannot all run at once.
    #[error(
        "`{kernel}` cannot run cooperatively in {grid} blocks: \
         the device holds {limit} of them at once"
    )]
    CooperativeGridTooLarge {
        kernel: &'static str,
        grid: Dims,
        limit: usize,
    },

    /// Timings were asked of the simulator.
    #[error("benchmarks need a GPU: the simulator's times say nothing about one")]
    SimulatedTiming,
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

struct Bytes(u128);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} bytes ({:.2} GiB)",
            self.0,
            self.0 as f64 / f64::from(1 << 30)
        )
    }
}
