//! Warps that lack lanes, or whose lanes part ways.

use cuda_std::atomic::{Atomic, Ordering::Relaxed};
use cuda_std::prelude::*;

/// Each lane's view of the shuffles of a 64-bit value that holds its number twice.
#[kernel]
pub fn shuffles(returning: u32, seen: Each<[Option<u64>; 5]>) {
    if thread::rank_in_block() == returning {
        return;
    }
    let warp = Warp::join();
    let own = u64::from(warp.lane()) * 0x1_0000_0001;
    let all = [
        warp.shuffle(own, 5),
        warp.shuffle(own, 37),
        warp.shuffle_up(own, 1),
        warp.shuffle_down(own, 2),
        warp.shuffle_xor(own, 1),
    ];
    for (_, seen) in seen {
        *seen = all;
    }
}

/// Every third lane takes its own path. Writes the group's members, a vote, and the lane's rank.
#[kernel]
pub fn split(seen: Each<[u32; 3]>) {
    let whole = Warp::join();
    let is_third = whole.lane().is_multiple_of(3);
    let group = whole.split(is_third);
    let vote = if is_third {
        group.sync();
        group.ballot(group.lane() > 3)
    } else {
        u32::from(group.all(group.lane() > 0)) + 2 * u32::from(group.any(group.lane() == 3))
    };
    for (_, seen) in seen {
        *seen = [group.members(), vote, group.rank()];
    }
}

/// Counts the odd threads with one atomic for each group, while the others wait at a barrier.
#[kernel]
pub fn count_odd(count: Cells<u32>) {
    if thread::rank_in_block() % 2 == 1 {
        let group = Warp::active();
        if group.rank() == 0 {
            count[0].fetch_add(group.members().count_ones());
        }
    }
    thread::sync_threads();
}

/// In each block the threads below `waiting` spin, each until the last warp sends it its number plus
/// one. The block then adds those up, with barriers in a loop.
#[kernel]
pub fn sum_after_spinning(waiting: u32, mail: &[Atomic<u32>], sums: Cells<u32>) {
    let (rank, size) = (thread::thread_idx_x(), thread::block_dim_x());
    let mail = &mail[(thread::block_idx_x() * size) as usize..];
    let mut own = 0;
    if rank == size - 1 {
        for to in 0..waiting {
            thread::nanosleep(2000);
            mail[to as usize].store(to + 1, Relaxed);
        }
    }
    while rank < waiting && own == 0 {
        own = mail[rank as usize].load(Relaxed);
    }

    let cells = shared![u32; 128];
    let mut distance = size / 2;
    while distance > 0 {
        cells[rank as usize % 128].set(own);
        thread::sync_threads();
        if rank < distance {
            own += cells[(rank + distance) as usize % 128].get();
        }
        thread::sync_threads();
        distance /= 2;
    }
    if rank == 0 {
        sums[thread::block_idx_x() as usize].set(own);
    }
}
