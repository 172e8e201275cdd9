use cuda_std::prelude::*;

/// A histogram: adds to `counts[b]` the number of bytes that equal `b`, in blocks of 256 threads.
///
/// Each block counts in shared memory first, where atomic updates are cheap.
#[kernel]
pub fn count_bytes(bytes: &[u8], counts: Cells<u32>) {
    let own = shared![u32; 256];
    let t = thread::thread_idx_x() as usize;

    own[t].set(0);
    thread::sync_threads();
    for i in (thread::rank()..bytes.len()).step_by(thread::count()) {
        own[bytes[i] as usize].fetch_add(1);
    }
    thread::sync_threads();
    counts[t].fetch_add(own[t].get());
}
