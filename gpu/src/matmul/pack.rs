//! Copies operands into the aligned lines that the tensor cores' fast paths need.

use cuda_std::bytemuck::{self, Pod};
use cuda_std::hint::unroll;
use cuda_std::prelude::*;
use cuda_std::{GridConstant, Wide, bf16};

use super::Strides;
use super::unaligned::{Place, Runs};
use crate::divide;

/// The elements that one thread copies.
pub const RUN: usize = 8;

/// How to copy one operand, seen as matrices whose rows become the lines.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Packing {
    /// Of the source.
    pub strides: Strides,
    /// The lines in each matrix.
    pub lines: u32,
    /// The elements in each line.
    pub length: u32,
    /// The runs in all lines of all matrices, or 0 if the operand stays where it is.
    pub runs: u32,
    /// The elements from one packed line to the next, a multiple of [`RUN`].
    pub pitch: usize,
    /// Where the first packed line starts, likewise.
    pub start: usize,
}

/// Packs both operands, with a thread for each run of either.
///
/// # Safety
///
/// Every element that `packings` describe is in its slice, and has its own place in the aligned
/// `packed`. There are fewer than 2^31 runs.
#[kernel(max_threads = 256, instances(pack_bf16 = <bf16>, pack_f16 = <f16>, pack_f32 = <f32>))]
pub unsafe fn pack<T: Pod>(packings: GridConstant<[Packing; 2]>, a: &[T], b: &[T], packed: *mut T) {
    cuda_std::overlap::allow_next();
    let (source, packing, index) = match thread::index_1d().checked_sub(packings[0].runs) {
        None => (a, &packings[0], thread::index_1d()),
        Some(index) => (b, &packings[1], index),
    };
    if index >= packing.runs {
        return;
    }
    let (strides, runs) = (packing.strides, packing.length.div_ceil(RUN as u32));
    // Neighbouring threads read neighbouring elements.
    let (matrix, line, run) = if strides.column == 1 {
        let (rest, run) = divide(index, runs);
        let (matrix, line) = divide(rest, packing.lines);
        (matrix, line, run)
    } else {
        let (rest, line) = divide(index, packing.lines);
        let (matrix, run) = divide(rest, runs);
        (matrix, line, run)
    };
    let count = (packing.length - run * RUN as u32).min(RUN as u32);
    let (matrix, line, place) = (matrix as usize, line as usize, run as usize * RUN);
    let from = strides.offset(matrix, line, place);
    let to = packing.start + (matrix * packing.lines as usize + line) * packing.pitch + place;

    // SAFETY: the caller's promise.
    unsafe {
        let target = packed.add(to).cast::<u32>();
        if const { size_of::<T>() == 2 } && strides.column == 1 {
            let place = Place {
                first: from,
                step: 0,
                runs: 1,
                count,
            };
            return Wide::store(target, Runs::<1>::start(source, place).finish(0));
        }
        let mut elements = [T::zeroed(); RUN];
        for index in 0..RUN {
            unroll();
            if (index as u32) < count {
                elements[index] = *source.get_unchecked(from + index * strides.column);
            }
        }
        for chunk in 0..size_of_val(&elements) / 16 {
            unroll();
            let bytes = &bytemuck::bytes_of(&elements)[16 * chunk..][..16];
            Wide::<u32, 4>::store(target.add(4 * chunk), bytemuck::pod_read_unaligned(bytes));
        }
    }
}
