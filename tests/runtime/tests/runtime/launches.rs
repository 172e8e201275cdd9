use runtime_kernels::{bounded, saxpy, shape, through_shared, wide};
use warpsmith::{Launch, Result};

use crate::{assert_says, count, open};

/// The grid and the block that the kernel sees, or zeros if it does not run.
fn shapes<const N: usize>(launches: [Launch; N]) -> Result<Vec<[[u32; 3]; 2]>> {
    let (device, kernels) = open()?;
    let mut seen = device.zeroed(N)?;
    for (i, launch) in launches.into_iter().enumerate() {
        kernels.launch(launch, shape(seen.slice_mut(i..=i)))?;
    }
    seen.to_vec()
}

#[test]
fn a_typed_launch_computes() -> Result<()> {
    let (device, kernels) = open()?;
    let (x, mut y) = (device.upload(&count(1000))?, device.filled(1, 1000)?);
    kernels.launch(Launch::over(y.len()), saxpy(2, &x, &mut y))?;
    assert_eq!(y.to_vec()?, Vec::from_iter((0..1000).map(|i| 1 + 2 * i)));
    Ok(())
}

#[test]
fn a_call_takes_many_arguments() -> Result<()> {
    let (device, kernels) = open()?;
    let (x, steps) = (
        device.upload(&count(5 * 64))?,
        std::array::from_fn(|i| i as u32),
    );
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|part| x.slice(64 * part..));
    for threads in [64, 32] {
        let mut outputs = Result::<Vec<_>>::from_iter((0..5).map(|_| device.zeroed(64)))?;
        let [v, w, x, y, z] = outputs.as_mut_array().unwrap();
        kernels.launch(
            Launch::new(1, threads),
            wide(a, v, b, w, steps, c, x, d, y, e, z),
        )?;
        for (part, output) in (0..).zip(&outputs) {
            assert_eq!(output.to_vec()?, Vec::from_iter((75 * part..).take(64)));
        }
    }
    Ok(())
}

#[test]
fn a_calls_parameters_follow_it_as_it_moves() -> Result<()> {
    let (device, _) = open()?;
    let (x, mut y) = (device.upload(&count(3))?, device.zeroed(5)?);
    let mut call = saxpy(7, &x, &mut y);
    let before = call.parameters()[0];
    let mut moved = Box::new(call);
    let &[a, _, x_len, _, y_len] = moved.parameters() else {
        panic!("a slice is two parameters");
    };
    assert_ne!(a, before);
    // SAFETY: the call is alive, and its parameters have these types.
    let values = unsafe {
        (
            *a.cast::<u32>(),
            *x_len.cast::<usize>(),
            *y_len.cast::<usize>(),
        )
    };
    assert_eq!(values, (7, 3, 5));
    Ok(())
}

#[test]
fn over_covers_its_extent_with_whole_blocks() -> Result<()> {
    let seen = shapes([
        Launch::over(257),
        Launch::over((100, 9)),
        Launch::over((3, 1000)),
        Launch::over([33, 2, 5]),
        Launch::over((1, 1, 100)),
        Launch::over((100, 9)).block((16, 4)),
        Launch::new((2, 3, 4), (5, 6, 7)),
    ])?;
    let expected = [
        [[2, 1, 1], [256, 1, 1]],
        [[4, 2, 1], [32, 8, 1]],
        [[1, 16, 1], [4, 64, 1]],
        [[2, 1, 2], [32, 2, 4]],
        [[1, 1, 2], [4, 1, 64]],
        [[7, 3, 1], [16, 4, 1]],
        [[2, 3, 4], [5, 6, 7]],
    ];
    assert_eq!(seen, expected);
    Ok(())
}

#[test]
fn a_launch_without_threads_does_nothing() -> Result<()> {
    let empty = [
        Launch::over(0),
        Launch::over((5, 0)),
        Launch::new(0, 32),
        Launch::new(1, 0),
    ];
    assert_eq!(shapes(empty)?, [[[0; 3]; 2]; 4]);
    Ok(())
}

