use cuda_std::prelude::*;

/// A histogram: adds to `counts[b]` the number of bytes that equal `b`.
///
/// Each block counts in shared memory first, where atomic updates are cheap.
#[kernel]
pub fn count_bytes(bytes: &[u8], counts: Cells<u32>) {
    let own = shared![u32; 256];
    let bins = (thread::rank_in_block() as usize..256).step_by(thread::block_size() as usize);

    for bin in bins.clone() {
        own[bin].set(0);
    }
    thread::sync_threads();
    for i in (thread::rank()..bytes.len()).step_by(thread::count()) {
        own[bytes[i] as usize].fetch_add(1);
    }
    thread::sync_threads();
    for bin in bins {
        counts[bin].fetch_add(own[bin].get());
    }
}
