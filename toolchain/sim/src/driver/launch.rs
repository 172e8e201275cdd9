//! Launches, and the limits that a GPU would hold them to.

use std::sync::atomic::Ordering::Relaxed;

use super::context::current;
use super::device::device;
use super::module::{kernel, occupancy};
use super::stream::stream;
use super::{Code, Outcome, put};
use crate::Settings;
use crate::device::{MAX_BLOCK, MAX_GRID};
use crate::machine::{Launch, Shape};
use crate::memory::{self, Origin};
use crate::program::Kernel;

const MAX_CLUSTER_BLOCKS: u32 = 16;
const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSION: u32 = 4;

/// A `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_shared: u32,
    queue: usize,
    attributes: *const Attribute,
    attribute_count: u32,
}

/// A `CUlaunchAttribute`.
#[repr(C)]
struct Attribute {
    id: u32,
    value: [u64; 8],
}

/// What is wrong with a launch's shape, if anything.
fn objection(
    kernel: &Kernel,
    &Shape {
        grid,
        block,
        cluster,
        dynamic_shared,
        ..
    }: &Shape,
) -> Option<String> {
    let within = |extent: [u32; 3], limit: [u32; 3]| {
        (0..3).all(|axis| (1..=limit[axis]).contains(&extent[axis]))
    };
    let (max_threads, max_shared) = (
        kernel.max_threads(),
        kernel.max_dynamic_shared.load(Relaxed),
    );
    Some(if !within(grid, MAX_GRID) {
        format!("a grid of {grid:?} blocks is empty or exceeds {MAX_GRID:?}")
    } else if !within(block, MAX_BLOCK) || block.iter().product::<u32>() > max_threads {
        format!(
            "a block of {block:?} threads is empty, or exceeds {MAX_BLOCK:?} or {max_threads} threads in all"
        )
    } else if let Some(required) = kernel
        .extent("reqntid")
        .filter(|&required| required != block)
    {
        format!("its block must be {required:?} threads, not {block:?}")
    } else if dynamic_shared > max_shared {
        format!("{dynamic_shared} bytes of dynamic shared memory exceed its limit of {max_shared}")
    } else if let Some(required) = kernel
        .extent("reqnctapercluster")
        .filter(|&required| required != cluster)
    {
        format!("its clusters must be {required:?} blocks, not {cluster:?}")
    } else if !within(cluster, [MAX_CLUSTER_BLOCKS; 3])
        || cluster.iter().product::<u32>() > MAX_CLUSTER_BLOCKS
        || (0..3).any(|axis| grid[axis] % cluster[axis] != 0)
    {
        format!("clusters of {cluster:?} blocks are too large, or do not divide a grid of {grid:?}")
    } else {
        return None;
    })
}

/// Copies a kernel's parameters from a list of pointers, or from the buffer that `extra` names.
pub unsafe fn parameters(
    kernel: &Kernel,
    list: *const *const u8,
    extra: *const usize,
) -> Option<Vec<u8>> {
    const BUFFER: usize = 1;
    const SIZE: usize = 2;
    let mut bytes = vec![0; kernel.parameter_bytes()];
    // SAFETY: the list has a pointer for each parameter, and `extra` is pairs that end at a 0.
    unsafe {
        if extra.is_null() {
            for (at, slot) in kernel.function().parameters.iter().enumerate() {
                let value = (!list.is_null())
                    .then(|| *list.add(at))
                    .filter(|value| !value.is_null())?;
                bytes
                    .as_mut_ptr()
                    .add(slot.offset as usize)
                    .copy_from(value, slot.size as usize);
            }
        } else {
            let pairs = || {
                (0..)
                    .map(|pair| extra.add(2 * pair))
                    .take_while(|&pair| *pair != 0)
            };
            let value = |key| {
                pairs()
                    .find(|&pair| *pair == key)
                    .map(|pair| *pair.add(1))
                    .filter(|&value| value != 0)
            };
            if !list.is_null() || *(value(SIZE)? as *const usize) < bytes.len() {
                return None;
            }
            bytes
                .as_mut_ptr()
                .copy_from(value(BUFFER)? as *const u8, bytes.len());
        }
    }
    // A compiler may read a last odd-sized parameter in whole words.
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    Some(bytes)
}

#[derive(Clone, Copy)]
pub struct Request {
    function: usize,
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_shared: u32,
    pub queue: usize,
    cooperative: bool,
    cluster: Option<[u32; 3]>,
}

impl Request {
    pub fn new(
        function: usize,
        [grid, block]: [[u32; 3]; 2],
        dynamic_shared: u32,
        queue: usize,
    ) -> Self {
        Self {
            function,
            grid,
            block,
            dynamic_shared,
            queue,
            cooperative: false,
            cluster: None,
        }
    }

