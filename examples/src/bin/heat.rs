//! Shows a hot bar cooling on a plate: `cargo run --bin heat`.

use example_kernels::heat::{SIDE, heat_step};
use warpsmith::{Device, Kernels, Launch, Result};

const ROWS: usize = 20;
const COLUMNS: usize = 70;
const SHAPE: [usize; 2] = [ROWS, COLUMNS];
const RATE: f32 = 0.2;

fn main() -> Result<()> {
    let kernels = load()?;
    let mut plate = vec![0.0; ROWS * COLUMNS];
    for row in 7..13 {
        plate[row * COLUMNS..][20..50].fill(100.0);
    }
    show(&plate);
    show(&solve(&kernels, &plate, 50)?);
    Ok(())
}

fn load() -> Result<Kernels> {
    Device::open()?.load(warpsmith::include_kernels!("example_kernels"))
}

/// A thread for each point, in the blocks that the kernel needs.
fn launch() -> Launch {
    Launch::over((COLUMNS, ROWS)).block((SIDE, SIDE))
}

/// The plate after some steps. It stays on the device meanwhile, in two buffers that take turns.
fn solve(kernels: &Kernels, plate: &[f32], steps: usize) -> Result<Vec<f32>> {
    let device = kernels.device();
    let (mut now, mut next) = (device.upload(plate)?, device.zeroed(plate.len())?);
    for _ in 0..steps {
        // Blocks cannot wait for each other, but a launch waits for the one before it.
        kernels.launch(launch(), heat_step(RATE, (&now, SHAPE), (&mut next, SHAPE)))?;
        std::mem::swap(&mut now, &mut next);
    }
    now.to_vec()
}

/// Prints each temperature in tens of degrees.
fn show(plate: &[f32]) {
    let symbol = |degrees: &f32| b".123456789#"[(degrees / 10.0).round() as usize] as char;
    for row in plate.chunks(COLUMNS) {
        println!("{}", String::from_iter(row.iter().map(symbol)));
    }
    println!();
}

#[cfg(test)]
mod tests {
    use example_kernels::heat::heat_step_with_race;

    use super::*;

    /// One step, without a device.
    fn plain_step(plate: &[f32]) -> Vec<f32> {
        let at = |row: usize, column: usize| match row < ROWS && column < COLUMNS {
            true => plate[row * COLUMNS + column],
            false => 0.0,
        };
        let next = |i: usize| {
            let (row, column) = (i / COLUMNS, i % COLUMNS);
            let vertical = at(row.wrapping_sub(1), column) + at(row + 1, column);
            let horizontal = at(row, column.wrapping_sub(1)) + at(row, column + 1);
            plate[i] + RATE * (vertical + horizontal - 4.0 * plate[i])
        };
        (0..plate.len()).map(next).collect()
    }

    #[test]
    fn the_device_gives_the_bits_of_plain_rust() -> Result<()> {
        let plate = Vec::from_iter((0..ROWS * COLUMNS).map(|i| (i * i % 101) as f32));
        let expected = (0..5).fold(plate.clone(), |plate, _| plain_step(&plate));
        assert_eq!(solve(&load()?, &plate, 5)?, expected);
        Ok(())
    }

    /// A GPU would give wrong numbers now and then. The simulator gives an error every time.
    #[test]
    fn the_simulator_finds_the_race() {
        warpsmith::testing::simulated(|| {
            let kernels = load().unwrap();
            let now = kernels.device().filled(1.0, ROWS * COLUMNS).unwrap();
            let mut next = kernels.device().zeroed(ROWS * COLUMNS).unwrap();
            let call = heat_step_with_race(RATE, (&now, SHAPE), (&mut next, SHAPE));

            let report = kernels.launch(launch(), call).unwrap_err().to_string();
            println!("{report}");
            assert!(report.contains("data race"));
        });
    }
}
