//! The threads and the shared memory that each size of tile takes.

use cuda_std::bf16;
use cuda_std::tensor::Tile;

use crate::matmul::epilogue;

/// The bytes of k in one step: a whole line of a swizzled tile.
pub const STEP_BYTES: usize = 128;

/// The most shared memory that a block can have.
const MAX_SHARED_BYTES: usize = 227 << 10;

/// Whether the sums of an `m` × `n` tile need more than an even share of the registers.
pub(super) const fn is_wide(m: usize, n: usize) -> bool {
    m > 64 && n > 128
}

/// The threads in a block whose tiles are `m` × `n`. Only a whole warpgroup can give registers away.
pub const fn threads(m: usize, n: usize) -> usize {
    2 * m + if is_wide(m, n) { 128 } else { 32 }
}

/// The shared memory of a block whose tiles are `m` × `n`.
pub const fn shared_bytes(m: usize, n: usize) -> usize {
    stages(m, n) * (m + n) * STEP_BYTES + extra_bytes(m, n)
}

/// The shared memory beside the stages: the ring's barriers, and each warp's staging area.
const fn extra_bytes(m: usize, n: usize) -> usize {
    1024 + m / 16 * staging_bytes(n)
}

/// Whether blocks whose tiles are `m` × `n` can be in clusters.
pub const fn can_cluster(m: usize, n: usize) -> bool {
    m * n > 64 * 64
}

/// Of each warp that multiplies, for either way of writing C.
pub(super) const fn staging_bytes(n: usize) -> usize {
    let (turning, outbox) = (
        epilogue::staging(n) * size_of::<f32>(),
        outbox_tiles(n) * size_of::<Tile<bf16, 16, 64>>(),
    );
    if turning > outbox { turning } else { outbox }
}

/// With 192 columns, a second tile would cost the ring a stage.
pub(super) const fn outbox_tiles(n: usize) -> usize {
    if n == 192 { 1 } else { 2 }
}

/// As many as fit.
pub(super) const fn stages(m: usize, n: usize) -> usize {
    (MAX_SHARED_BYTES - extra_bytes(m, n)) / STEP_BYTES / (m + n)
}
