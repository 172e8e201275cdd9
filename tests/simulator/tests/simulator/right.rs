//! Right programs get no report and the right result, on either device.

use std::num::NonZero;

use simulator_kernels::right::*;
use warpsmith::sim::with_settings;
use warpsmith::{Cooperative, Launch, Result};

use crate::kernels;

/// Launches an `unsafe` kernel.
macro_rules! launch {
    ($kernels:ident, $blocks:expr, $threads:expr, $call:expr) => {
        // SAFETY: each test gives its kernel the shape and the buffers that it is written for.
        $kernels.launch(Launch::new($blocks, $threads), unsafe { $call })?
    };
}

#[test]
fn a_look_back_scan() -> Result<()> {
    let (kernels, blocks) = (kernels(), 3000);
    let device = kernels.device();
    let (mut ones, mut state) = (
        device.filled(1u32, blocks)?,
        device.zeroed::<u32>(blocks + 1)?,
    );
    let mut sums = device.zeroed::<u32>(blocks)?;
    launch!(
        kernels,
        blocks,
        1,
        look_back(&mut ones, &mut sums, &mut state)
    );
    assert!(sums.to_vec()?.into_iter().eq(1..=blocks as u32));
    Ok(())
}

#[test]
fn a_reduction_that_the_last_block_finishes() -> Result<()> {
    let kernels = kernels();
    let (mut partial, mut state) = (
        kernels.device().zeroed::<u32>(100 * 96)?,
        kernels.device().zeroed::<u32>(2)?,
    );
    launch!(kernels, 100, 96, last_block_sums(&mut partial, &mut state));
    assert_eq!(state.to_vec()?, [100, (0..9600).sum()]);
    Ok(())
}

#[test]
fn grid_barriers() -> Result<()> {
    let (kernels, mut expected) = (kernels(), (0..20 * 64).collect::<Vec<u32>>());
    let mut values = kernels.device().upload(&expected)?;
    launch!(kernels, 20, 64, rotate(Cooperative, &mut values, 7));
    expected.rotate_left(7 * 64);
    assert_eq!(values.to_vec()?, expected);
    Ok(())
}

#[test]
fn a_lock_that_lanes_of_one_warp_contend_for() -> Result<()> {
    let kernels = kernels();
    let (mut lock, mut count) = (
        kernels.device().zeroed::<u32>(1)?,
        kernels.device().zeroed::<u32>(1)?,
    );
    launch!(kernels, 5, 70, locked_count(&mut lock, &mut count));
    assert_eq!(count.to_vec()?, [350]);
    Ok(())
}

#[test]
fn threads_that_wait_for_later_lanes_warps_and_blocks() -> Result<()> {
    let kernels = kernels();
    let (mut turn, mut order) = (
        kernels.device().zeroed::<u32>(1)?,
        kernels.device().zeroed::<u32>(256)?,
    );
    launch!(kernels, 4, 64, relay(&mut turn, &mut order));
    assert!(order.to_vec()?.into_iter().eq((0..256).rev()));
    Ok(())
}

#[test]
fn warp_barriers_with_shrinking_masks() -> Result<()> {
    let kernels = kernels();
    let mut sum = kernels.device().zeroed::<u32>(1)?;
    launch!(kernels, 1, 32, warp_synchronous_sum(&mut sum));
    assert_eq!(sum.to_vec()?, [(0..32).sum::<u32>()]);
    Ok(())
}

#[test]
fn copying_padding_and_discarding_a_load_are_no_uses() -> Result<()> {
    let kernels = kernels();
    let device = kernels.device();
    // SAFETY: the host never reads them.
    let (mut first, mut second) = unsafe {
        (
            device.uninitialized::<u128>(64)?,
            device.uninitialized::<u128>(64)?,
        )
    };
    let mut results = device.zeroed::<u32>(64)?;
    launch!(
        kernels,
        1,
        64,
        copy_padding(&mut first, &mut second, &mut results)
    );
    assert!(results.to_vec()?.into_iter().eq(3..67));
    launch!(kernels, 1, 64, load_and_discard(40, &mut results));
    assert!(
        results
            .to_vec()?
            .into_iter()
            .eq((0..64).map(|t| if t < 40 { 3 * t } else { 0 }))
    );
    Ok(())
}

#[test]
fn neighbouring_bytes_do_not_race() -> Result<()> {
    let kernels = kernels();
    let mut bytes = kernels.device().filled(1u8, 201)?;
    kernels.launch(Launch::new(67, 3), own_bytes(&mut bytes))?;
    assert!(bytes.to_vec()?.into_iter().eq(1..=201));
    Ok(())
}

#[test]
fn atomics_take_one_order_on_any_number_of_cores() {
    warpsmith::testing::simulated(|| {
        let (kernels, mut random) = (kernels(), fastrand::Rng::with_seed(3));
        let values: Vec<f32> = (0..300 * 64).map(|_| random.f32() - 0.5).collect();
        let input = kernels.device().upload(&values).unwrap();
        for threads in [1, 2, 7] {
            let mut sum = kernels.device().zeroed::<f32>(1).unwrap();
            let launch = || {
                kernels
                    .launch(Launch::new(300, 64), float_sum(&input, &mut sum))
                    .unwrap()
            };
            with_settings(
                |settings| settings.threads = NonZero::new(threads).unwrap(),
                launch,
            );
            assert_eq!(
                sum.to_vec().unwrap()[0].to_bits(),
                values.iter().sum::<f32>().to_bits()
            );
        }
    });
}
