use interface_kernels::system::*;
use warpsmith::{Cooperative, Error, Launch, Result};

use crate::{assert_code, open};

#[test]
fn the_host_sets_and_reads_statics() -> Result<()> {
    assert_code(75, "use_variables", &["ld.const"], &[]);
    let (device, kernels) = open()?;
    let (mut before, mut after) = (device.zeroed(5)?, device.zeroed(5)?);
    kernels.launch(Launch::over(5), use_variables(&mut before))?;
    let line = Line {
        slope: 0.5,
        offset: Some(-1),
    };
    kernels.set(&LINE, &line)?;
    kernels.set(&SCALE, &10)?;
    kernels.set(&TABLE, &[4, 3, 2, 1])?;
    kernels.set(&PARITIES, &[20, 30])?;
    kernels.launch(Launch::over(5), use_variables(&mut after))?;

    assert_eq!(before.to_vec()?, [2.0, 4.0, 6.0, 8.0, 2.0]);
    assert_eq!(after.to_vec()?, [19.0, 14.0, 9.0, 4.0, 19.0]);
    assert_eq!(kernels.get(&LINE)?, line);
    assert_eq!(kernels.get(&CALLS)?, 110);
    assert_eq!(kernels.get(&PARITIES)?, [23, 32]);
    assert_eq!(kernels.get(&UNUSED)?, 7);
    Ok(())
}

#[test]
fn each_load_has_its_own_statics() -> Result<()> {
    let (first, second) = (open()?.1, open()?.1);
    first.set(&SCALE, &3)?;
    assert_eq!([first.get(&SCALE)?, second.get(&SCALE)?, *SCALE], [3, 1, 1]);
    Ok(())
}

#[test]
fn a_static_of_another_crate_is_refused() -> Result<()> {
    #[cuda_std::constant]
    static SCALE: u32 = 1;
    let error = open()?.1.set(&SCALE, &2).unwrap_err();
    assert!(error.to_string().contains("SCALE"), "{error}");
    Ok(())
}

#[test]
fn each_pointer_is_in_one_address_space() -> Result<()> {
    let (device, kernels) = open()?;
    let (buffer, mut found) = (device.zeroed(1)?, device.zeroed(1)?);
    kernels.launch(Launch::over(1), spaces(&buffer, &mut found))?;
    assert_eq!(found.to_vec()?, [[1, 2, 4, 8]]);
    Ok(())
}

#[test]
fn special_registers_describe_the_launch() -> Result<()> {
    let (device, kernels) = open()?;
    let mut results = device.zeroed(1)?;
    kernels.launch(
        Launch::new(1, 1).shared_bytes(300),
        special_registers(&mut results),
    )?;
    let [dynamic, total, cycles] = results.to_vec()?[0];
    assert_eq!(dynamic, 300);
    assert!((1324..4096).contains(&total), "{total}");
    assert!((1..1 << 40).contains(&cycles), "{cycles}");
    Ok(())
}

#[test]
fn barriers_count_and_combine_predicates() -> Result<()> {
    let (device, kernels) = open()?;
    let predicates = Vec::from_iter((0..70).map(|i| i % 3).chain([0; 70]).chain([8; 70]));
    let (predicates, mut results) = (device.upload(&predicates)?, device.zeroed(210)?);
    kernels.launch(
        Launch::new(3, 70),
        gathering_barriers(&predicates, &mut results),
    )?;
    let expected = [[46, 0, 1], [0, 0, 0], [70, 1, 1]].map(|block| [block; 70]);
    assert_eq!(results.to_vec()?, expected.as_flattened());
    Ok(())
}

#[test]
fn the_grid_barrier_orders_all_blocks() -> Result<()> {
    let (device, kernels) = open()?;
    let (rounds, step) = (5, 47);
    for (launch, threads) in [
        (Launch::new(1, 33), 33),
        (Launch::new(7, 40), 280),
        (Launch::new((2, 3, 2), (4, 5, 2)), 480),
    ] {
        let mut expected = Vec::from_iter((0..threads).map(|i| i * 100));
        let mut values = device.upload(&expected)?;
        for _ in 0..2 {
            kernels.launch(launch, rotate(Cooperative, rounds, step, &mut values))?;
            expected.rotate_left(rounds as usize * step % threads as usize);
            expected.iter_mut().for_each(|value| *value += rounds);
        }
        assert_eq!(values.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn a_grid_whose_blocks_cannot_all_run_at_once_is_refused() -> Result<()> {
    let (device, kernels) = open()?;
    let mut values = device.zeroed(1)?;
    let call = rotate(Cooperative, 1, 1, &mut values);
    let blocks = kernels.resident_blocks(Launch::new(1, 32), &call)?;
    let error = kernels
        .launch(Launch::new(blocks + 1, 32), call)
        .unwrap_err();
    assert!(
        matches!(error, Error::CooperativeGridTooLarge { .. }),
        "{error}"
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn two_streams_each_fill_the_device_and_keep_their_own_barrier() -> Result<()> {
    let (device, kernels) = open()?;
    let mut probe = device.zeroed(1)?;
    let call = rotate(Cooperative, 0, 0, &mut probe);
    let blocks = kernels.resident_blocks(Launch::new(1, 128), &call)?;
    for blocks in [blocks, blocks / 4] {
        let start = Vec::from_iter(0..blocks as u32 * 128);
        let mut both = [device.upload(&start)?, device.upload(&start)?];
        for values in &mut both {
            let call = rotate(Cooperative, 500, 1001, values);
            kernels
                .on(&device.new_stream()?)
                .launch(Launch::new(blocks, 128), call)?;
        }
        let mut expected = Vec::from_iter(start.iter().map(|value| value + 500));
        expected.rotate_left(500 * 1001 % start.len());
        for values in both {
            assert!(values.to_vec()? == expected, "with {blocks} blocks");
        }
    }
    Ok(())
}
