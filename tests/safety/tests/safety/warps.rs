//! Warp operations where lanes are missing or have parted ways.

use safety_kernels::warps::*;
use warpsmith::{Launch, Result};

use crate::open;

#[test]
fn a_shuffle_from_a_missing_lane_gives_none() -> Result<()> {
    let (device, kernels) = open()?;
    for (threads, returning) in [(32, 99), (1, 99), (39, 99), (64, 5), (35, 33)] {
        let mut seen = device.filled([None; 5], threads as usize)?;
        kernels.launch(Launch::new(1, threads), shuffles(returning, &mut seen))?;
        let is_there = |thread: u32| thread < threads && thread != returning;
        for (thread, seen) in (0..threads).zip(seen.to_vec()?) {
            let lane = thread % 32;
            let expected = [5, 37, lane.wrapping_sub(1), lane + 2, lane ^ 1].map(|source| {
                let arrives = is_there(thread) && source < 32 && is_there(thread - lane + source);
                arrives.then(|| u64::from(source) * 0x1_0000_0001)
            });
            assert_eq!(seen, expected, "thread {thread} of {threads}");
        }
    }
    Ok(())
}

#[test]
fn the_sides_of_a_split_work_apart() -> Result<()> {
    let (device, kernels) = open()?;
    let mut seen = device.zeroed(8)?;
    kernels.launch(Launch::new(1, (4, 2)), split(&mut seen))?;
    let third = |rank| [0b0100_1001, 0b0100_0000, rank];
    let other = |rank| [0b1011_0110, 1, rank];
    let expected = [
        third(0),
        other(0),
        other(1),
        third(1),
        other(2),
        other(3),
        third(2),
        other(4),
    ];
    assert_eq!(seen.to_vec()?, expected);
    Ok(())
}

#[test]
fn active_lanes_do_not_wait_for_the_others() -> Result<()> {
    let (device, kernels) = open()?;
    let mut count = device.zeroed(1)?;
    kernels.launch(Launch::new(2, 75), count_odd(&mut count))?;
    assert_eq!(count.to_vec()?, [74]);
    Ok(())
}

#[test]
fn a_barrier_waits_for_lanes_that_have_been_spinning() -> Result<()> {
    let (device, kernels) = open()?;
    for waiting in [1, 5, 32, 45] {
        let (mut mail, mut sums) = (device.zeroed(3 * 128)?, device.zeroed(3)?);
        kernels.launch(
            Launch::new(3, 128),
            sum_after_spinning(waiting, &mut mail, &mut sums),
        )?;
        assert_eq!(sums.to_vec()?, [waiting * (waiting + 1) / 2; 3]);
    }
    Ok(())
}
