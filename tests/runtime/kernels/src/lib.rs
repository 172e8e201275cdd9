//! Kernels for the tests of the runtime.

#![no_std]

use cuda_std::prelude::*;

/// `y[i] += a * x[i]`.
#[kernel]
pub fn saxpy(a: u32, x: &[u32], y: Each<u32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

/// `output[i] = input[i]`, each read only after `rounds` of idle work.
#[kernel]
pub fn slow_copy(rounds: u32, input: &[u32], output: Each<u32>) {
    for (i, output) in output {
        // Never 0, which the compiler cannot know.
        let odd = (0..rounds).fold(rounds | 1, |x, _| x.wrapping_mul(x).wrapping_add(2));
        *output = input[if odd == 0 { 0 } else { i }];
    }
}

/// Has more of everything than a call holds in place. Each output is its input plus a step.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn wide(
    a: &[u32],
    to_a: Each<u32>,
    b: &[u32],
    to_b: Each<u32>,
    steps: [u32; 45],
    c: &[u32],
    to_c: Each<u32>,
    d: &[u32],
    to_d: Each<u32>,
    e: &[u32],
    to_e: Each<u32>,
) {
    let pairs = [(a, to_a), (b, to_b), (c, to_c), (d, to_d), (e, to_e)];
    for (at, (from, to)) in pairs.into_iter().enumerate() {
        for (i, to) in to {
            *to = from[i] + steps[11 * at];
        }
    }
}

/// Reports the grid and the block.
#[kernel]
pub fn shape(output: Each<[[u32; 3]; 2]>) {
    for (_, output) in output {
        *output = [
            thread::grid_dim().to_array(),
            thread::block_dim().to_array(),
        ];
    }
}

/// Reports the threads in a block.
#[kernel(max_threads = 96)]
pub fn bounded(output: Each<u32>) {
    for (_, output) in output {
        *output = thread::block_size();
    }
}

/// Passes `output` through the start of 1 KiB of static shared memory, and through the word at
/// `index` of the dynamic.
///
/// # Safety
///
/// One thread runs, with more than `index` words of dynamic shared memory.
#[kernel]
pub unsafe fn through_shared(index: usize, output: Each<u32>) {
    let fixed = cuda_std::shared_array![u32; 256];
    let dynamic = cuda_std::shared::dynamic_shared_mem::<u32>();
    for (_, output) in output {
        // SAFETY: the caller's promise.
        unsafe {
            fixed.add(index % 256).write_volatile(*output);
            dynamic
                .add(index)
                .write_volatile(fixed.add(index % 256).read_volatile() + 1);
            *output = dynamic.add(index).read_volatile();
        }
    }
}

#[unsafe(no_mangle)]
#[cuda_std::address_space(constant)]
static TABLE: [u32; 4] = [1, 2, 3, 4];

/// Copies the constant `TABLE`.
#[kernel]
pub fn read_table(output: Each<u32>) {
    for (i, output) in output {
        *output = TABLE[i % 4];
    }
}

/// The line of the indexing in [`index`].
pub const INDEX_LINE: u32 = line!() + 7;

/// The thread of rank `culprit` reads `values[at]`.
#[kernel]
pub fn index(culprit: usize, at: usize, values: &[u32], output: Each<u32>) {
    for (i, output) in output {
        if i == culprit {
            *output = values[at];
        }
    }
}

/// Each element takes the value of the next, `rounds` times. There is a thread for each element.
#[kernel]
pub fn rotate(grid: cuda_std::Grid, rounds: u32, values: Cells<u32>) {
    let rank = thread::rank();
    for _ in 0..rounds {
        let next = values[(rank + 1) % values.len()].get();
        grid.sync();
        values[rank].set(next);
        grid.sync();
    }
}

/// What [`read_setting`] reports.
#[cuda_std::constant]
pub static SETTING: u32 = 1;

/// Copies [`SETTING`].
#[kernel]
pub fn read_setting(output: Each<u32>) {
    for (_, output) in output {
        *output = *SETTING;
    }
}
