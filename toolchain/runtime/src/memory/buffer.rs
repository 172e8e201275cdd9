//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::allocation::{ALIGNMENT, Allocation, Kind};
use crate::{Plain, Result, Slice, SliceMut, Stream};

/// Elements in device memory, made by a [`Device`](crate::Device).
///
/// A kernel takes `&buffer` for an input and `&mut buffer` for an output. The borrow ends when
/// the launch is queued: later uses, on any stream, wait for it, and so does dropping the buffer.
pub struct Buffer<T> {
    /// Shared only with a capture that is under way.
    pub(super) allocation: Arc<Allocation>,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Plain> Buffer<T> {
    /// # Safety
    ///
    /// No element is read before it is written.
    pub(crate) unsafe fn uninitialized(home: &Stream, kind: Kind, len: usize) -> Result<Self> {
        const {
            assert!(
                align_of::<T>() <= ALIGNMENT,
                "device memory is aligned to 256 bytes"
            )
        };
        let allocation = Allocation::new(home, kind, len as u128 * size_of::<T>() as u128)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::within(allocation, len) })
    }

    /// # Safety
    ///
    /// The allocation is aligned and holds `len` elements, of which none is read before it is valid.
    pub(super) unsafe fn within(allocation: Arc<Allocation>, len: usize) -> Self {
        Self {
            allocation,
            len,
            elements: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Borrows all the elements.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice::whole(&self.allocation, self.len)
    }

    /// Borrows all the elements exclusively.
    #[inline]
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T> {
        SliceMut::exclusive(self.as_slice())
    }

    /// Borrows some elements. Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        self.as_slice().slice(range)
    }

    /// Borrows some elements exclusively. Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        SliceMut::exclusive(self.slice(range))
    }

    /// Borrows the elements before `mid` and the rest, both exclusively. Panics if `mid > len`.
    #[track_caller]
    pub fn split_at_mut(&mut self, mid: usize) -> (SliceMut<'_, T>, SliceMut<'_, T>) {
        self.as_mut_slice().split_at(mid)
    }

    /// Waits for the work that writes the elements, and copies them to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_slice().to_vec()
    }

    /// Like [`to_vec`](Self::to_vec), into host memory of the same length.
    pub fn read(&self, into: &mut [T]) -> Result<()> {
        self.as_slice().read(into)
    }

    /// Overwrites the elements with host data of the same length.
    pub fn write(&mut self, data: &[T]) -> Result<()> {
        self.as_mut_slice().write(data)
    }

    /// Queues a copy from a buffer or slice of the same length.
    pub fn copy_from<'b>(&mut self, source: impl Into<Slice<'b, T>>) -> Result<()> {
        self.as_mut_slice().copy_from(source)
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.as_mut_slice().fill(value)
    }
}

impl<T: Plain> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}
