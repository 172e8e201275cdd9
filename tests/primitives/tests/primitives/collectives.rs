//! `cuda_std::collective`, with a user's own type and operator.

use cpu::{Result, data};
use cuda_std::collective::{Prefix, Relay, RelayWord};
use fastrand::Rng;
use primitives_kernels::{self as gpu, IDENTITY, Line, Odd, Tiny, compose};
use warpsmith::testing::isolated;
use warpsmith::{Buffer, Device, Kernels, Launch};

use crate::{Placed, assert_same, prefixes};

const BLOCKS: [[usize; 3]; 9] = [
    [1, 1, 1],
    [7, 1, 1],
    [32, 1, 1],
    [33, 1, 1],
    [5, 3, 7],
    [16, 16, 1],
    [250, 1, 2],
    [993, 1, 1],
    [1024, 1, 1],
];

fn open() -> Result<Kernels> {
    Ok(Device::open()?.load(warpsmith::include_kernels!("primitives_kernels"))?)
}

fn lines(seed: u64, len: usize) -> Vec<Line> {
    data::random(seed, len, |random| [random.u32(..) | 1, random.u32(..), 1])
}

/// What each thread of a group gets from a reduction in segments, and from a scan.
fn expected(group: &[Line], width: usize) -> Vec<[Line; 4]> {
    let sums = prefixes(group, IDENTITY, compose);
    let reduce = |segment: &[Line]| segment.iter().copied().fold(IDENTITY, compose);
    let segments = Vec::from_iter(group.chunks(width).map(reduce));
    let of_thread = |i: usize| [segments[i / width], sums[i], sums[i + 1], sums[group.len()]];
    (0..group.len()).map(of_thread).collect()
}

#[test]
fn warps_keep_order_however_many_lanes_they_have() -> Result<()> {
    let kernels = open()?;
    for (block, width) in BLOCKS
        .into_iter()
        .flat_map(|block| [1, 4, 32].map(|width| (block, width)))
    {
        let host = lines(1, block.iter().product());
        let (input, mut output) = (
            kernels.device().upload(&host)?,
            kernels.device().zeroed(host.len())?,
        );
        kernels.launch(
            Launch::new(1, block),
            gpu::by_warp(&input, width, &mut output),
        )?;
        let warps = host
            .chunks(32)
            .flat_map(|warp| expected(warp, width as usize));
        assert_same(&output.to_vec()?, &Vec::from_iter(warps), (block, width));
    }
    Ok(())
}

#[test]
fn blocks_of_any_shape_keep_order_round_after_round() -> Result<()> {
    let kernels = open()?;
    for block in BLOCKS {
        let threads: usize = block.iter().product();
        let host = lines(2, 6 * threads);
        let (input, mut output) = (
            kernels.device().upload(&host)?,
            kernels.device().zeroed(host.len())?,
        );
        kernels.launch(Launch::new(2, block), gpu::by_block(&input, &mut output))?;
        let blocks = host
            .chunks(threads)
            .flat_map(|block| expected(block, threads));
        assert_same(&output.to_vec()?, &Vec::from_iter(blocks), block);
    }
    Ok(())
}

#[test]
fn grids_of_any_shape_reduce_through_one_relay() -> Result<()> {
    let (kernels, random) = (open()?, &mut Rng::with_seed(3));
    let device = kernels.device();
    let mut relay = device.zeroed(Relay::words::<Line>(5 * 4 * 3))?;
    let (mut line, mut sum) = (device.zeroed(1)?, device.zeroed(1)?);
    for block in BLOCKS {
        let grid = [
            random.usize(1..=5),
            random.usize(1..=4),
            random.usize(1..=3),
        ];
        let (launch, case) = (Launch::new(grid, block), (grid, block));
        let host = lines(3, grid.iter().chain(&block).product());
        kernels.launch(
            launch,
            gpu::by_grid(&device.upload(&host)?, &mut relay, &mut line),
        )?;
        assert_same(
            &line.to_vec()?,
            &[host.into_iter().fold(IDENTITY, compose)],
            case,
        );

        let host = data::random(4, random.usize(..20_000), |random| random.u8(..));
        let input = Placed::input(&kernels, random, &host)?;
        kernels.launch(launch, gpu::checksum(input.get(), &mut relay, &mut sum))?;
        let terms = host.iter().enumerate().map(|(i, &x)| i * usize::from(x));
        assert_same(&sum.to_vec()?, &[terms.sum::<usize>() as u16], case);
    }
    Ok(())
}

