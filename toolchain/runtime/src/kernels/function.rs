//! One kernel of a loaded module, and the limits on its launches.

use std::ffi::CString;
use std::hint::cold_path;
use std::ptr;
use std::sync::Arc;

use cuda_std::launch::Kernel;
use cust::sys::{CUfunction, CUfunction_attribute};

use super::program::Program;
use super::{Dims, Launch, Module};
use crate::context::{Context, call};
use crate::placement::{Geometry, resident_clusters};
use crate::{Error, Result};

pub(super) struct Function {
    context: &'static Context,
    pub(super) module: Arc<Module>,
    pub(super) raw: CUfunction,
    /// What the driver allows, given the kernel's registers and launch bound.
    max_threads: u64,
    /// Whether its launches can overlap others. Code for an older architecture would not wait.
    pub(super) can_overlap: bool,
    static_shared_bytes: usize,
    max_dynamic_shared_bytes: usize,
}

// SAFETY: the driver lets any thread use a function.
unsafe impl Send for Function {}
// SAFETY: as for `Send`.
unsafe impl Sync for Function {}

impl Function {
    pub(super) fn find(program: &Program, name: &str) -> Result<Self> {
        use CUfunction_attribute::*;
        let missing = || Error::MissingKernel {
            kernel: name.into(),
            module: program.title.clone(),
        };
        let symbol = CString::new(name).map_err(|_| missing())?;
        let module = program.module_with(name)?;
        let (context, mut raw) = (module.context, ptr::null_mut());
        // SAFETY: the module is loaded.
        unsafe {
            call!(
                context,
                cuModuleGetFunction(&mut raw, module.raw, symbol.as_ptr())
            )
        }
        .map_err(|error| error.or_if_not_found(missing))?;
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the function is loaded.
            unsafe { call!(context, cuFuncGetAttribute(&mut value, which, raw)) }.map(|()| value)
        };
        let static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as usize;
        let dynamic = context
            .properties
            .max_shared_memory
            .saturating_sub(static_shared_bytes);
        // This only lifts a limit. A launch is given no more shared memory than it asks for.
        let lifted = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is loaded.
        unsafe { call!(context, cuFuncSetAttribute(raw, lifted, dynamic as i32)) }?;
        Ok(Self {
            context,
            module,
            raw,
            max_threads: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as u64,
            can_overlap: !context.simulated && attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION)? >= 90,
            static_shared_bytes,
            max_dynamic_shared_bytes: dynamic,
        })
    }

    /// The grid and the block, checked against every limit, unless no thread runs.
    #[inline(always)]
    pub(super) fn shape(&self, kernel: &Kernel, launch: &Launch) -> Result<Option<(Dims, Dims)>> {
        let device = &self.context.properties;
        let max_threads = self
            .max_threads
            .min(kernel.max_threads.map_or(u64::MAX, u64::from));
        let Some((mut grid, block)) = launch.shape(max_threads) else {
            cold_path();
            return Ok(None);
        };
        if block.product() > max_threads || !block.fits(device.max_block) {
            return Err(self.block_too_large(kernel, block, max_threads));
        }
        if let Some(blocks) = launch.cluster_for(kernel) {
            cold_path();
            grid = self.grid_of_clusters(kernel, launch, grid, blocks)?;
        }
        if !grid.fits(device.max_grid) {
            cold_path();
            return Err(Error::GridTooLarge {
                kernel: kernel.name,
                grid,
                limit: device.max_grid,
            });
        }
        // Past this the count of threads wraps, and `Each` would give one element to two of them.
        if grid.product().saturating_mul(block.product()) > i64::MAX as u64 {
            cold_path();
            return Err(Error::TooManyThreads {
                kernel: kernel.name,
                grid,
                block,
            });
        }
        if launch.shared_bytes > self.max_dynamic_shared_bytes {
            cold_path();
            return Err(Error::TooMuchSharedMemory {
                kernel: kernel.name,
                dynamic: launch.shared_bytes,
                fixed: self.static_shared_bytes,
                limit: device.max_shared_memory,
            });
        }
        if launch.is_by_occupancy() {
            cold_path();
            return self
                .shape_by_occupancy(kernel, launch, max_threads)
                .map(Some);
        }
        Ok(Some((grid, block)))
    }

    /// `grid`, as a whole number of clusters of so many `blocks`.
    fn grid_of_clusters(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        grid: Dims,
        blocks: usize,
    ) -> Result<Dims> {
        let cause = match blocks as u64 {
            0 | 9.. => "a cluster has 1 to 8".into(),
            size if let Some(own) = kernel.cluster.filter(|&own| u64::from(own) != size) => {
                format!("it declares clusters of {own}")
            }
            2.. if self.context.properties.architecture.major < 9 => {
                "the device is older than sm_90".into()
            }
            size if launch.has_own_grid() && !grid.x.is_multiple_of(size) => {
                format!("they do not divide its grid of {grid}")
            }
            size => {
                let x = grid.x.div_ceil(size).saturating_mul(size);
                return Ok(Dims { x, ..grid });
            }
        };
        Err(Error::Cluster {
            kernel: kernel.name,
            blocks,
            cause,
        })
    }

    /// The launch's shared memory and clusters, and its block if it has one, are within the limits.
    fn shape_by_occupancy(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        max_threads: u64,
    ) -> Result<(Dims, Dims)> {
        let block = match launch.block {
            Some(block) => block,
            None => self.fullest_block(launch.shared_bytes, max_threads)?,
        };
        Ok((self.resident_blocks(kernel, launch, block)?.into(), block))
    }

    /// The block that keeps the most threads resident.
    fn fullest_block(&self, shared: usize, max_threads: u64) -> Result<Dims> {
        let (mut grid, mut block, limit) = (0, 0, max_threads as i32);
        // SAFETY: the function is loaded.
        unsafe {
            call!(
                self.context,
                cuOccupancyMaxPotentialBlockSize(
                    &mut grid, &mut block, self.raw, None, shared, limit
                )
            )
        }?;
        Ok(block.into())
    }

    /// Checks that all the blocks of a cooperative launch run at once.
    #[cold]
    pub(super) fn expect_resident(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        geometry: Geometry,
    ) -> Result<()> {
        let (grid, block) = (Dims::from(geometry.grid), Dims::from(geometry.block));
        let limit = self.resident_blocks(kernel, launch, block)?;
        if grid.product() <= limit as u64 {
            return Ok(());
        }
        Err(Error::CooperativeGridTooLarge {
            kernel: kernel.name,
            grid,
            limit,
        })
    }

    #[cold]
    fn block_too_large(&self, kernel: &Kernel, block: Dims, max_threads: u64) -> Error {
        let device = &self.context.properties;
        let (limit, cause) = if block.product() <= max_threads {
            (device.max_block, "the device")
        } else if max_threads == device.max_threads as u64 {
            (max_threads.into(), "the device")
        } else if kernel.max_threads.map(u64::from) == Some(max_threads) {
            (max_threads.into(), "its launch bound")
        } else {
            (max_threads.into(), "its use of registers")
        };
        Error::BlockTooLarge {
            kernel: kernel.name,
            block,
            limit,
            cause,
        }
    }

    /// How many such blocks the whole device holds at once. The launch has passed `shape`.
    pub(super) fn resident_blocks(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        block: Dims,
    ) -> Result<usize> {
        let (threads, shared_bytes) = (block.product() as usize, launch.shared_bytes);
        if let Some(size @ 2..) = launch.cluster_for(kernel) {
            let cluster = [size, threads, shared_bytes].map(|it| it as u32);
            // SAFETY: the function is loaded.
            return match unsafe { resident_clusters(self.context, self.raw, cluster) }? {
                0 => Err(Error::Cluster {
                    kernel: kernel.name,
                    blocks: size,
                    cause: "the device has no room for one".into(),
                }),
                clusters => Ok(size * clusters),
            };
        }
        let mut blocks = 0;
        // SAFETY: the function is loaded.
        unsafe {
            call!(
                self.context,
                cuOccupancyMaxActiveBlocksPerMultiprocessor(
                    &mut blocks,
                    self.raw,
                    threads as i32,
                    shared_bytes
                )
            )
        }?;
        Ok(blocks as usize * self.context.properties.multiprocessors)
    }
}