#[test]
fn a_launch_bound_is_kept() -> Result<()> {
    let (device, kernels) = open()?;
    let mut threads = device.zeroed(1)?;
    kernels.launch(Launch::over(1000), bounded(&mut threads))?;
    assert_eq!(threads.to_vec()?, [64]);
    let refused = kernels.launch(Launch::new(1, 97), bounded(&mut threads));
    assert_says(
        refused,
        &["`bounded`", "97 threads", "its launch bound allows 96"],
    );
    Ok(())
}

#[test]
fn oversized_blocks_and_grids_give_the_limit() {
    let refusals = [
        (
            Launch::new(1, (32, 33)),
            ["32 × 33 threads", "the device allows 1024"],
        ),
        (
            Launch::new(1, (1, 1, 65)),
            ["1 × 1 × 65 threads", "1024 × 1024 × 64"],
        ),
        (
            Launch::new(1, (1u64 << 32) + 1),
            ["4294967297 threads", "1024"],
        ),
        (
            Launch::new((1, 65536), 1),
            ["1 × 65536 blocks", "2147483647 × 65535 × 65535"],
        ),
        (
            Launch::over(1u64 << 40),
            ["4294967296 blocks", "2147483647"],
        ),
    ];
    for (launch, parts) in refusals {
        assert_says(shapes([launch]), &parts);
    }
}

#[test]
fn all_of_shared_memory_can_be_had_and_no_more() -> Result<()> {
    let (device, kernels) = open()?;
    let limit = device.properties().max_shared_memory;
    let (bytes, mut value) = (limit - 1024, device.upload(&[41])?);
    assert!(bytes > 48 * 1024);
    let mut launch = |asked| {
        // SAFETY: one thread, with at least `bytes` of dynamic shared memory.
        let call = unsafe { through_shared(bytes / 4 - 1, &mut value) };
        kernels.launch(Launch::new(1, 1).shared_bytes(asked), call)
    };
    launch(bytes)?;
    let parts = [
        &format!("{} bytes", bytes + 1),
        "1024 of static",
        &limit.to_string(),
    ];
    assert_says(launch(bytes + 1), &parts);
    assert_eq!(value.to_vec()?, [42]);
    Ok(())
}

#[test]
fn a_cooperative_grid_must_fit_on_the_device() -> Result<()> {
    let (device, kernels) = open()?;
    let mut seen = device.zeroed(1)?;
    let grid = |blocks: usize| Launch::new(blocks, 1024).cooperative();
    let most = kernels.resident_blocks(grid(1), &shape(&mut seen))?;
    assert!(most >= device.properties().multiprocessors);
    kernels.launch(grid(most), shape(&mut seen))?;
    assert_eq!(seen.to_vec()?[0][0], [most as u32, 1, 1]);
    let refused = kernels.launch(grid(most + 1), shape(&mut seen));
    assert_says(
        refused,
        &[&format!("in {} blocks", most + 1), &format!("holds {most}")],
    );
    Ok(())
}

#[test]
fn occupancy_chooses_a_launch_that_fills_the_device_once() -> Result<()> {
    let (device, kernels) = open()?;
    let (multiprocessors, most) = (
        device.properties().multiprocessors,
        device.properties().max_shared_memory,
    );
    let (mut seen, fill) = (device.zeroed(1)?, Launch::by_occupancy());
    for launch in [
        fill,
        fill.block((8, 4)),
        fill.shared_bytes(most).cooperative(),
    ] {
        let (grid, block) = kernels.shape(launch, &shape(&mut seen))?.unwrap();
        let same_block = launch.block(block);
        assert_eq!(
            grid.x,
            kernels.resident_blocks(same_block, &shape(&mut seen))? as u64
        );
        assert!(grid.x >= multiprocessors as u64 && block.x * block.y >= 32);
        kernels.launch(launch, shape(&mut seen))?;
        assert_eq!(seen.to_vec()?[0].map(warpsmith::Dims::from), [grid, block]);
    }
    assert_says(
        kernels.launch(fill.shared_bytes(most + 1), shape(&mut seen)),
        &["shared memory"],
    );
    let mut threads = device.zeroed(1)?;
    kernels.launch(fill, bounded(&mut threads))?;
    assert!(matches!(threads.to_vec()?[..], [32 | 64 | 96]));
    Ok(())
}
