//! The safe kernels of `gpu`.

use std::error::Error;

use cpu::{check, data};
use warpsmith::{Device, Launch};

#[test]
fn stencil() -> Result<(), Box<dyn Error>> {
    let device = Device::open()?;
    let kernels = cpu::load(&device)?;
    for shape @ [rows, columns] in [[1, 1], [2, 9], [19, 37]] {
        let input = data::normal(1, rows * columns);
        for launch in [
            Launch::over((columns, rows)),
            Launch::new((2, 1, 2), (3, 5)),
        ] {
            let mut output = device.filled(f32::NAN, input.len())?;
            kernels.launch(
                launch,
                gpu::stencil((&device.upload(&input)?, shape), (&mut output, shape)),
            )?;
            check::stencil(&input, columns, &output.to_vec()?)?;
        }
    }
    Ok(())
}

#[test]
fn row_sums() -> Result<(), Box<dyn Error>> {
    let device = Device::open()?;
    let kernels = cpu::load(&device)?;
    for (shape @ [rows, columns], blocks) in [([2, 0], 2), ([5, 100], 2), ([3, 2900], 4)] {
        let input = data::random(2, rows * columns, |random| f32::from(random.i8(..)));
        let (buffer, mut sums) = (device.upload(&input)?, device.filled(f32::NAN, rows)?);
        let launch = Launch::new(blocks, gpu::ROW_SUMS_THREADS);
        kernels.launch(launch, gpu::row_sums((&buffer, shape), &mut sums))?;
        let sum = |row: usize| input[row * columns..][..columns].iter().sum::<f32>().into();
        check::each(&sums.to_vec()?, 0.0, sum)?;
    }
    Ok(())
}

#[test]
fn count_bytes() -> Result<(), Box<dyn Error>> {
    let device = Device::open()?;
    let kernels = cpu::load(&device)?;
    let bytes = data::random(3, 5000, |random| random.u8(..) | random.u8(..));
    for launch in [Launch::new(1, 256), Launch::new((3, 2), 256)] {
        let mut counts = device.zeroed::<u32>(256)?;
        kernels.launch(
            launch,
            gpu::count_bytes(&device.upload(&bytes)?, &mut counts),
        )?;
        let count = |bin| bytes.iter().filter(|&&byte| byte as usize == bin).count() as f64;
        check::each(&counts.to_vec()?, 0.0, count)?;
    }
    Ok(())
}