    /// The pointer is that of `cuLaunchKernelEx`.
    unsafe fn configured(function: usize, config: *const Config) -> Outcome<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let config = config.as_ref().ok_or(Code::InvalidValue)?;
            let shape = [config.grid, config.block];
            let mut request = Self::new(function, shape, config.dynamic_shared, config.queue);
            for at in 0..config.attribute_count as usize {
                let attribute = config.attributes.add(at);
                request.set((*attribute).id, (&raw const (*attribute).value).cast())?;
            }
            Ok(request)
        }
    }

    /// Takes a launch attribute, with its value. Those that only steer scheduling change nothing.
    pub unsafe fn set(&mut self, id: u32, value: *const u32) -> Outcome {
        if id == CLUSTER_DIMENSION && device(0)?.arch < 90 {
            return Err(Code::NotSupported.because("clusters need sm_90"));
        }
        // SAFETY: the value is of the attribute's type.
        unsafe {
            match id {
                COOPERATIVE => self.cooperative = value.read() != 0,
                CLUSTER_DIMENSION => self.cluster = Some(value.cast::<[u32; 3]>().read()),
                _ => {}
            }
        }
        Ok(())
    }

    fn cluster(&self, kernel: &Kernel) -> [u32; 3] {
        (self.cluster.or(kernel.extent("reqnctapercluster"))).unwrap_or([1; 3])
    }

    /// The pointers are those of `cuLaunchKernel`.
    pub unsafe fn launch(self, list: *const *const u8, extra: *const usize) -> Outcome {
        let Self {
            function,
            grid,
            block,
            dynamic_shared,
            queue,
            cooperative,
            ..
        } = self;
        let (kernel, (context, limits), device) = (kernel(function)?, current()?, device(0)?);
        stream(queue)?;
        let settings = Settings::current().map_err(|why| Code::InvalidValue.because(why))?;
        let refuse = |code: Code, why: &str| {
            code.because(format!("cannot launch `{}`: {why}", kernel.function().name))
        };
        let cluster = self.cluster(&kernel);
        let mut shape = Shape {
            grid,
            cluster,
            block,
            dynamic_shared,
            workspace: 0,
        };
        if let Some(why) = objection(&kernel, &shape) {
            return Err(refuse(Code::InvalidValue, &why));
        }
        // SAFETY: the caller's promise.
        let parameters = unsafe { parameters(&kernel, list, extra) };
        let parameters = parameters.ok_or_else(|| {
            refuse(
                Code::InvalidValue,
                "its parameters are missing or too short",
            )
        })?;
        if cooperative {
            let resident = occupancy(&kernel, shape.threads(), dynamic_shared.into())?
                * device.multiprocessors;
            if grid.into_iter().fold(1, u32::saturating_mul) > resident {
                let why = format!(
                    "a cooperative grid of {grid:?} blocks exceeds the {resident} that fit at once"
                );
                return Err(refuse(Code::CooperativeTooLarge, &why));
            }
            let origin = Origin::Global("grid barrier".into());
            shape.workspace = memory::allocate(8, origin, context)
                .ok_or(Code::OutOfMemory)?
                .base;
        }
        let outcome = Launch::run(
            &kernel,
            shape,
            &parameters,
            (device, context, limits),
            settings,
        );
        memory::free(shape.workspace, |_| true);
        Ok(outcome?)
    }
}

exports! {
    fn cuLaunchKernel(
        function: usize, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, dynamic_shared: u32, queue: usize,
        list: *const *const u8, extra: *const usize,
    ) {
        Request::new(function, [[gx, gy, gz], [bx, by, bz]], dynamic_shared, queue).launch(list, extra)?
    }
    fn cuLaunchCooperativeKernel(
        function: usize, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, dynamic_shared: u32, queue: usize,
        list: *const *const u8,
    ) {
        let request = Request::new(function, [[gx, gy, gz], [bx, by, bz]], dynamic_shared, queue);
        Request { cooperative: true, ..request }.launch(list, std::ptr::null())?
    }
    fn cuLaunchKernelEx(config: *const Config, function: usize, list: *const *const u8, extra: *const usize) {
        Request::configured(function, config)?.launch(list, extra)?
    }
    fn cuOccupancyMaxActiveClusters(clusters: *mut u32, function: usize, config: *const Config) {
        let (request, kernel) = (Request::configured(function, config)?, kernel(function)?);
        let [threads, blocks] = [request.block, request.cluster(&kernel)].map(|it| it.into_iter().fold(1, u32::saturating_mul));
        let resident = occupancy(&kernel, threads, request.dynamic_shared.into())? * device(0)?.multiprocessors;
        put(clusters, resident.checked_div(blocks).ok_or(Code::InvalidValue)?)?
    }
}
