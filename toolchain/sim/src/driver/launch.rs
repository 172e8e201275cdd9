//! Launches, and the limits that a GPU would hold them to.

use std::sync::atomic::Ordering::Relaxed;

use super::context::current;
use super::device::device;
use super::module::{kernel, occupancy};
use super::stream::stream;
use super::{Code, Outcome};
use crate::Settings;
use crate::device::{MAX_BLOCK, MAX_GRID};
use crate::machine::{Launch, Shape};
use crate::memory::{self, Origin};
use crate::program::Kernel;

const MAX_CLUSTER_BLOCKS: u32 = 16;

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
    pub function: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    pub queue: usize,
    pub cooperative: bool,
}

impl Request {
    /// The pointers are those of `cuLaunchKernel`.
    pub unsafe fn launch(self, list: *const *const u8, extra: *const usize) -> Outcome {
        let Self {
            function,
            grid,
            block,
            dynamic_shared,
            queue,
            cooperative,
        } = self;
        let (kernel, (context, limits), device) = (kernel(function)?, current()?, device(0)?);
        stream(queue)?;
        let settings = Settings::current().map_err(|why| Code::InvalidValue.because(why))?;
        let refuse = |code: Code, why: &str| {
            code.because(format!("cannot launch `{}`: {why}", kernel.function().name))
        };
        let cluster = kernel.extent("reqnctapercluster").unwrap_or([1; 3]);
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
        let (grid, block) = ([gx, gy, gz], [bx, by, bz]);
        Request { function, grid, block, dynamic_shared, queue, cooperative: false }.launch(list, extra)?
    }
    fn cuLaunchCooperativeKernel(
        function: usize, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, dynamic_shared: u32, queue: usize,
        list: *const *const u8,
    ) {
        let (grid, block) = ([gx, gy, gz], [bx, by, bz]);
        Request { function, grid, block, dynamic_shared, queue, cooperative: true }.launch(list, std::ptr::null())?
    }
}
