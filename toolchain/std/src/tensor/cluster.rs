//! Blocks that run together and can reach each other's shared memory.
//!
//! `#[kernel(cluster = N)]` or the host's `Launch::cluster(N)` groups every `N` blocks along x.
//! Otherwise each block is a cluster of its own.

/// This block's number within its cluster.
#[inline(always)]
pub fn rank() -> u32 {
    special_register!(reg32 "mov.u32 {}, %cluster_ctarank;", pure)
}

/// This cluster's number along x.
#[inline(always)]
pub fn index() -> u32 {
    special_register!(reg32 "mov.u32 {}, %clusterid.x;", pure)
}

/// The number of clusters along x.
#[inline(always)]
pub fn count() -> u32 {
    special_register!(reg32 "mov.u32 {}, %nclusterid.x;", pure)
}

/// Waits until every thread of the cluster has called it, and makes their writes and their new
/// [`Barrier`](super::Barrier)s visible. Without clusters it is a barrier for the block.
#[inline(always)]
pub fn sync() {
    crate::barrier::gather_lanes();
    // SAFETY: these forms are defined even where a warp's threads have diverged.
    unsafe { ptx!("barrier.cluster.arrive;", "barrier.cluster.wait;") }
}

/// Like [`sync`], but shows only the barriers of new [`Ring`](super::Ring)s, which is quicker.
#[inline(always)]
pub fn sync_rings() {
    crate::barrier::gather_lanes();
    // SAFETY: as for `sync`.
    unsafe { ptx!("barrier.cluster.arrive.relaxed;", "barrier.cluster.wait;") }
}
