//! Borrowed device memory, and copies to and from it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use bytemuck::Zeroable;
use cuda_std::Wide;
use cuda_std::launch::{Access, Memory, MemoryMut, Region};

use super::Allocation;
use crate::graph::capture;
use crate::work::Work;
use crate::{Buffer, Error, HostBuffer, Plain, Result, Stream};

/// A shared borrow of part of a [`Buffer`]. A kernel takes it wherever it takes `&buffer`.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    allocation: &'a Arc<Allocation>,
    /// Where copies are queued.
    stream: &'a Stream,
    address: u64,
    len: usize,
    elements: PhantomData<&'a [T]>,
}

/// An exclusive borrow of part of a [`Buffer`]. A kernel takes it wherever it takes `&mut buffer`.
pub struct SliceMut<'a, T>(Slice<'a, T>, PhantomData<&'a mut [T]>);

impl<'a, T: Plain> Slice<'a, T> {
    #[inline]
    pub(super) fn whole(allocation: &'a Arc<Allocation>, len: usize) -> Self {
        let (stream, address) = (&allocation.home, allocation.address);
        Self {
            allocation,
            stream,
            address,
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

    /// The device address of the first element, to check its alignment. To hand it to other code,
    /// use [`lend`](Self::lend).
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Narrows the borrow. Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        // A slice of nothing checks the range, and panics in the standard library's words.
        let all = &[(); usize::MAX][..self.len];
        let (start, end) = (range.start_bound().cloned(), range.end_bound().cloned());
        let len = all[(start, end)].len();
        let skipped = self.len - all[(start, Bound::Unbounded)].len();
        Self {
            address: self.address + (skipped * size_of::<T>()) as u64,
            len,
            ..self
        }
    }

    /// Splits into the elements before the first that is aligned to 16 bytes, as many [`Wide`]s as
    /// follow, and the rest. Memory that this crate allocates starts so aligned.
    pub fn as_wide<const N: usize>(self) -> (Self, Slice<'a, Wide<T, N>>, Self) {
        const { assert!(size_of::<[T; N]>() == 16, "the elements must fill 16 bytes") };
        let address = self.address.next_multiple_of(16);
        let head = match (address - self.address) as usize {
            gap if gap.is_multiple_of(size_of::<T>()) => self.len.min(gap / size_of::<T>()),
            _ => self.len,
        };
        let middle = Slice {
            allocation: self.allocation,
            stream: self.stream,
            address,
            len: (self.len - head) / N,
            elements: PhantomData,
        };
        (
            self.slice(..head),
            middle,
            self.slice(head + N * middle.len..),
        )
    }

    /// The same elements, with copies queued on `stream` instead of the buffer's own.
    pub fn on(self, stream: &'a Stream) -> Self {
        Self { stream, ..self }
    }

    /// Waits for the work that writes the elements, and copies them to the host.
    pub fn to_vec(self) -> Result<Vec<T>> {
        let mut elements = Vec::with_capacity(self.len);
        // SAFETY: there is room for `len` elements, and all of them are written.
        unsafe {
            self.download(elements.as_mut_ptr())?;
            elements.set_len(self.len);
        }
        Ok(elements)
    }

    /// Like [`to_vec`](Self::to_vec), into host memory of the same length.
    pub fn read(self, into: &mut [T]) -> Result<()> {
        same_length(self.len, into.len())?;
        // SAFETY: there is room for `len` elements.
        unsafe { self.download(into.as_mut_ptr()) }
    }

    /// Gives the device address to plain `cust` or another library, for work that reads the
    /// elements and is queued on `stream` while this borrow lasts.
    pub fn lend(self, stream: &Stream) -> Result<u64> {
        self.lend_for(stream, false)
    }

    fn lend_for(self, stream: &Stream, writes: bool) -> Result<u64> {
        capture::refuse("lending a buffer to another library")?;
        Allocation::acquire(stream, &self.region(), writes)?;
        Ok(self.address)
    }

    #[inline]
    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn access(self, writes: bool) -> Access<'a> {
        Access {
            region: self.region(),
            writes,
        }
    }

