use std::fmt::Debug;

use cuda_std::atomic::Ordering::Relaxed;
use cuda_std::atomic::{Atomic, Number};
use cuda_std::{bf16, bytemuck, f16};
use fastrand::Rng;
use interface_kernels::atomics::*;
use warpsmith::testing::isolated;
use warpsmith::{Launch, Result};

use crate::{assert_code, on_each_build, open, panic_of};

fn bits<T: Number>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

fn on_host<T: Number>(operands: [T; 8]) -> [T; STEPS] {
    every_operation(&Atomic::<T>::default(), operands)
}

#[test]
fn the_host_follows_integer_arithmetic() {
    let seen = on_host::<i8>([100, 100, -7, -60, -3, 0x3c, 0x41, 0x0f]);
    assert_eq!(
        seen,
        [100, -56, -49, -60, -3, 0x3c, 0x7d, 0x72, 100, -7, -7, -3]
    );
    let seen = on_host::<u8>([1, 2, 4, 200, 100, 0xff, 0, 0]);
    assert_eq!(seen[..5], [1, 3, 255, 200, 200]);
}

#[test]
fn float_extremes_skip_nan_and_order_zeros() {
    let atomic = Atomic::<f32>::new(f32::NAN);
    atomic.fetch_min(0.0, Relaxed);
    atomic.fetch_min(f32::NAN, Relaxed);
    atomic.fetch_min(-0.0, Relaxed);
    assert_eq!(atomic.fetch_max(-f32::NAN, Relaxed).to_bits(), 1 << 31);
    atomic.fetch_max(0.0, Relaxed);
    assert_eq!(atomic.into_inner().to_bits(), 0);
}

