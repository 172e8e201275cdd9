//! Matrices in shared memory.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::Element;

/// Whether a matrix's *lines*, its runs of adjacent elements, are its rows or its columns.
pub trait Layout: sealed::Layout + 'static {
    /// Whether the lines are rows.
    const ROW_MAJOR: bool;

    /// The other layout.
    type Transposed: Layout;

    /// Turns a row and a column into a line and a place in it, or back.
    #[inline(always)]
    fn orient<T>(row: T, column: T) -> (T, T) {
        if Self::ROW_MAJOR {
            (row, column)
        } else {
            (column, row)
        }
    }
}

/// Row after row.
pub enum RowMajor {}

/// Column after column.
pub enum ColumnMajor {}

impl Layout for RowMajor {
    const ROW_MAJOR: bool = true;
    type Transposed = ColumnMajor;
}

impl Layout for ColumnMajor {
    const ROW_MAJOR: bool = false;
    type Transposed = RowMajor;
}

mod sealed {
    pub trait Layout {}
    impl Layout for super::RowMajor {}
    impl Layout for super::ColumnMajor {}
}

/// A matrix in shared memory, arranged so that no unit which reads it meets a bank conflict.
///
/// Its lines come in eights, and have 32 or 64 bytes or a multiple of 128. Long lines are cut into
/// panels 128 bytes wide, and within a panel each line's 16-byte chunks are permuted: the
/// [swizzle](Self::SWIZZLE).
#[repr(C, align(1024))]
pub struct Tile<T, const ROWS: usize, const COLUMNS: usize, L = RowMajor> {
    elements: UnsafeCell<MaybeUninit<[[T; COLUMNS]; ROWS]>>,
    layout: PhantomData<L>,
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize, L: Layout> Tile<T, ROWS, COLUMNS, L> {
    /// The number of lines.
    pub const LINES: usize = if L::ROW_MAJOR { ROWS } else { COLUMNS };

    /// The elements in a line.
    pub const LINE: usize = ROWS * COLUMNS / Self::LINES;

    /// The width of a panel in bytes, which names the swizzle.
    pub const SWIZZLE: usize = match Self::LINE * size_of::<T>() {
        _ if !Self::LINES.is_multiple_of(8) => panic!("a tile's lines come in eights"),
        bytes @ (32 | 64) => bytes,
        bytes if bytes.is_multiple_of(128) => 128,
        _ => panic!("a tile's lines have 32 or 64 bytes, or a multiple of 128"),
    };

    /// Where an element is. Each aligned 16 bytes of a line are adjacent.
    #[inline(always)]
    pub fn pointer(&self, row: u32, column: u32) -> *mut T {
        let (line, place) = L::orient(row, column);
        let chunks = Self::SWIZZLE as u32 / 16;
        let twist = line / (8 / chunks) % chunks * (16 / size_of::<T>() as u32);
        let start = self.elements.get().cast::<T>();
        start.wrapping_byte_add(Self::offset(line, place ^ twist) as usize)
    }

    /// The same elements, with rows and columns exchanged.
    #[inline(always)]
    pub fn transposed(&self) -> &Tile<T, COLUMNS, ROWS, L::Transposed> {
        // SAFETY: it has the same lines.
        unsafe { &*core::ptr::from_ref(self).cast() }
    }

    /// The same memory as a tile of another layout, for a kernel that learns its operands' layouts
    /// when it runs. Elements written through one view have no meaning in the other.
    #[inline(always)]
    pub fn with_layout<M: Layout>(&self) -> &Tile<T, ROWS, COLUMNS, M> {
        // SAFETY: the layout is only a marker.
        unsafe { &*core::ptr::from_ref(self).cast() }
    }

    /// The `index`th run of `BAND` rows. It must be contiguous: whole panels of a column-major
    /// tile, or lines of a row-major tile that has one panel.
    ///
    /// # Safety
    ///
    /// `index` is below `ROWS / BAND`.
    #[inline(always)]
    pub unsafe fn band<const BAND: usize>(&self, index: u32) -> &Tile<T, BAND, COLUMNS, L> {
        const {
            let contiguous = match L::ROW_MAJOR {
                true => COLUMNS * size_of::<T>() <= 128,
                false => (BAND * size_of::<T>()).is_multiple_of(128),
            };
            let aligned = (BAND * COLUMNS * size_of::<T>()).is_multiple_of(1024);
            assert!(contiguous && aligned, "the band is not a tile of its own");
        }
        let first = core::ptr::from_ref(self).cast::<Tile<T, BAND, COLUMNS, L>>();
        // SAFETY: the bands lie one after another, and the caller names one of them.
        unsafe { &*first.add(index as usize) }
    }

    /// The distance in bytes from the tile's start to a place in a line, before the swizzle.
    #[inline(always)]
    pub(super) const fn offset(line: u32, place: u32) -> u32 {
        let (width, byte) = (Self::SWIZZLE as u32, place * size_of::<T>() as u32);
        (byte / width * Self::LINES as u32 + line) * width + byte % width
    }
}