/// Checks an inclusive scan in tiny tiles.
fn scan_tiny(
    kernels: &Kernels,
    seed: u64,
    len: usize,
    relay: &mut Buffer<RelayWord>,
) -> Result<()> {
    let (host, random) = (lines(seed, len), &mut Rng::with_seed(seed));
    let (input, mut output) = (
        Placed::input(kernels, random, &host)?,
        Placed::output(kernels, random, len)?,
    );
    let call = gpu::scan_tiny(input.get(), Prefix::Inclusive, relay, output.get_mut());
    kernels.launch(Launch::new(Tiny::tiles(len), Tiny::THREADS), call)?;
    assert_same(
        &output.read()?,
        &prefixes(&host, IDENTITY, compose)[1..],
        len,
    );
    Ok(())
}

#[test]
fn scans_keep_order_across_three_levels_of_tiles() -> Result<()> {
    let kernels = open()?;
    for tiles in [1, 2, 32, 33, 64, 1024 + 34] {
        let mut relay = kernels.device().zeroed(Relay::words::<Line>(tiles))?;
        scan_tiny(&kernels, tiles as u64, tiles * Tiny::TILE - 3, &mut relay)?;
    }
    Ok(())
}

#[test]
fn odd_tiles_scan_and_select() -> Result<()> {
    let (kernels, random) = (open()?, &mut Rng::with_seed(5));
    let mut relay = kernels.device().zeroed(Relay::words::<Line>(40))?;
    for len in [
        0,
        1,
        Odd::TILE - 1,
        Odd::TILE,
        Odd::TILE + 1,
        5000,
        7001,
        35 * Odd::TILE,
    ] {
        let launch = Launch::new(Odd::tiles(len), Odd::THREADS);
        let host = lines(5, len);
        let (input, mut output) = (
            Placed::input(&kernels, random, &host)?,
            Placed::output(&kernels, random, len)?,
        );
        kernels.launch(
            launch,
            gpu::scan_odd(input.get(), Prefix::Exclusive, &mut relay, output.get_mut()),
        )?;
        assert_same(
            &output.read()?,
            &prefixes(&host, IDENTITY, compose)[..len],
            len,
        );

        let mut host = data::random(6, len, |random| [random.u32(..2), random.u32(..2)]);
        let (input, mut output) = (
            Placed::input(&kernels, random, &host)?,
            Placed::output(&kernels, random, len)?,
        );
        let mut count = kernels.device().filled(usize::MAX, 1)?;
        kernels.launch(
            launch,
            gpu::unique(input.get(), &mut relay, output.get_mut(), &mut count),
        )?;
        host.dedup();
        assert_same(&output.read()?[..count.to_vec()?[0]], &host, len);
    }
    Ok(())
}

#[test]
fn a_relay_forgets_old_values_before_its_launch_count_wraps() -> Result<()> {
    let kernels = open()?;
    let mut relay = kernels
        .device()
        .zeroed::<RelayWord>(Relay::words::<Line>(40))?;
    scan_tiny(&kernels, 1, 39 * Tiny::TILE, &mut relay)?;
    // As if 2^32 - 2 short launches had followed.
    let count = bytemuck::cast(u64::from(u32::MAX) << 32);
    relay.slice_mut(..1).write(&[count])?;
    scan_tiny(&kernels, 2, Tiny::TILE, &mut relay)?;
    let words: Vec<u64> = bytemuck::cast_slice(&relay.to_vec()?).into();
    assert_eq!(words[0], 0);
    assert!(
        words[Relay::words::<Line>(2)..]
            .iter()
            .all(|&word| word == 0)
    );
    scan_tiny(&kernels, 3, 39 * Tiny::TILE, &mut relay)
}

#[track_caller]
fn assert_scan_panics(launch: Launch, slots: usize, message: &str) {
    let run = || {
        let kernels = open()?;
        let device = kernels.device();
        let input = device.upload(&lines(1, 3 * Tiny::TILE))?;
        let (mut relay, mut output) = (
            device.zeroed(Relay::words::<Line>(slots))?,
            device.zeroed(input.len())?,
        );
        kernels.launch(
            launch,
            gpu::scan_tiny(&input, Prefix::Inclusive, &mut relay, &mut output),
        )?;
        Ok::<_, cpu::Error>(device.synchronize()?)
    };
    let error = run().expect_err("the kernel should panic").to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn too_few_blocks_are_named() {
    isolated(|| assert_scan_panics(Launch::new(3, 32), 4, "a block for each tile"));
}

#[test]
fn blocks_of_another_size_are_named() {
    isolated(|| assert_scan_panics(Launch::new(4, 64), 4, "number of threads"));
}

#[test]
fn a_short_relay_is_named() {
    isolated(|| assert_scan_panics(Launch::new(4, 32), 1, "shorter than `Relay::words`"));
}