fn assert_same<T: Number + Debug>(operands: &[[T; 8]], seen: &[[[T; STEPS]; 5]]) {
    for (&operands, seen) in operands.iter().zip(seen) {
        let expected = on_host(operands);
        for (place, seen) in seen.iter().enumerate() {
            let same = bits(seen) == bits(&expected);
            assert!(
                same,
                "{operands:?} in place {place}: {seen:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn every_operation_gives_the_hosts_value_in_every_memory() -> Result<()> {
    on_each_build(|device, kernels| {
        let mut rng = Rng::with_seed(1);
        let float = |rng: &mut Rng| rng.f32() * 200.0 - 100.0;
        macro_rules! check {
            ($($kernel:ident $random:expr;)*) => {$(
                let operands: Vec<[_; 8]> = (0..64).map(|_| [(); 8].map(|()| $random)).collect();
                let (mut cells, mut seen) = (device.zeroed(64)?, device.zeroed(64)?);
                let inputs = device.upload(&operands)?;
                kernels.launch(Launch::new(1, 64), $kernel(&inputs, &mut cells, &mut seen))?;
                assert_same(&operands, &seen.to_vec()?);
            )*};
        }
        check! {
            operations_u8 rng.u8(..);
            operations_i8 rng.i8(..);
            operations_u16 rng.u16(..);
            operations_i16 rng.i16(..);
            operations_u32 rng.u32(..);
            operations_i32 rng.i32(..);
            operations_u64 rng.u64(..);
            operations_i64 rng.i64(..);
            operations_f16 f16::from_f32(float(&mut rng));
            operations_bf16 bf16::from_f32(float(&mut rng));
            operations_f32 float(&mut rng);
            operations_f64 rng.f64() - 0.5;
        }
        Ok(())
    })
}

#[test]
fn no_update_is_lost_among_neighbours() -> Result<()> {
    on_each_build(|device, kernels| {
        macro_rules! check {
            ($($kernel:ident $step:expr => $sum:expr;)*) => {$(
                let mut sums = device.zeroed(3)?;
                kernels.launch(Launch::new(5, 96), $kernel($step, &mut sums))?;
                assert_eq!(bits(&sums.to_vec()?), bits(&[$sum; 3]), stringify!($kernel));
            )*};
        }
        check! {
            contend_u8 3 => 224u8;
            contend_u16 500 => 14464u16;
            contend_u32 7 => 1120u32;
            contend_i64 -1 << 40 => -160i64 << 40;
            contend_f16 f16::ONE => f16::from_f32(160.0);
            contend_bf16 bf16::ONE => bf16::from_f32(160.0);
            contend_f32 0.5 => 80.0f32;
            contend_f64 0.25 => 40.0f64;
        }
        Ok(())
    })
}

#[test]
fn cores_atomics_work_on_local_variables() -> Result<()> {
    let (device, kernels) = open()?;
    let mut rng = Rng::with_seed(2);
    let inputs = [(); 40].map(|()| rng.u64(..));
    let (on_device, mut results) = (device.upload(&inputs)?, device.zeroed(40)?);
    kernels.launch(Launch::over(40), core_locals(&on_device, &mut results))?;
    assert_eq!(results.to_vec()?, inputs.map(core_on_locals));
    Ok(())
}

#[test]
fn cores_atomics_keep_their_ordering() -> Result<()> {
    let wanted = [
        "atom.acq_rel.sys.global.add.u32",
        "fence.sc.sys;\n\tatom.acquire.sys.global.exch.b32",
    ];
    assert_code(75, "core_orderings", &wanted, &[]);

    let (device, kernels) = open()?;
    let (mut counter, mut tickets) = (device.zeroed(2)?, device.zeroed(300)?);
    kernels.launch(
        Launch::over(300),
        core_orderings(&mut counter, &mut tickets),
    )?;
    let mut tickets = tickets.to_vec()?;
    tickets.sort_unstable();
    assert_eq!(tickets, Vec::from_iter(0..300));
    assert_eq!(counter.to_vec()?, [300, 3]);
    Ok(())
}

#[test]
fn each_update_is_the_one_instruction_for_its_scope_and_memory() {
    let slow = [".cas.", "isspacep"];
    let counts = [
        "red.relaxed.cta.shared.add.u32",
        "red.relaxed.gpu.global.add.u32",
    ];
    assert_code(75, "histogram", &counts, &slow);
    assert_code(
        75,
        "contend_f16",
        &["red.relaxed.gpu.global.add.noftz.f16"],
        &slow,
    );
    assert_code(
        90,
        "contend_bf16",
        &["red.relaxed.gpu.global.add.noftz.bf16"],
        &slow,
    );
    assert_code(
        75,
        "contend_f64",
        &["red.relaxed.gpu.global.add.f64"],
        &slow,
    );
    assert_code(
        75,
        "chain",
        &["ld.acquire.gpu.global", "st.release.gpu.global"],
        &["fence"],
    );
    let scopes = [
        "atom.acquire.gpu.global.add.u64",
        "red.release.sys.global.or.b32",
        "fence.acq_rel.cta",
        "fence.acq_rel.cluster",
        "fence.sc.gpu",
    ];
    assert_code(90, "scopes", &scopes, &slow);
    assert_code(80, "scopes", &["fence.acq_rel.gpu"], &["cluster"]);
}

#[test]
fn a_histogram_counts_in_shared_memory() -> Result<()> {
    let (device, kernels) = open()?;
    let values = Vec::from_iter((0..1000u32).map(|i| i * i / 7));
    let (inputs, mut totals) = (device.upload(&values)?, device.zeroed(16)?);
    kernels.launch(Launch::over(1000), histogram(&inputs, &mut totals))?;
    let count = |bin| values.iter().filter(|&value| value % 16 == bin).count() as u32;
    assert_eq!(totals.to_vec()?, Vec::from_iter((0..16).map(count)));
    Ok(())
}

#[test]
fn release_and_acquire_pass_a_value_between_blocks() -> Result<()> {
    let (device, kernels) = open()?;
    let (mut tickets, mut ready) = (device.zeroed(1)?, device.zeroed(200)?);
    let mut sums = device.zeroed(200)?;
    kernels.launch(
        Launch::new(200, 1),
        chain(&mut tickets, &mut ready, &mut sums),
    )?;
    assert_eq!(
        sums.to_vec()?,
        Vec::from_iter((0..200).map(|i| i * (i + 1) / 2))
    );
    Ok(())
}

#[test]
fn an_impossible_ordering_panics() {
    isolated(|| {
        let (device, kernels) = open().unwrap();
        let mut cells = device.zeroed(1).unwrap();
        let message = panic_of(&kernels, Launch::over(1), load_that_releases(&mut cells));
        assert_eq!(message, "a load cannot release");
    });
}
