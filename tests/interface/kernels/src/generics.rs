use core::ops::Add;

use cuda_std::prelude::*;

/// Sums each `N` inputs in a row.
#[kernel(instances(sums_u8_3 = <u8, 3>, sums_f64_2 = <f64, { 1 + 1 }>))]
pub fn sums<T, const N: usize>(inputs: &[[T; N]], sums: Each<T>)
where
    T: Copy + Add<Output = T>,
{
    for (i, sum) in sums {
        *sum = inputs[i].into_iter().fold(*sum, T::add);
    }
}

/// Reverses each block's `N` values, through shared memory.
#[kernel(max_threads = N, instances(reverse_32 = <32>, reverse_64 = <64>))]
pub fn reverse<const N: usize>(values: Each<u32>) {
    let (tile, lane) = (shared![u32; N], thread::thread_idx_x() as usize);
    for (_, value) in values {
        tile[lane].set(*value);
        thread::sync_threads();
        *value = tile[N - 1 - lane].get();
    }
}

pub trait Step {
    type Item: Copy;
    const BY: usize;

    fn apply(item: Self::Item) -> Self::Item;
}

pub struct Double;

impl Step for Double {
    type Item = i32;
    const BY: usize = 2;

    fn apply(item: i32) -> i32 {
        item * Self::BY as i32
    }
}

/// Its signature has an associated type and constant, a pattern, and a lifetime.
#[kernel(max_threads = 32 * S::BY, instances(step_double = <Double>))]
pub fn step<'a, S: Step>(
    (first, _): (S::Item, u8),
    rest: &'a [S::Item],
    mut results: Each<'a, [S::Item; 2]>,
) {
    for (i, result) in results.iter_mut() {
        *result = [first, rest[i]].map(S::apply);
    }
}

/// Its constants are not `usize`, and one stands in a sum.
#[kernel(max_threads = 2 * THREADS, instances(offset_down = <-3, true, { 8 + 8 }>, offset_none = <5, false, 32>))]
pub fn offset<const BY: i32, const ON: bool, const THREADS: u32>(values: Each<i32>) {
    for (_, value) in values {
        *value += if ON { BY } else { 0 };
    }
}
