//! Allocating, copying and filling memory.

use std::sync::Arc;

use super::context::current;
use super::stream::stream;
use super::{Code, Failure, Outcome, put};
use crate::device::MEMORY_BYTES;
use crate::memory::{self, Allocation, Found, Origin};
use crate::{Kind, Report};

fn allocate(len: u64, origin: Origin) -> Outcome<u64> {
    let (context, _) = current()?;
    if len == 0 {
        return Err(Code::InvalidValue.into());
    }
    Ok(memory::allocate(len, origin, context)
        .ok_or(Code::OutOfMemory)?
        .base)
}

fn free(address: u64, origins: &[Origin]) -> Outcome {
    let freed = address == 0 || memory::free(address, |origin| origins.contains(origin));
    freed.ok_or(Code::InvalidValue.into())
}

/// One side of a copy.
struct Span {
    data: *mut u8,
    /// The allocation and the offset in it, unless it is ordinary host memory.
    within: Option<(Arc<Allocation>, usize)>,
}

impl Span {
    fn host(address: u64) -> Outcome<Self> {
        if address == 0 {
            Err(Code::InvalidValue.into())
        } else {
            Ok(Self {
                data: address as *mut u8,
                within: None,
            })
        }
    }

    fn device(address: u64, len: u64) -> Outcome<Self> {
        let refuse = |kind, what: String| {
            Failure::new(
                Code::InvalidValue,
                Report::new(kind, format!("a copy or fill of {len} bytes {what}")),
            )
        };
        let allocation = match memory::find(address) {
            Found::Live(allocation) => allocation,
            Found::Freed => {
                return Err(refuse(
                    Kind::UseAfterFree,
                    "touches an allocation that was freed".into(),
                ));
            }
            Found::Unknown => {
                return Err(refuse(
                    Kind::InvalidPointer,
                    format!("at {address:#x} is not in device memory"),
                ));
            }
        };
        let offset = address.wrapping_sub(allocation.base);
        if offset.saturating_add(len) > allocation.len {
            return Err(refuse(
                Kind::OutOfBounds,
                format!(
                    "at offset {} overruns {}",
                    offset as i64,
                    allocation.describe()
                ),
            ));
        }
        Ok(Self {
            data: allocation.data.wrapping_add(offset as usize),
            within: Some((allocation, offset as usize)),
        })
    }

    /// For a `CUmemorytype`, where 0 leaves it to the address.
    fn of(memory_type: u32, address: u64, len: u64) -> Outcome<Self> {
        match memory_type {
            HOST => Self::host(address),
            DEVICE => Self::device(address, len),
            3 => Err(Code::NotSupported.because("the simulator lacks CUDA arrays")),
            _ if address >> 48 == 0 => Self::host(address),
            _ => Self::device(address, len),
        }
    }

    fn written(&self) -> Option<*mut u8> {
        let (allocation, offset) = self.within.as_ref()?;
        Some(allocation.written()?.wrapping_add(*offset))
    }

    /// Marks `len` bytes, which the span has, as written.
    unsafe fn mark(&self, len: u64) {
        match (&self.within, self.written()) {
            (Some((allocation, _)), _) if allocation.len == len => allocation.set_all_written(),
            // SAFETY: there is a flag for each byte.
            (_, Some(flags)) => unsafe { flags.write_bytes(1, len as usize) },
            _ => {}
        }
    }
}

const ANY: u32 = 0;
pub const HOST: u32 = 1;
const DEVICE: u32 = 2;

/// Copies between two addresses with their `CUmemorytype`s. Host memory must have `len` bytes.
pub unsafe fn copy(to: (u32, u64), from: (u32, u64), len: u64, queue: usize) -> Outcome {
    stream(queue)?;
    if len == 0 {
        return Ok(());
    }
    let (to, from) = (Span::of(to.0, to.1, len)?, Span::of(from.0, from.1, len)?);
    // SAFETY: both spans have `len` bytes, and a flag for each if they have any.
    unsafe {
        to.data.copy_from(from.data, len as usize);
        match (to.written(), from.written()) {
            (Some(to), Some(from)) => to.copy_from(from, len as usize),
            _ => to.mark(len),
        }
    }
    Ok(())
}