    unsafe fn download(self, to: *mut T) -> Result<()> {
        capture::refuse("a copy to ordinary host memory")?;
        let (to, from, bytes) = (to.expose_provenance() as u64, self.address, self.bytes());
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller gives room for the elements, and the copy ends before the return.
        unsafe {
            self.stream
                .submit(Work::Copy { to, from, bytes }, &[self.access(false)])
        }?;
        self.stream.synchronize()
    }
}

impl<'a, T: Plain> SliceMut<'a, T> {
    /// Nothing else may borrow the elements for `'a`.
    #[inline]
    pub(super) fn exclusive(slice: Slice<'a, T>) -> Self {
        Self(slice, PhantomData)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Borrows the elements for reading.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.0
    }

    /// Borrows some of the elements. Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        SliceMut::exclusive(self.0.slice(range))
    }

    /// Splits into the elements before `mid` and the rest. Panics if `mid > len`.
    #[track_caller]
    pub fn split_at(self, mid: usize) -> (Self, Self) {
        (
            Self::exclusive(self.0.slice(..mid)),
            Self::exclusive(self.0.slice(mid..)),
        )
    }

    /// Splits as [`Slice::as_wide`] does.
    pub fn as_wide<const N: usize>(self) -> (Self, SliceMut<'a, Wide<T, N>>, Self) {
        let (head, middle, tail) = self.0.as_wide();
        (
            Self::exclusive(head),
            SliceMut::exclusive(middle),
            Self::exclusive(tail),
        )
    }

    /// The same elements, with copies queued on `stream` instead of the buffer's own.
    pub fn on(self, stream: &'a Stream) -> Self {
        Self::exclusive(self.0.on(stream))
    }

    /// Overwrites the elements with host data of the same length.
    pub fn write(&mut self, data: &[T]) -> Result<()> {
        same_length(data.len(), self.len())?;
        let Slice {
            stream,
            address: to,
            ..
        } = self.0;
        let (from, bytes) = (data.as_ptr().expose_provenance() as u64, self.0.bytes());
        if bytes == 0 {
            return Ok(());
        }
        if capture::is_on() {
            return self.copy_from(&capture::paused(|| stream.device().upload(data))?);
        }
        // SAFETY: both sides have this size, and the copy ends before the return.
        unsafe { stream.submit(Work::Copy { to, from, bytes }, &[self.0.access(true)]) }?;
        stream.synchronize()
    }

    /// Queues a copy from a buffer or slice of the same length.
    pub fn copy_from<'b>(&mut self, source: impl Into<Slice<'b, T>>) -> Result<()> {
        let source = source.into();
        same_length(source.len, self.len())?;
        let accesses = [self.0.access(true), source.access(false)];
        let (to, from) = (self.0.address, source.address);
        match self.0.bytes() {
            0 => Ok(()),
            // SAFETY: both sides have this size, and they are disjoint.
            bytes => unsafe {
                self.0
                    .stream
                    .submit(Work::Copy { to, from, bytes }, &accesses)
            },
        }
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        // One short upload, then copies that double what is filled.
        let mut filled = self.len().min(1 + 4096 / size_of::<T>().max(1));
        self.address_for_launch(self.0.stream)?;
        self.slice_mut(..filled).write(&vec![value; filled])?;
        while filled < self.len() {
            let (done, mut rest) = self.slice_mut(..).split_at(filled);
            let more = filled.min(rest.len());
            rest.slice_mut(..more).copy_from(done.0.slice(..more))?;
            filled += more;
        }
        Ok(())
    }

    /// Queues the zeroing of every element.
    pub fn zero(&mut self) -> Result<()>
    where
        T: Zeroable,
    {
        let (to, accesses) = (self.0.address, [self.0.access(true)]);
        match self.0.bytes() {
            0 => Ok(()),
            // SAFETY: the memory has this size, and zeros are a valid `T`.
            bytes => unsafe { self.0.stream.submit(Work::Zero { to, bytes }, &accesses) },
        }
    }

    /// Gives the device address to plain `cust` or another library, for work that reads or writes
    /// the elements and is queued on `stream` while this borrow lasts.
    pub fn lend(&mut self, stream: &Stream) -> Result<u64> {
        self.0.lend_for(stream, true)
    }

    /// Gives the device address for the next launch on `stream`, which takes it as a raw value and
    /// may read or write the elements. Unlike [`lend`](Self::lend), it works during a capture.
    pub fn address_for_launch(&mut self, stream: &Stream) -> Result<u64> {
        match capture::is_on() {
            true => capture::announce(stream, &self.0.access(true)).map(|()| self.0.address),
            false => self.lend(stream),
        }
    }
}

