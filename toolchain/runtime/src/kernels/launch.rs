//! The shape of a launch.

use std::fmt;
use std::hint::cold_path;

use cuda_std::launch::Kernel;

/// The threads in a block that the runtime chooses: enough to fill a multiprocessor with a few
/// blocks, and few enough for a kernel that uses every register.
const USUAL_THREADS: u64 = 256;
const WARP: u64 = 32;

/// An extent in up to three dimensions, made from an integer, or an array or tuple of two or three.
///
/// A negative number counts as too large for any launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dims {
    /// The extent along which threads are adjacent.
    pub x: u64,
    /// The second extent.
    pub y: u64,
    /// The third extent.
    pub z: u64,
}

impl Dims {
    #[inline]
    fn new(x: impl TryInto<u64>, y: impl TryInto<u64>, z: impl TryInto<u64>) -> Self {
        Self {
            x: x.try_into().unwrap_or(u64::MAX),
            y: y.try_into().unwrap_or(u64::MAX),
            z: z.try_into().unwrap_or(u64::MAX),
        }
    }

    #[inline]
    pub(super) fn product(self) -> u64 {
        self.x.saturating_mul(self.y).saturating_mul(self.z)
    }

    #[inline]
    pub(super) fn fits(self, limit: Self) -> bool {
        self.x <= limit.x && self.y <= limit.y && self.z <= limit.z
    }
}

macro_rules! dims_from_integer {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Dims {
            #[inline]
            fn from(x: $integer) -> Self {
                Self::new(x, 1, 1)
            }
        }
    )*};
}

dims_from_integer!(i32, u32, u64, usize);

impl<X: TryInto<u64>, Y: TryInto<u64>> From<(X, Y)> for Dims {
    fn from((x, y): (X, Y)) -> Self {
        Self::new(x, y, 1)
    }
}

impl<X: TryInto<u64>, Y: TryInto<u64>, Z: TryInto<u64>> From<(X, Y, Z)> for Dims {
    fn from((x, y, z): (X, Y, Z)) -> Self {
        Self::new(x, y, z)
    }
}

impl<T: TryInto<u64>> From<[T; 2]> for Dims {
    fn from([x, y]: [T; 2]) -> Self {
        Self::new(x, y, 1)
    }
}

impl<T: TryInto<u64>> From<[T; 3]> for Dims {
    fn from([x, y, z]: [T; 3]) -> Self {
        Self::new(x, y, z)
    }
}

impl fmt::Display for Dims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { x, y: 1, z: 1 } => write!(f, "{x}"),
            Self { x, y, z: 1 } => write!(f, "{x} × {y}"),
            Self { x, y, z } => write!(f, "{x} × {y} × {z}"),
        }
    }
}

/// How many threads run a kernel, and how they are grouped. With no threads, nothing runs.
///
/// ```
/// use warpsmith::Launch;
///
/// let (width, height) = (1920, 1080);
/// let per_pixel = Launch::over((width, height));
/// let tiled = Launch::over((width, height)).block((16, 16)).shared_bytes(64 * 1024);
/// let by_hand = Launch::new(132, 384);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Launch {
    size: Size,
    pub(super) block: Option<Dims>,
    /// The shape for most kernels. It is worked out where the launch is written, since much of it is
    /// constant there.
    usual: Option<(Dims, Dims)>,
    pub(super) shared_bytes: usize,
    pub(super) cluster: Option<usize>,
    pub(super) cooperative: bool,
    pub(super) overlapping: bool,
}

#[derive(Clone, Copy, Debug)]
enum Size {
    Threads(Dims),
    Blocks(Dims),
    ByOccupancy,
}

impl Launch {
    /// At least this many threads along each axis, rounded up to whole blocks of a size that the
    /// kernel allows.
    #[inline]
    pub fn over(threads: impl Into<Dims>) -> Self {
        Self::of(Size::Threads(threads.into()))
    }

    #[inline(always)]
    fn of(size: Size) -> Self {
        Self {
            size,
            block: None,
            usual: size.shape(None, USUAL_THREADS),
            shared_bytes: 0,
            cluster: None,
            cooperative: false,
            overlapping: false,
        }
    }

    /// A grid of this many blocks, each of this many threads.
    #[inline]
    pub fn new(grid: impl Into<Dims>, block: impl Into<Dims>) -> Self {
        Self::of(Size::Blocks(grid.into())).block(block)
    }