pub fn fill<T: Copy>(address: u64, value: T, count: u64, queue: usize) -> Outcome {
    stream(queue)?;
    if count == 0 {
        return Ok(());
    }
    let len = count.saturating_mul(size_of::<T>() as u64);
    let span = Span::device(address, len)?;
    if !span.data.cast::<T>().is_aligned() {
        return Err(Code::InvalidValue.because("a fill is not aligned to its element"));
    }
    // SAFETY: the span has `len` bytes and is aligned.
    unsafe {
        std::slice::from_raw_parts_mut(span.data.cast(), count as usize).fill(value);
        span.mark(len);
    }
    Ok(())
}

/// One side of a `CUDA_MEMCPY2D`.
#[repr(C)]
struct Side {
    x: u64,
    y: u64,
    memory_type: u32,
    host: u64,
    device: u64,
    array: usize,
    pitch: u64,
}

#[repr(C)]
struct Copy2d {
    from: Side,
    to: Side,
    width: u64,
    height: u64,
}

/// `request` must be null or valid, and so must its host memory.
unsafe fn copy_2d(request: *const Copy2d, queue: usize) -> Outcome {
    // SAFETY: the caller's promise.
    let Copy2d {
        from,
        to,
        width,
        height,
    } = unsafe { request.as_ref() }.ok_or(Code::InvalidValue)?;
    if *height > 1 && *width > from.pitch.min(to.pitch) {
        return Err(Code::InvalidValue.because("a 2-D copy is wider than its pitch"));
    }
    let row = |side: &Side, y: u64| {
        let start = if side.memory_type == HOST {
            side.host
        } else {
            side.device
        };
        (
            side.memory_type,
            start
                .wrapping_add(side.x)
                .wrapping_add(side.y.wrapping_add(y).wrapping_mul(side.pitch)),
        )
    };
    // The last row goes first, so that a copy that overruns is refused before it writes.
    // SAFETY: the caller's promise.
    (0..*height)
        .rev()
        .try_for_each(|y| unsafe { copy(row(to, y), row(from, y), *width, queue) })
}

fn allocation(address: u64) -> Outcome<Arc<Allocation>> {
    match memory::find(address) {
        Found::Live(found) if address.wrapping_sub(found.base) < found.len => Ok(found),
        _ => Err(Code::InvalidValue.into()),
    }
}

