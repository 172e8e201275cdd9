//! Memory that both the host and the device can reach.

use std::fmt;
use std::ops::RangeBounds;

use super::Kind;
use crate::context::call;
use crate::graph::capture;
use crate::{Buffer, Device, Error, Plain, Result, Slice, SliceMut};

/// Elements in [pinned](Device::pinned) or [unified](Device::unified) memory.
///
/// Kernels and copies take it as they take a [`Buffer`]. The host borrows the elements as a Rust
/// slice, which first waits for the work that conflicts with that, and keeps more from being queued:
///
/// ```compile_fail,E0502
/// # fn main() -> warpsmith::Result<()> {
/// # let device = warpsmith::Device::open()?;
/// let mut staging = device.pinned(0u8, 4)?;
/// let elements = staging.host()?;
/// staging.copy_from(&device.filled(1, 4)?)?;
/// println!("{elements:?}");
/// # Ok(())
/// # }
/// ```
pub struct HostBuffer<T> {
    buffer: Buffer<T>,
    kind: Kind,
}

impl Device {
    /// Makes `len` copies of `value` in page-locked host memory.
    ///
    /// A copy between it and a [`Buffer`] is only queued, and can overlap kernels on other streams.
    /// A kernel that takes it directly reaches it over the bus.
    pub fn pinned<T: Plain>(&self, value: T, len: usize) -> Result<HostBuffer<T>> {
        HostBuffer::filled(self, Kind::Pinned, value, len)
    }

    /// Makes `len` copies of `value` in unified memory, whose pages move to the side that uses them.
    ///
    /// Fails on a device without [`unified_memory`](crate::Properties::unified_memory).
    pub fn unified<T: Plain>(&self, value: T, len: usize) -> Result<HostBuffer<T>> {
        if !self.properties().unified_memory {
            return Err(Error::NoUnifiedMemory);
        }
        HostBuffer::filled(self, Kind::Unified, value, len)
    }
}

impl<T: Plain> HostBuffer<T> {
    fn filled(device: &Device, kind: Kind, value: T, len: usize) -> Result<Self> {
        capture::refuse("making a pinned or unified buffer")?;
        // SAFETY: every element is written next.
        let buffer = unsafe { Buffer::uninitialized(device.stream(), kind, len) }?;
        let this = Self { buffer, kind };
        // SAFETY: the memory is new, and the host can reach it.
        unsafe { std::slice::from_raw_parts_mut(this.start().cast(), len) }
            .fill(std::mem::MaybeUninit::new(value));
        Ok(this)
    }

    fn start(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.as_slice().address() as usize)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// Waits for the streams that write the elements, and lends them to the host.
    pub fn host(&self) -> Result<&[T]> {
        self.buffer.allocation.hand_to_host(false)?;
        // SAFETY: no write is in flight, and queuing one takes an exclusive borrow.
        Ok(unsafe { std::slice::from_raw_parts(self.start(), self.len()) })
    }

    /// Waits for the streams that use the elements, and lends them to the host to change.
    pub fn host_mut(&mut self) -> Result<&mut [T]> {
        self.buffer.allocation.hand_to_host(true)?;
        // SAFETY: no work is in flight, and queuing any takes a borrow.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start(), self.len()) })
    }

    /// Borrows all the elements, for a kernel or a copy.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.buffer.as_slice()
    }

    /// Borrows all the elements exclusively, for a kernel or a copy.
    #[inline]
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T> {
        self.buffer.as_mut_slice()
    }

    /// Borrows some elements. Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        self.buffer.slice(range)
    }

    /// Borrows some elements exclusively. Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        self.buffer.slice_mut(range)
    }

    /// Queues a copy from a buffer or slice of the same length.
    pub fn copy_from<'b>(&mut self, source: impl Into<Slice<'b, T>>) -> Result<()> {
        self.buffer.copy_from(source)
    }

    /// Queues the move of unified memory to the device, which spares the next kernel its page
    /// faults. Pinned memory stays where it is.
    pub fn prefetch(&self) -> Result<()> {
        let (stream, bytes) = (&self.buffer.allocation.home, self.len() * size_of::<T>());
        if self.kind == Kind::Pinned || bytes == 0 {
            return Ok(());
        }
        capture::refuse("a prefetch")?;
        let (address, context) = (self.as_slice().lend(stream)?, stream.context());
        let device = context.properties.ordinal as i32;
        // SAFETY: the range is unified memory, and is lent to the stream.
        unsafe {
            call!(
                context,
                cuMemPrefetchAsync(address, bytes, device, stream.raw())
            )
        }
    }
}

impl<T: Plain> fmt::Debug for HostBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.buffer.fmt(f)
    }
}
