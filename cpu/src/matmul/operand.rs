//! How an operand can be read: in place by threads, in place through a tensor map, or packed.

use gpu::matmul::pack::{Packing, RUN};
use gpu::matmul::{Access, Strides};

/// A batch of `side` × k matrices: A, or the transpose of B. C is one too, with n for k.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    /// The distinct matrices, the rows and the columns.
    extents: [usize; 3],
    strides: Strides,
    /// `None` if no neighbours are adjacent.
    pub access: Option<Access>,
    /// Whether the first element is at a multiple of 16 bytes.
    pub starts_aligned: bool,
    /// Every line starts and ends at a multiple of so many elements: 1, 2 or 4.
    pub grain: usize,
}

/// A batch of matrices as a tensor map describes it.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    pub along_k: bool,
    /// Of the lines in a matrix, and of the elements in a line.
    pub extents: [usize; 2],
    /// Between matrices, and between lines.
    pub strides: [usize; 2],
    /// The room that a packed copy takes, or 0 if the operand is used in place.
    pub packed_len: usize,
}

impl Lines {
    /// The strides of the operand that these are the lines of.
    pub fn operand_strides(self) -> Strides {
        let strides = Strides {
            batch: self.strides[0],
            row: self.strides[1],
            column: 1,
        };
        if self.along_k {
            strides
        } else {
            strides.transposed()
        }
    }
}

impl Operand {
    pub fn new<T>([batch, side, k]: [usize; 3], strides: Strides, address: u64) -> Self {
        let along_k = strides.column == 1;
        let (line, length) = if along_k {
            (strides.row, k)
        } else {
            (strides.column, side)
        };
        let first = address as usize / size_of::<T>();
        let starts_aligned = address.is_multiple_of(16);
        let aligned = starts_aligned && (line | strides.batch).is_multiple_of(16 / size_of::<T>());
        Self {
            extents: [if strides.batch == 0 { 1 } else { batch }, side, k],
            strides,
            access: (along_k || strides.row == 1).then_some(Access { along_k, aligned }),
            starts_aligned,
            grain: (first | line | length | strides.batch | 4).isolate_lowest_one(),
        }
    }

    /// The number of distinct matrices.
    pub fn matrices(self) -> usize {
        self.extents[0]
    }

    /// The number of elements, counting a matrix that the whole batch shares once.
    pub fn len(self) -> f64 {
        self.extents.iter().map(|&extent| extent as f64).product()
    }

    pub fn is_aligned(self) -> bool {
        self.access.is_some_and(|access| access.aligned)
    }

    /// Whether it is rows of whole, aligned 16-byte chunks.
    pub fn is_wide(self, per_chunk: usize) -> bool {
        self.is_aligned() && self.strides.column == 1 && self.extents[2].is_multiple_of(per_chunk)
    }

    /// The lines that a tensor map can be given. tf32 needs them `along_k`.
    pub fn lines(self, along_k: bool) -> Lines {
        let turned = !along_k && self.access.is_some_and(|access| !access.along_k);
        let ([matrices, lines, length], strides) = self.oriented(!turned);
        if self.is_aligned() && strides.column == 1 {
            let strides = [strides.batch, strides.row];
            return Lines {
                along_k: !turned,
                extents: [lines, length],
                strides,
                packed_len: 0,
            };
        }
        // Long lines start on cache lines, and short ones on the cache's sectors.
        let pitch = length.next_multiple_of(if length > 256 { 64 } else { 2 * RUN });
        let matrix = lines * pitch;
        Lines {
            along_k: !turned,
            extents: [lines, length],
            strides: [if matrices > 1 { matrix } else { 0 }, pitch],
            packed_len: matrices.saturating_mul(matrix),
        }
    }

    /// How to copy it into `lines`, at `start` in the scratch memory.
    pub fn packing(self, lines: Lines, start: usize) -> Packing {
        let ([matrices, count, length], strides) = self.oriented(lines.along_k);
        let runs = if lines.packed_len > 0 {
            matrices * count * length.div_ceil(RUN)
        } else {
            0
        };
        Packing {
            strides,
            lines: count as u32,
            length: length as u32,
            runs: runs as u32,
            pitch: lines.strides[1],
            start,
        }
    }

    fn oriented(self, along_k: bool) -> ([usize; 3], Strides) {
        let [matrices, side, k] = self.extents;
        match along_k {
            true => (self.extents, self.strides),
            false => ([matrices, k, side], self.strides.transposed()),
        }
    }
}
