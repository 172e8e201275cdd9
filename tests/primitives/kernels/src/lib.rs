//! A user's own collectives, on a type of twelve bytes whose operator does not commute.

#![no_std]

use cuda_std::collective::{Prefix, Relay, Scan, Tiling, block, grid, warp};
use cuda_std::prelude::*;

/// The function `x -> a * x + b`, and how many were composed to make it.
pub type Line = [u32; 3];

/// The function that changes nothing.
pub const IDENTITY: Line = [1, 0, 0];

/// Tiles so small that a short input has a deep tree of them.
pub type Tiny = Tiling<32, 1>;
/// Tiles with several warps and runs, and neither a power of two.
pub type Odd = Tiling<96, 3>;

/// Applies `f` and then `g`.
pub fn compose(f: Line, g: Line) -> Line {
    let b = f[1].wrapping_mul(g[0]).wrapping_add(g[1]);
    [f[0].wrapping_mul(g[0]), b, f[2].wrapping_add(g[2])]
}

fn flatten(reduced: Line, scan: Scan<Line>) -> [Line; 4] {
    [reduced, scan.exclusive, scan.inclusive, scan.total]
}

/// A reduction by segments, and a scan, of each warp.
#[kernel]
pub fn by_warp(input: &[Line], width: u32, output: Each<[Line; 4]>) {
    for (i, out) in output {
        let reduced = match width {
            32 => warp::reduce(input[i], compose),
            _ => warp::reduce_segments(width, input[i], compose),
        };
        *out = flatten(reduced, warp::scan(input[i], IDENTITY, compose));
    }
}

/// A reduction and a scan of each block, round after round.
#[kernel]
pub fn by_block(input: &[Line], output: Each<[Line; 4]>) {
    for (i, out) in output {
        let reduced = block::reduce(input[i], compose);
        *out = flatten(reduced, block::scan(input[i], IDENTITY, compose));
    }
}

/// Composes one element from each thread.
#[kernel]
pub fn by_grid(input: &[Line], relay: Relay, output: Cells<Line>) {
    if let Some(total) = grid::reduce(relay, || input[thread::rank()], IDENTITY, compose) {
        output[0].set(total);
    }
}

/// The sum of each byte times its index, in 16 bits.
#[kernel]
pub fn checksum(input: &[u8], relay: Relay, output: Cells<u16>) {
    let term = |i: usize, x: u8| (i as u16).wrapping_mul(x.into());
    if let Some(sum) = grid::map_reduce(relay, input, term, 0, u16::wrapping_add) {
        output[0].set(sum);
    }
}

/// Running compositions.
#[kernel(instances(scan_tiny = <32, 1>, scan_odd = <96, 3>))]
pub fn scan<const THREADS: usize, const RUNS: usize>(
    input: &[Line],
    prefix: Prefix,
    relay: Relay,
    output: Cells<Line>,
) {
    Tiling::<THREADS, RUNS>::scan(relay, input, &output, prefix, IDENTITY, compose);
}

/// The first element of each run of equal ones.
#[kernel]
pub fn unique(input: &[[u32; 2]], relay: Relay, output: Cells<[u32; 2]>, count: Cells<usize>) {
    Odd::select(relay, input, &output, &count[0], |i, x| {
        i == 0 || input[i - 1] != x
    });
}
