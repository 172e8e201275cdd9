//! The `f32` product on the tensor cores of sm_90a, as accurate as on the CUDA cores.
//!
//! Each number is the exact sum of three `bf16` `pieces`, and of the nine products of pieces six
//! are large enough to matter. The tensor cores truncate as they add, so they sum only [`DEPTH`]
//! terms at a time, smallest products first, and the CUDA cores add those sums up.
//!
//! The splitting happens on the way, so operands are read as they are and need no scratch memory.
//! A block's four warpgroups form a line:
//!
//! | warpgroup | takes | gives |
//! |---|---|---|
//! | `fetch` | A and B in global memory | their `f32` tiles in shared memory |
//! | `right` | B's `f32` tile | three `bf16` tiles |
//! | two that `multiply` | those, and 64 rows of A's tile each, split in registers | C |
//!
//! Where the split cannot be exact, or a sum is out of the ordinary range, the warp forms its sums
//! again on the CUDA cores: `plain`.

mod fetch;
mod multiply;
mod pieces;
mod plain;
mod right;

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;

use cuda_std::prelude::*;
use cuda_std::tensor::{self, ColumnMajor, Ring, RowMajor, Tile, warpgroup};
use cuda_std::{GridConstant, bf16, overlap};

use self::fetch::Operand;
use super::InPlace;
use super::epilogue::Destination;
use super::schedule::Job;

/// The rows of a tile of C.
pub const ROWS: usize = 128;
/// The terms in one step.
pub const DEPTH: usize = 32;
/// The threads in a block.
pub const THREADS: usize = 512;

/// The distance between the lines of A's `f32` tile. It has room for a shift, and avoids bank conflicts.
const fn a_pitch(along_k: bool) -> usize {
    if along_k { DEPTH + 8 } else { ROWS + 4 }
}

/// Likewise, for B's.
const fn b_pitch<const N: usize>(along_k: bool) -> usize {
    4 + if along_k { DEPTH } else { N }
}

/// `f32`s in shared memory.
#[repr(C, align(16))]
struct Floats<const ROWS: usize, const COLUMNS: usize>(
    UnsafeCell<MaybeUninit<[[f32; COLUMNS]; ROWS]>>,
);

impl<const ROWS: usize, const COLUMNS: usize> Floats<ROWS, COLUMNS> {
    #[inline(always)]
    fn start(&self) -> *mut f32 {
        self.0.get().cast()
    }
}

type LeftTile = Floats<ROWS, { a_pitch(true) }>;

/// The shared memory of a block whose tiles are `n` wide.
pub const fn shared_bytes(n: usize) -> usize {
    match n {
        32 => size_of::<Shared<32, 8, 8>>(),
        _ => size_of::<Shared<128, 4, 3>>(),
    }
}

/// For tiles `N` wide, with `A` tiles of A and `B` of B in flight.
#[repr(C)]
struct Shared<const N: usize, const A: usize, const B: usize> {
    pieces: Ring<[Tile<bf16, DEPTH, N, ColumnMajor>; 3], 3>,
    a: Ring<LeftTile, A>,
    b: Ring<Floats<N, { DEPTH + 4 }>, B>,
    staging: [Floats<{ plain::TERMS }, N>; 8],
}

/// The products, in tiles of [`ROWS`] × `N`.
///
/// # Safety
///
/// The launch has [`THREADS`] and [`shared_bytes`]. The pointers are the matrices that `work`
/// describes, and `partials` has room for every slice.
#[kernel(max_threads = THREADS, min_blocks = 1, instances(
    split_128 = <128, 4, 3>,
    split_32 = <32, 8, 8>,
))]
pub unsafe fn split<const N: usize, const A: usize, const B: usize>(
    work: GridConstant<InPlace>,
    a: *const f32,
    b: *const f32,
    c: *mut f32,
    partials: *mut f32,
) {
    overlap::allow_next();
    let problem = &work.problem;
    let operands = [(a, problem.a, work.a), (b, problem.b.transposed(), work.b)].map(
        |(start, strides, access)| Operand {
            start,
            strides,
            access,
        },
    );
    // SAFETY: the caller's promise; and each ring gets the arrivals that it is told of here.
    unsafe {
        let shared = tensor::shared::<Shared<N, A, B>>();
        match thread::thread_idx_x() {
            0 => shared.a.init(warpgroup::THREADS, 8),
            32 => shared.b.init(warpgroup::THREADS, 4),
            64 => shared.pieces.init(warpgroup::THREADS, 8),
            _ => {}
        }
        thread::sync_threads();

        let warp = warpgroup::warp_index();
        if warp >= 12 {
            warpgroup::shrink_registers::<48>();
            fetch::run(&work, shared, operands);
        } else if warp >= 8 {
            warpgroup::shrink_registers::<80>();
            match work.b.along_k {
                true => right::run::<ColumnMajor, N, A, B>(&work, shared, operands[1]),
                false => right::run::<RowMajor, N, A, B>(&work, shared, operands[1]),
            }
        } else {
            warpgroup::grow_registers::<192>();
            let destination = Destination {
                problem,
                tile: [ROWS as u32, N as u32],
                c,
                partials,
            };
            multiply::run(&work, shared, warp, operands, destination);
        }
    }
}

/// This block's jobs.
#[inline(always)]
fn jobs(work: &InPlace) -> impl Iterator<Item = Job> {
    (work.schedule).share(thread::block_idx_x(), thread::grid_dim_x())
}
