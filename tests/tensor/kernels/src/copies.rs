//! Tiles on their way through shared memory.

use cuda_std::prelude::*;
use cuda_std::tensor::{self, Accumulator, Origin, Outbox, Ring, Staging, Tile, cluster};
use cuda_std::tensor::{Readers, TensorMap, TensorMapMut};
use cuda_std::{GridConstant, async_copy, bf16, shared_array};

/// The shared memory of [`broadcast`].
pub type Relay = Ring<Tile<bf16, 16, 128>, 2>;

/// Copies the first `tiles` × 16 rows and 128 columns of `source` to each of the two matrices of
/// `target`. It takes one cluster, in whose blocks one warp loads and another stores.
#[kernel(cluster = 2)]
pub unsafe fn broadcast(source: TensorMap<bf16, 8>, target: TensorMapMut<bf16, 16>, tiles: u32) {
    let origin = |batch, tile| Origin {
        batch,
        row: 16 * tile,
        column: 0,
    };
    // SAFETY: the ring's stages get one arrival, and a release from one warp of each block.
    unsafe {
        let (ring, thread) = (tensor::shared::<Relay>(), thread::thread_idx_x());
        if thread == 0 {
            source.prefetch();
            ring.init(1, 2);
        }
        cluster::sync();
        if thread == 0 {
            let mut producer = ring.producer();
            for index in 0..tiles {
                let (tile, full) = producer.acquire();
                full.arrive_expecting(size_of_val(tile));
                tile.load_together(source, origin(0, index), full, Readers::new(0b11).only());
            }
            producer.finish();
        } else if thread >= 32 {
            let mut consumer = ring.consumer(2);
            for index in 0..tiles {
                let tile = consumer.acquire();
                if thread == 32 {
                    tile.store(target, origin(cluster::rank(), index));
                    tensor::wait_for_stores::<0>();
                }
                consumer.release();
            }
        }
    }
}

/// Sets each element of 48 rows and 192 columns to `column - row`, with one warp.
#[kernel]
pub unsafe fn post_differences(target: TensorMapMut<f16, 16>) {
    // SAFETY: the warp has the shared memory and the matrix to itself.
    let mut outbox = unsafe { Outbox::new(target, tensor::shared::<Staging<f16>>()) };
    for band in 0..3 {
        let mut sums = Accumulator::<192>::ZERO;
        sums.update(|index, _| {
            let (row, column) = Accumulator::<192>::position(index);
            column as f32 - (16 * band + row) as f32
        });
        let origin = Origin {
            batch: 0,
            row: 16 * band,
            column: 0,
        };
        outbox.post(&sums, origin);
        outbox.send();
    }
    outbox.finish();
}

/// Reverses `input` with zeros after it, up to 128 elements, with one warp.
#[kernel]
pub unsafe fn reverse_padded(input: &[f32], output: Each<f32>) {
    let (run, at) = (shared_array![f32; 128], 4 * thread::rank());
    let count = input.len().saturating_sub(at).min(4) as u32;
    // SAFETY: each thread copies its own aligned chunk, and reads only elements of `input`.
    unsafe {
        async_copy::start_partial::<f32, 4>(run.add(at), input.as_ptr().wrapping_add(at), count)
    };
    async_copy::commit();
    async_copy::wait::<0>();
    thread::sync_threads();
    for (index, output) in output {
        // SAFETY: the output has 128 elements, and all copies have landed.
        *output = unsafe { run.add(127 - index).read() };
    }
}

/// Replaces each byte with its entry in `table`.
#[kernel]
pub fn translate(_nothing: GridConstant<()>, table: GridConstant<[u8; 256]>, bytes: Each<u8>) {
    for (_, byte) in bytes {
        *byte = table[usize::from(*byte)];
    }
}
