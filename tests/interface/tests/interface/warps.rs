use std::array::from_fn;

use cuda_std::bf16;
use fastrand::Rng;
use interface_kernels::warps::*;
use warpsmith::testing::isolated;
use warpsmith::{Launch, Result};

use crate::{assert_code, on_each_build, open, panic_of};

/// What `lane` gets by index, up, down and xor.
fn shuffled<T: Copy>(values: &[T; 32], lane: usize, b: usize, width: usize) -> [(T, bool); 4] {
    let (start, end) = (lane / width * width, (lane / width + 1) * width);
    let sources = [
        Some(start + b % width),
        lane.checked_sub(b).filter(|&source| source >= start),
        Some(lane + b).filter(|&source| source < end),
        Some(lane ^ b).filter(|&source| source < end),
    ];
    sources.map(|source| (values[source.unwrap_or(lane)], source.is_some()))
}

#[test]
fn the_model_of_shuffles_is_cudas() {
    let lanes = from_fn(|lane| lane);
    assert_eq!(shuffled(&lanes, 10, 5, 32)[0], (5, true));
    assert_eq!(
        shuffled(&lanes, 10, 1, 32)[1..],
        [(9, true), (11, true), (11, true)]
    );
}

#[test]
fn shuffles_move_values_of_every_size() -> Result<()> {
    let (device, kernels) = open()?;
    let mut rng = Rng::with_seed(3);
    macro_rules! check {
        ($($kernel:ident $random:expr;)*) => {$(
            let values = from_fn(|_| $random);
            let inputs = device.upload(&values)?;
            let mut results = device.filled([(values[0], false); 4], 32)?;
            for (b, width) in [(1, 32), (5, 32), (0, 32), (31, 32), (3, 8), (9, 8), (1, 1)] {
                // SAFETY: one whole warp.
                let call = unsafe { $kernel(&inputs, b as u32, width as u32, &mut results) };
                kernels.launch(Launch::new(1, 32), call)?;
                let expected: [_; 32] = from_fn(|lane| shuffled(&values, lane, b, width));
                assert_eq!(results.to_vec()?, expected, "by {b} within {width}");
            }
        )*};
    }
    check! {
        shuffles_u8 rng.u8(..);
        shuffles_i16 rng.i16(..);
        shuffles_u32 rng.u32(..);
        shuffles_u64 rng.u64(..);
        shuffles_u128 rng.u128(..);
        shuffles_bf16 bf16::from_f32(rng.f32());
        shuffles_f64 rng.f64();
        shuffles_bytes from_fn(|_| rng.u8(..));
    }
    Ok(())
}

#[test]
fn a_width_that_is_no_power_of_two_panics() {
    isolated(|| {
        let (device, kernels) = open().unwrap();
        let inputs = device.zeroed(32).unwrap();
        let mut results = device.filled([(0, false); 4], 32).unwrap();
        // SAFETY: one whole warp.
        let call = unsafe { shuffles_u32(&inputs, 1, 12, &mut results) };
        assert!(panic_of(&kernels, Launch::new(1, 32), call).contains("width of a shuffle"));
    });
}

fn gathered(mask: u32, values: &[i32; 32], lane: usize) -> Gathered {
    if mask >> lane & 1 == 0 {
        return Gathered::default();
    }
    let lanes = (0..32).filter(|other| mask >> other & 1 == 1);
    let those = |test: &dyn Fn(i32) -> bool| {
        let chosen = lanes.clone().filter(|&other| test(values[other]));
        chosen.map(|other| 1 << other).sum::<u32>()
    };
    let (odd, same) = (those(&|it| it & 1 == 1), those(&|it| it == values[lane]));
    let signed = lanes.clone().map(|other| values[other]);
    let unsigned = signed.clone().map(i32::cast_unsigned);
    Gathered {
        lane: lane as u32,
        is_active: true,
        all_odd: odd == mask,
        any_odd: odd != 0,
        odd,
        same,
        same_wide: same,
        same_float: same,
        all_same: (same == mask).then_some(mask),
        signed: [i32::wrapping_add, i32::min, i32::max]
            .map(|op| signed.clone().reduce(op).unwrap()),
        unsigned: [u32::min, u32::max, |a, b| a & b, |a, b| a | b, |a, b| a ^ b]
            .map(|op| unsigned.clone().reduce(op).unwrap()),
    }
}

#[test]
fn votes_matches_and_reductions_cover_their_mask() -> Result<()> {
    assert_code(80, "gather", &["redux.sync.min.s32"], &["shfl"]);
    on_each_build(|device, kernels| {
        let mut rng = Rng::with_seed(4);
        let (wide, few) = (from_fn(|_| rng.i32(..)), from_fn(|_| rng.i32(-2..3)));
        for values in [wide, few, [-7; 32], [4; 32]] {
            for mask in [u32::MAX, 0x0000_ffff, 0x8421_0d30, 1 << 31] {
                let inputs = device.upload(&values)?;
                let mut results = device.filled(Gathered::default(), 32)?;
                // SAFETY: one whole warp.
                kernels.launch(Launch::new(1, 32), unsafe {
                    gather(mask, &inputs, &mut results)
                })?;
                let expected: [_; 32] = from_fn(|lane| gathered(mask, &values, lane));
                assert_eq!(results.to_vec()?, expected, "mask {mask:#x}");
            }
        }
        Ok(())
    })
}