    /// As many blocks as the device runs at once, of the size that keeps the most threads resident,
    /// given the kernel's registers and shared memory. [`block`](Self::block) fixes the size.
    ///
    /// It suits kernels that loop over their work, as those with an `Each` do, and cooperative ones.
    #[inline]
    pub fn by_occupancy() -> Self {
        Self::of(Size::ByOccupancy)
    }

    /// Sets the threads in a block.
    #[inline]
    pub fn block(self, threads: impl Into<Dims>) -> Self {
        let block = Some(threads.into());
        Self {
            block,
            usual: self.size.shape(block, USUAL_THREADS),
            ..self
        }
    }

    /// Gives each block this much dynamic shared memory, up to all that the device has.
    #[inline]
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }

    /// Groups every so many blocks along x, up to 8, into a cluster, from sm_90. A grid that was
    /// given must be a multiple of that, and any other is made one.
    #[inline]
    pub fn cluster(self, blocks: usize) -> Self {
        Self {
            cluster: Some(blocks),
            ..self
        }
    }

    /// Runs all blocks at once, as a grid-wide barrier needs. There must be no more of them than
    /// [`Kernels::resident_blocks`](crate::Kernels::resident_blocks).
    #[inline]
    pub fn cooperative(self) -> Self {
        Self {
            cooperative: true,
            ..self
        }
    }

    /// Lets the kernel start before the one ahead of it in the stream has ended, from sm_90.
    ///
    /// # Safety
    ///
    /// The kernel calls [`wait_for_previous`](cuda_std::overlap::wait_for_previous), and does so
    /// before it touches memory in a way that conflicts with the kernel ahead.
    #[inline]
    pub unsafe fn overlapping(self) -> Self {
        Self {
            overlapping: true,
            ..self
        }
    }

    #[inline]
    pub(super) fn is_by_occupancy(&self) -> bool {
        matches!(self.size, Size::ByOccupancy)
    }

    #[inline]
    pub(super) fn has_own_grid(&self) -> bool {
        matches!(self.size, Size::Blocks(_))
    }

    /// The blocks in each cluster, if the launch or the kernel names a number.
    #[inline]
    pub(super) fn cluster_for(&self, kernel: &Kernel) -> Option<usize> {
        self.cluster
            .or(kernel.cluster.map(|blocks| blocks as usize))
    }

    /// The grid and the block for a kernel that allows `max_threads`, unless no thread runs. A grid
    /// that is left to occupancy counts as one block.
    #[inline(always)]
    pub(super) fn shape(&self, max_threads: u64) -> Option<(Dims, Dims)> {
        if max_threads < USUAL_THREADS && self.block.is_none() {
            cold_path();
            return self.size.shape(None, max_threads);
        }
        self.usual
    }
}

impl Size {
    #[inline(always)]
    fn shape(self, block: Option<Dims>, max_threads: u64) -> Option<(Dims, Dims)> {
        let size = match self {
            Size::Threads(size) | Size::Blocks(size) => size,
            Size::ByOccupancy => Dims::from(1),
        };
        if size.product() == 0 || block.is_some_and(|block| block.product() == 0) {
            cold_path();
            return None;
        }
        let block = block.unwrap_or_else(|| block_over(size, max_threads));
        let grid = match self {
            Size::Blocks(_) | Size::ByOccupancy => size,
            Size::Threads(Dims { x, y, z }) => Dims {
                x: blocks_along(x, block.x),
                y: blocks_along(y, block.y),
                z: blocks_along(z, block.z),
            },
        };
        Some((grid, block))
    }
}

/// `threads.div_ceil(block)`, without the slow division where a shift does.
#[inline]
fn blocks_along(threads: u64, block: u64) -> u64 {
    if block.is_power_of_two() {
        ((threads - 1) >> block.trailing_zeros()) + 1
    } else {
        cold_path();
        threads.div_ceil(block)
    }
}

/// Gives a warp to the x axis, so that its accesses coalesce, then fills y, z and the rest of x.
#[inline]
fn block_over(threads: Dims, max_threads: u64) -> Dims {
    const MAX_Z: u64 = 64;
    let budget = 1u64 << max_threads.clamp(1, USUAL_THREADS).ilog2();
    if (threads.y, threads.z) == (1, 1) {
        return Dims::from(budget);
    }
    let take = |extent: u64, most: u64| extent.min(most).next_power_of_two();
    let rows = budget >> take(threads.x, WARP.min(budget)).ilog2();
    let y = take(threads.y, rows);
    let z = take(threads.z, (rows >> y.ilog2()).min(MAX_Z));
    Dims {
        x: budget >> (y * z).ilog2(),
        y,
        z,
    }
}