exports! {
    fn cuMemGetInfo_v2(unused: *mut u64, total: *mut u64) {
        current()?;
        put(unused, MEMORY_BYTES - memory::used()).and(put(total, MEMORY_BYTES))?
    }
    fn cuMemAlloc_v2(address: *mut u64, len: u64) { put(address, allocate(len, Origin::Device)?)? }
    fn cuMemAllocAsync(address: *mut u64, len: u64, queue: usize) {
        stream(queue)?;
        put(address, if len == 0 { 0 } else { allocate(len, Origin::Device)? })?
    }
    fn cuMemAllocPitch_v2(address: *mut u64, pitch: *mut u64, width: u64, height: u64, _element: u32) {
        let row = width.checked_next_multiple_of(512).ok_or(Code::OutOfMemory)?;
        put(pitch, row)?;
        put(address, allocate(row.saturating_mul(height), Origin::Device)?)?
    }
    fn cuMemAllocManaged(address: *mut u64, len: u64, _flags: u32) { put(address, allocate(len, Origin::Managed)?)? }
    fn cuMemAllocHost_v2(address: *mut u64, len: u64) { put(address, allocate(len, Origin::Pinned)?)? }
    fn cuMemHostAlloc(address: *mut u64, len: u64, _flags: u32) { put(address, allocate(len, Origin::Pinned)?)? }
    fn cuMemFree_v2(address: u64) { free(address, &[Origin::Device, Origin::Managed])? }
    fn cuMemFreeAsync(address: u64, queue: usize) { stream(queue).and_then(|_| free(address, &[Origin::Device]))? }
    fn cuMemFreeHost(address: u64) { free(address, &[Origin::Pinned])? }
    fn cuMemHostRegister_v2(address: u64, len: u64, _flags: u32) {
        let data = Span::host(address)?.data;
        if allocation(address).or_else(|_| allocation(address.saturating_add(len.max(1) - 1))).is_ok() {
            return Err(Code::AlreadyRegistered.into());
        }
        memory::register(data, len, current()?.0)
    }
    fn cuMemHostUnregister(address: u64) { free(address, &[Origin::Registered]).map_err(|_| Code::NotRegistered)? }
    fn cuMemHostGetDevicePointer_v2(device: *mut u64, host: u64, _flags: u32) { put(device, allocation(host).map(|_| host)?)? }
    fn cuMemGetAddressRange_v2(base: *mut u64, len: *mut u64, address: u64) {
        let found = allocation(address).map_err(|_| Code::NotFound)?;
        // Either may be null.
        let _ = (put(base, found.base), put(len, found.len));
    }
    fn cuMemPrefetchAsync(address: u64, len: u64, _device: i32, queue: usize) { stream(queue).and(Span::device(address, len))?; }
    fn cuMemAdvise(address: u64, len: u64, _advice: u32, _device: i32) { Span::device(address, len)?; }

    fn cuMemcpy(to: u64, from: u64, len: u64) { copy((ANY, to), (ANY, from), len, 0)? }
    fn cuMemcpyAsync(to: u64, from: u64, len: u64, queue: usize) { copy((ANY, to), (ANY, from), len, queue)? }
    fn cuMemcpyHtoD_v2(to: u64, from: u64, len: u64) { copy((DEVICE, to), (HOST, from), len, 0)? }
    fn cuMemcpyDtoH_v2(to: u64, from: u64, len: u64) { copy((HOST, to), (DEVICE, from), len, 0)? }
    fn cuMemcpyDtoD_v2(to: u64, from: u64, len: u64) { copy((DEVICE, to), (DEVICE, from), len, 0)? }
    fn cuMemcpyHtoDAsync_v2(to: u64, from: u64, len: u64, queue: usize) { copy((DEVICE, to), (HOST, from), len, queue)? }
    fn cuMemcpyDtoHAsync_v2(to: u64, from: u64, len: u64, queue: usize) { copy((HOST, to), (DEVICE, from), len, queue)? }
    fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, len: u64, queue: usize) { copy((DEVICE, to), (DEVICE, from), len, queue)? }
    fn cuMemcpy2D_v2 | cuMemcpy2DUnaligned_v2(request: *const Copy2d) { copy_2d(request, 0)? }
    fn cuMemcpy2DAsync_v2(request: *const Copy2d, queue: usize) { copy_2d(request, queue)? }

    fn cuMemsetD8_v2(address: u64, value: u8, count: u64) { fill(address, value, count, 0)? }
    fn cuMemsetD16_v2(address: u64, value: u16, count: u64) { fill(address, value, count, 0)? }
    fn cuMemsetD32_v2(address: u64, value: u32, count: u64) { fill(address, value, count, 0)? }
    fn cuMemsetD8Async(address: u64, value: u8, count: u64, queue: usize) { fill(address, value, count, queue)? }
    fn cuMemsetD16Async(address: u64, value: u16, count: u64, queue: usize) { fill(address, value, count, queue)? }
    fn cuMemsetD32Async(address: u64, value: u32, count: u64, queue: usize) { fill(address, value, count, queue)? }
}
