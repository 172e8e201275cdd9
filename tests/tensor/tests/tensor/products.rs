//! Every layout, swizzle and element gives the exact product of small integers.

use cuda_std::{bf16, f16};
use tensor_kernels::products as device;
use warpsmith::{Launch, Result};

fn integers(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.i8(-9..=9).into()).collect()
}

macro_rules! products {
    ($threads:literal, times $times:literal: $($kernel:ident($convert:expr, $k:literal, $n:literal);)*) => {$(
        #[test]
        fn $kernel() -> Result<()> {
            let (gpu, kernels) = crate::open()?;
            let (a, b) = (integers(1, 64 * $k), integers(2, $k * $n));
            let upload = |values: &[f32]| gpu.upload(&Vec::from_iter(values.iter().copied().map($convert)));
            let (left, right, mut c) = (upload(&a)?, upload(&b)?, gpu.filled(f32::NAN, 64 * $n)?);
            // SAFETY: the buffers and the block are as the kernel describes.
            let call = unsafe { device::$kernel(&left, &right, &mut c) };
            kernels.launch(Launch::new(1, $threads).shared_bytes(40 << 10), call)?;

            let term = |at: usize, k: usize| a[at / $n * $k + k] * b[k * $n + at % $n];
            let sum = |at| (0..$k).map(|k| $times * term(at, k) as i32).sum::<i32>() as f32;
            assert_eq!(c.to_vec()?, Vec::from_iter((0..64 * $n).map(sum)));
            Ok(())
        }
    )*};
}

products! {
    64, times 1:
    warps_rows_rows(bf16::from_f32, 32, 32);
    warps_columns_columns(f16::from_f32, 16, 16);
    warps_tf32(f32::from, 32, 16);
}

products! {
    128, times 2:
    group_rows_columns(bf16::from_f32, 64, 256);
    group_columns_rows(f16::from_f32, 32, 128);
    group_two_panels(bf16::from_f32, 128, 8);
    group_swizzle_64(bf16::from_f32, 32, 32);
    group_swizzle_32(f16::from_f32, 16, 16);
    group_tf32(f32::from, 16, 48);
}
