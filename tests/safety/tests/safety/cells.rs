//! Cells in shared and global memory.

use cuda_std::Wide;
use safety_kernels::cells::*;
use warpsmith::testing::{isolated, simulated};
use warpsmith::{Launch, Result};

use crate::{open, panic_of};

#[test]
fn dynamic_cells_fill_what_the_launch_gives() -> Result<()> {
    let (device, kernels) = open()?;
    let mut values =
        Vec::from_iter((0..40).map(|i| Wide(std::array::from_fn(|j| 8 * i + j as u16))));
    let mut buffer = device.upload(&values)?;
    kernels.launch(
        Launch::new(1, 40).shared_bytes(40 * 16 + 15),
        reverse(&mut buffer),
    )?;
    values.reverse();
    assert_eq!(buffer.to_vec()?, values);
    Ok(())
}

#[test]
fn too_little_dynamic_memory_is_a_panic() {
    isolated(|| {
        let message = panic_of(|device, kernels| {
            kernels.launch(
                Launch::new(1, 1).shared_bytes(15),
                reverse(&mut device.zeroed(1)?),
            )
        });
        assert_eq!(
            message,
            "index out of bounds: the len is 0 but the index is 0"
        );
    });
}

#[test]
fn cells_hold_values_of_any_size() -> Result<()> {
    let (device, kernels) = open()?;
    let mut values = device.upload(&Vec::from_iter((0..16).map(|i| [i / 4, i % 4, 9])))?;
    kernels.launch(Launch::new(1, (4, 4)), transpose((&mut values, [4, 4])))?;
    let expected = Vec::from_iter((0..16).map(|i| [100 + i % 4, 100 + i / 4, 109]));
    assert_eq!(values.to_vec()?, expected);
    Ok(())
}

#[test]
fn threads_scatter_to_any_cell() -> Result<()> {
    let (device, kernels) = open()?;
    let mut places = Vec::from_iter(0..200);
    fastrand::Rng::with_seed(1).shuffle(&mut places);
    let (mut output, mut peak) = (device.zeroed(200)?, device.zeroed(1)?);
    kernels.launch(
        Launch::new(3, 17),
        scatter(&device.upload(&places)?, &mut output, &mut peak),
    )?;
    let output = output.to_vec()?;
    assert!(
        places
            .iter()
            .map(|&place| output[place as usize])
            .eq(0..200)
    );
    assert_eq!(peak.to_vec()?, [199]);
    Ok(())
}

fn too_soon(writes: bool) -> Result<Vec<u32>> {
    let (device, kernels) = open()?;
    let mut output = device.zeroed(64)?;
    kernels.launch(Launch::new(1, 64), read_too_soon(writes, &mut output))?;
    output.to_vec()
}

#[test]
fn the_simulator_reports_a_race_and_an_early_read() {
    simulated(|| {
        for (writes, word) in [(true, "race"), (false, "nothing wrote")] {
            let report = too_soon(writes).unwrap_err().to_string();
            assert!(
                report.contains(word) && report.contains("cells.rs"),
                "{report}"
            );
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_race_or_an_early_read_gives_one_fixed_value() -> Result<()> {
    assert_eq!([too_soon(true)?, too_soon(false)?], [[1; 64]; 2]);
    Ok(())
}
