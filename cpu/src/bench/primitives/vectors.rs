//! The rows whose input is a vector, beside CUB.

use anyhow::{Result, ensure};
use cpu::data;
use cpu::primitives::{self, Filter, reference};
use cuda_std::bytemuck::Pod;
use rayon::prelude::*;
use warpsmith::{Buffer, Plain};

use super::Peers;
use crate::bench::{Outcome, Rig, Work};

/// One row: an input, and what must be at the start of the output.
struct Contest<'a, T, U> {
    rig: &'a Rig,
    input: &'a [T],
    expected: &'a [U],
    output_len: usize,
}

impl<T: Plain, U: Plain + Pod + PartialEq> Contest<'_, T, U> {
    /// Checks and races `ours(input, output)` and CUB's function `name`, whose results are `V`s.
    ///
    /// # Safety
    ///
    /// That function reads a `T` and writes at most `output_len` of `V`.
    unsafe fn race<V: Plain + Pod + Into<U>>(
        &self,
        peers: &Peers,
        name: &str,
        mut ours: impl FnMut(&Buffer<T>, &mut Buffer<U>) -> cpu::Result<()>,
    ) -> Result<Outcome> {
        let (device, len) = (&self.rig.device, self.expected.len());
        let input = device.upload(self.input)?;
        let mut output = device.zeroed::<U>(self.output_len)?;
        let mut peer_output = device.zeroed::<V>(self.output_len)?;
        ours(&input, &mut output)?;
        ensure!(
            output.slice(..len).to_vec()? == self.expected,
            "wrong result"
        );

        // SAFETY: the caller's promise.
        let peer = unsafe { peers.cub(self.rig)?.peer(name, &input, &mut peer_output) }?;
        let work = Work::Bytes(size_of_val(self.input) + size_of_val(self.expected));
        let outcome = self
            .rig
            .race(work, || Ok(ours(&input, &mut output)?), vec![peer])?;
        let found = peer_output.slice(..len).to_vec()?.into_iter().map(V::into);
        ensure!(
            found.eq(self.expected.iter().copied()),
            "the peer failed its check"
        );
        Ok(outcome)
    }
}

fn words(len: usize) -> Vec<u32> {
    data::random(1, len, |random| random.u32(..))
}

pub fn sum(rig: &Rig, peers: &Peers, [len]: [usize; 1]) -> Result<Outcome> {
    let input = &words(len);
    let expected = &[input.iter().copied().fold(0, u32::wrapping_add)];
    let contest = Contest {
        rig,
        input,
        expected,
        output_len: 1,
    };
    // SAFETY: it sums `u32`s into one.
    unsafe { contest.race::<u32>(peers, "sum", |x, y| primitives::sum(&rig.kernels, x, y)) }
}

pub fn argmax(rig: &Rig, peers: &Peers, [len]: [usize; 1]) -> Result<Outcome> {
    let input = &data::normal::<f32>(1, len);
    let max = input.iter().copied().fold(f32::MIN, f32::max);
    let expected = &[input.iter().position(|&x| x == max).unwrap_or(len)];
    let contest = Contest {
        rig,
        input,
        expected,
        output_len: 1,
    };
    // SAFETY: it reads `f32`s and writes one 64-bit index.
    unsafe {
        contest.race::<usize>(peers, "argmax", |x, y| {
            primitives::argmax(&rig.kernels, x, y)
        })
    }
}

pub fn scan(rig: &Rig, peers: &Peers, [len]: [usize; 1]) -> Result<Outcome> {
    let (input, mut sum) = (&words(len), 0u32);
    let expected = &Vec::from_iter(input.iter().map(|&x| {
        sum = sum.wrapping_add(x);
        sum
    }));
    let contest = Contest {
        rig,
        input,
        expected,
        output_len: len,
    };
    // SAFETY: it writes a `u32` for each that it reads.
    unsafe {
        contest.race::<u32>(peers, "scan", |x, y| {
            primitives::inclusive_scan(&rig.kernels, x, y)
        })
    }
}

/// Keeps a random half of the elements.
pub fn select(rig: &Rig, peers: &Peers, [len]: [usize; 1]) -> Result<Outcome> {
    let (input, mut count) = (&words(len), rig.device.zeroed(1)?);
    let filter = Filter {
        low: 0,
        high: u32::MAX / 2,
        inside: true,
    };
    let expected = &Vec::from_par_iter(input.par_iter().copied().filter(|&x| x <= filter.high));
    let contest = Contest {
        rig,
        input,
        expected,
        output_len: len,
    };
    let ours = |x: &Buffer<_>, y: &mut Buffer<_>| {
        primitives::select(&rig.kernels, x, filter, y, &mut count)
    };
    // SAFETY: it writes at most one `u32` for each that it reads.
    let outcome = unsafe { contest.race::<u32>(peers, "select_lower_half", ours) }?;
    ensure!(count.to_vec()? == [expected.len()], "wrong count");
    Ok(outcome)
}

/// In skewed data, nine bytes in ten have one value.
pub fn histogram<const SKEWED: bool>(
    rig: &Rig,
    peers: &Peers,
    [len]: [usize; 1],
) -> Result<Outcome> {
    let input = &data::random(1, len, |random| match SKEWED && random.u8(..10) > 0 {
        true => b' ',
        false => random.u8(..),
    });
    let expected = &reference::histogram(input);
    let contest = Contest {
        rig,
        input,
        expected,
        output_len: 256,
    };
    // SAFETY: it counts bytes in 256 `u32`s.
    unsafe {
        contest.race::<u32>(peers, "histogram", |x, y| {
            primitives::histogram(&rig.kernels, x, y)
        })
    }
}
