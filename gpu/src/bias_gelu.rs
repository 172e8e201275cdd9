//! A product of one's own, from the public tiles: a linear layer with its bias and GELU fused.

use cuda_std::prelude::*;
use cuda_std::tensor::{self, Accumulator, ColumnMajor, Origin, Outbox, Ring, Staging, Tile};
use cuda_std::tensor::{Readers, TensorMap, TensorMapMut, cluster, warpgroup};
use cuda_std::{Pair, bf16};

use crate::divide;

/// Two warpgroups multiply, and one thread of a third loads.
pub const THREADS: usize = 384;

/// A block's shared memory: four steps' tiles of `x` and the weights, and each warp's way out.
pub struct Shared {
    ring: Ring<(Tile<bf16, 128, 64>, Tile<bf16, 64, 256, ColumnMajor>), 4>,
    staging: [Staging<bf16>; 8],
}

/// `y = gelu(x·weightsᵀ + bias)`, where `x` is `m` × `k` and the weights are `n` × `k`.
///
/// Each pair of blocks takes 256 × 256 of `y` at a time, and shares its loads of the weights.
///
/// # Safety
///
/// Blocks have [`THREADS`] and room for a [`Shared`], the maps have those sizes, and `bias`
/// has `n` elements.
#[kernel(max_threads = THREADS, min_blocks = 1, cluster = 2, fast_math)]
pub unsafe fn bias_gelu(
    x: TensorMap<bf16>,
    weights: TensorMap<bf16>,
    bias: &[Pair<bf16>],
    y: TensorMapMut<bf16, 16>,
    [m, n, k]: [u32; 3],
) {
    let at = |row, column| Origin {
        batch: 0,
        row,
        column,
    };
    // Tiles go down bands eight rows deep, so that those in flight share what the cache holds.
    let (rows, columns) = (m.div_ceil(256), n.div_ceil(256));
    let (pair, pairs) = (cluster::index(), cluster::count());
    let corners = (pair..rows * columns)
        .step_by(pairs.max(1) as usize)
        .map(|tile| {
            let (band, within) = divide(tile, 8 * columns);
            let (column, row) = divide(within, (rows - 8 * band).min(8));
            (256 * (8 * band + row) + 128 * cluster::rank(), 256 * column)
        });

    // SAFETY: both blocks of a pair make the same steps, a stage is released after the wait for
    // its products, and each warp posts its own rows.
    unsafe {
        let Shared { ring, staging } = tensor::shared();
        let warp = warpgroup::warp_index();
        if thread::thread_idx_x() == 0 {
            ring.init(1, 2 * 8);
        }
        cluster::sync_rings();

        if warp >= 8 {
            warpgroup::shrink_registers::<40>();
            if warp == 8 && warpgroup::elect() {
                let (mut stages, both) = (ring.producer(), Readers::new(0b11));
                for (row, column) in corners {
                    for k in (0..k).step_by(64) {
                        let (stage, full) = stages.acquire();
                        full.arrive_expecting(size_of_val(stage));
                        stage.0.load(x, at(row, k), full);
                        stage.1.load_together(weights, at(k, column), full, both);
                    }
                }
                stages.finish();
            }
        } else {
            warpgroup::grow_registers::<232>();
            let (mut stages, mut sums) = (ring.consumer(2), Accumulator::<256>::ZERO);
            let mut outbox = Outbox::new(y, &staging[warp as usize]);
            for (row, column) in corners {
                for step in 0..k.div_ceil(64) {
                    let (x, weights) = stages.acquire();
                    warpgroup::begin(&mut sums);
                    warpgroup::multiply(&mut sums, x.band::<64>(warp / 4), weights, step > 0);
                    warpgroup::commit();
                    warpgroup::wait::<1>();
                    if step > 0 {
                        stages.release();
                    }
                    outbox.send();
                }
                warpgroup::finish(&mut sums);
                stages.release();

                sums.update(|index, sum| {
                    let column = column + Accumulator::<256>::position(index).1;
                    let pair = bias.get_unchecked(column.min(n - 1) as usize / 2);
                    gelu(sum + pair.to_f32()[index % 2])
                });
                outbox.post(&sums, at(row + 16 * warp, column));
            }
            outbox.finish();
        }
    }
}

/// GELU in its tanh form, written with the logistic function and in base 2.
fn gelu(x: f32) -> f32 {
    x / (1.0 + (x * (-2.302_208 - 0.102_943_24 * x * x)).exp2())
}