fn same_length(from: usize, to: usize) -> Result<()> {
    (from == to).ok_or(Error::LengthMismatch { from, to })
}

// SAFETY: a slice borrows initialised elements of a buffer, which only an exclusive borrow writes.
unsafe impl<'a, T: Plain> Memory<'a> for Slice<'a, T> {
    type Item = T;

    #[inline]
    fn region(self) -> Region<'a> {
        Region {
            address: self.address,
            len: self.len,
            bytes: self.bytes(),
            owner: self.allocation,
            sole_user: self.allocation.sole_user(),
        }
    }
}

/// Lets each kind of borrow stand for a [`Slice`], in a launch and elsewhere, and says whether it is
/// exclusive.
macro_rules! readable {
    ($($borrow:ty, $exclusive:literal => |$this:ident| $slice:expr;)*) => {$(
        impl<'a, T: Plain> From<$borrow> for Slice<'a, T> {
            #[inline]
            fn from($this: $borrow) -> Self {
                $slice
            }
        }

        // SAFETY: as for the slice.
        unsafe impl<'a, T: Plain> Memory<'a> for $borrow {
            type Item = T;
            const EXCLUSIVE: bool = $exclusive;

            #[inline]
            fn region(self) -> Region<'a> {
                Slice::from(self).region()
            }
        }
    )*};
}

readable! {
    &'a Buffer<T>, false => |buffer| buffer.as_slice();
    &'a mut Buffer<T>, true => |buffer| buffer.as_slice();
    &'a HostBuffer<T>, false => |buffer| buffer.as_slice();
    &'a mut HostBuffer<T>, true => |buffer| buffer.as_slice();
    &'a Slice<'_, T>, false => |slice| *slice;
    SliceMut<'a, T>, true => |slice| slice.0;
    &'a SliceMut<'_, T>, false => |slice| slice.0;
    &'a mut SliceMut<'_, T>, true => |slice| slice.0;
}

/// Lets each kind of exclusive borrow stand for a [`SliceMut`].
macro_rules! writable {
    ($($borrow:ty),*) => {$(
        impl<'a, T: Plain> From<$borrow> for SliceMut<'a, T> {
            #[inline]
            fn from(borrow: $borrow) -> Self {
                Self::exclusive(borrow.into())
            }
        }

        // SAFETY: the borrow is exclusive.
        unsafe impl<'a, T: Plain> MemoryMut<'a> for $borrow {}
    )*};
}

writable!(
    &'a mut Buffer<T>,
    &'a mut HostBuffer<T>,
    &'a mut SliceMut<'_, T>
);

// SAFETY: the borrow is exclusive.
unsafe impl<'a, T: Plain> MemoryMut<'a> for SliceMut<'a, T> {}

impl<T> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "[{}; {}] at {:#x}",
            std::any::type_name::<T>(),
            self.len,
            self.address
        )
    }
}

impl<T> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
