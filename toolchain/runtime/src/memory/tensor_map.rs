//! Descriptions of matrices for the tensor memory accelerator of sm_90.

use std::fmt;
use std::marker::PhantomData;

use cuda_std::launch::{Arg, Call, Memory, MemoryMut, Misfit, Region};
use cuda_std::tensor::{self, Element, EncodedMap, Format};

use crate::context::call_newer;
use crate::{Device, Error, Result};

const EVERY_ELEMENT: [u32; 3] = [1; 3];
const NO_INTERLEAVE: u32 = 0;
const SWIZZLE_128_BYTES: u32 = 3;
const PROMOTE_128_BYTES: u32 = 2;
const FILL_WITH_ZEROS: u32 = 0;

/// A batch of matrices in borrowed memory `M`, as a kernel's [`tensor::TensorMap`] parameter takes
/// it, or its [`tensor::TensorMapMut`] if the borrow is exclusive.
///
/// A matrix is a number of lines, each a run of adjacent elements. The memory and both strides are
/// aligned to 16 bytes, and in exclusive memory so is a line's end.
/// `f32` elements are rounded to tf32 as they are loaded.
pub struct TensorMap<'a, M, const LINES: usize = 64> {
    encoded: EncodedMap,
    region: Region<'a>,
    memory: PhantomData<M>,
}

impl<'a, M: Memory<'a, Item: Element>, const LINES: usize> TensorMap<'a, M, LINES> {
    /// One matrix, whose lines follow each other with no gap.
    pub fn new(device: &Device, memory: M, [lines, length]: [usize; 2]) -> Result<Self> {
        Self::strided(device, memory, [1, lines, length], [0, length])
    }

    /// `extents` are the number of matrices, of lines in each and of elements in a line. `strides`
    /// are the elements from one matrix to the next, and from one line to the next.
    pub fn strided(
        device: &Device,
        memory: M,
        extents: [usize; 3],
        strides: [usize; 2],
    ) -> Result<Self> {
        const {
            assert!(
                matches!(LINES, 8..=256) && LINES.is_multiple_of(8),
                "a box has a multiple of 8 lines, up to 256"
            )
        };
        let (region, size) = (memory.region(), size_of::<M::Item>());
        let [batches, lines, length] = extents;
        // A stride that is never taken may be anything.
        let [batch_bytes, line_bytes] =
            [0, 1].map(|at| u128::from(extents[at] > 1) * strides[at] as u128 * size as u128);
        let problem = if extents.iter().any(|extent| !(1..1 << 31).contains(extent)) {
            Some("each extent must be from 1 to 2^31 - 1")
        } else if (u128::from(region.address) | batch_bytes | line_bytes) % 16 != 0 {
            Some("the memory and the strides must be aligned to 16 bytes")
        } else if batch_bytes.max(line_bytes) >= 1 << 40 {
            Some("a stride must be below 2^40 bytes")
        } else if M::EXCLUSIVE && !length.is_multiple_of(16 / size) {
            Some("stores write whole chunks, so a line must be a multiple of 16 bytes")
        } else {
            let last_line = (batches - 1) as u128 * batch_bytes + (lines - 1) as u128 * line_bytes;
            (last_line + (length * size) as u128 > region.bytes as u128)
                .then_some("they reach beyond the memory")
        };
        if let Some(problem) = problem {
            return Err(Error::TensorMap {
                extents,
                strides,
                len: region.len,
                problem,
            });
        }

        let data_type = match M::Item::FORMAT {
            Format::F16 => 6,
            Format::Bf16 => 9,
            Format::Tf32 => 11,
        };
        let box_extents = [128 / size as u32, LINES as u32, 1];
        let mut encoded = EncodedMap([0; 16]);
        // SAFETY: each array has the length that the rank of 3 implies, and the map is aligned.
        unsafe {
            call_newer! { device.context(), cuTensorMapEncodeTiled(
                &mut encoded => &mut EncodedMap,
                data_type => u32,
                3 => u32,
                region.address => u64,
                &[length as u64, lines as u64, batches as u64] => &[u64; 3],
                &[line_bytes as u64, batch_bytes as u64] => &[u64; 2],
                &box_extents => &[u32; 3],
                &EVERY_ELEMENT => &[u32; 3],
                NO_INTERLEAVE => u32,
                SWIZZLE_128_BYTES => u32,
                PROMOTE_128_BYTES => u32,
                FILL_WITH_ZEROS => u32,
            ) }
        }?;
        Ok(Self {
            encoded,
            region,
            memory: PhantomData,
        })
    }
}

macro_rules! argument {
    ($parameter:ident, $memory:ident, writes: $writes:literal) => {
        // SAFETY: the map has this element and box, and covers only the borrowed memory.
        unsafe impl<'a, T, M: $memory<'a, Item = T>, const LINES: usize>
            Arg<'a, fn(tensor::$parameter<T, LINES>)> for TensorMap<'a, M, LINES>
        {
            #[inline(always)]
            unsafe fn pass(self, call: &mut Call<'a>) -> Result<(), Misfit> {
                // SAFETY: the caller's promise.
                unsafe { call.push(self.encoded) };
                call.touch(self.region, $writes);
                Ok(())
            }
        }
    };
}

argument!(TensorMap, Memory, writes: false);
argument!(TensorMapMut, MemoryMut, writes: true);

impl<M, const LINES: usize> fmt::Debug for TensorMap<'_, M, LINES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TensorMap at {:#x}", self.region.address)
    }
}
