//! Pipelines that leave out one wait on request, for the simulator to notice.

use cuda_std::prelude::*;
use cuda_std::tensor::{self, Accumulator, Barrier, Origin, TensorMap, Tile, warpgroup};
use cuda_std::{async_copy, bf16, shared_array};

/// What a kernel leaves out.
#[derive(Clone, Copy, PartialEq, Plain)]
pub enum Skip {
    /// Nothing.
    Nothing,
    /// The wait for a copy to land.
    Landing,
    /// The barrier between the last use of a tile and the copy that refills it.
    Release,
    /// The wait for a product.
    Product,
    /// Half of the bytes that a barrier expects.
    Bytes,
}

/// The shared memory of [`square_twice`].
pub type Stage = (Tile<bf16, 64, 64>, Barrier);

/// Adds up `a·aᵀ` twice, with one warpgroup, and gives twice each thread's first sum.
#[kernel]
pub unsafe fn square_twice(a: TensorMap<bf16>, firsts: Each<f32>, skip: Skip) {
    let origin = Origin {
        batch: 0,
        row: 0,
        column: 0,
    };
    let mut sums = Accumulator::<64>::ZERO;
    // SAFETY: when nothing is skipped, every use of the tile and the sums follows its wait.
    unsafe {
        let (tile, full) = tensor::shared::<Stage>();
        if thread::first() {
            full.init(1);
        }
        thread::sync_threads();
        for round in 0..2 {
            if thread::first() {
                full.arrive_expecting(size_of_val(tile) << u32::from(skip == Skip::Bytes));
                tile.load(a, origin, full);
            }
            if skip != Skip::Landing {
                full.wait(round);
            }
            thread::sync_threads();
            warpgroup::begin(&mut sums);
            warpgroup::multiply(&mut sums, tile, tile.transposed(), true);
            warpgroup::commit();
            if skip != Skip::Product || round == 0 {
                warpgroup::finish(&mut sums);
            }
            if skip != Skip::Release {
                thread::sync_threads();
            }
        }
    }
    for (_, out) in firsts {
        *out = 2.0 * sums.values()[0];
    }
}

/// Gives each of 32 threads its neighbour's element, by way of `cp.async`.
#[kernel]
pub unsafe fn swap_neighbours(input: &[f32], output: Each<f32>, skip: Skip) {
    let (run, own) = (shared_array![f32; 32], thread::rank());
    // SAFETY: each thread copies its own element.
    unsafe { async_copy::start::<f32, 1>(run.add(own), &input[own]) };
    async_copy::commit();
    if skip != Skip::Landing {
        async_copy::wait::<0>();
    }
    thread::sync_threads();
    for (index, output) in output {
        // SAFETY: when nothing is skipped, all copies have landed.
        *output = unsafe { run.add(index ^ 1).read() };
    }
}
