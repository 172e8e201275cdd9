//! The two warpgroups that multiply. While one has the tensor cores, the other adds up its last step
//! and splits its rows of A for the next, which it read while it waited for them.

use cuda_std::bf16;
use cuda_std::hint::{keep_here, unroll, unroll_by};
use cuda_std::tensor::{
    Accumulator, ColumnMajor, Consumer, Fragment, Layout, RowMajor, Tile, warpgroup,
};
use cuda_std::warp::warp_vote_any;

use super::fetch::Operand;
use super::pieces::Splitter;
use super::{DEPTH, LeftTile, ROWS, Shared, a_pitch, jobs, plain};
use crate::matmul::epilogue::{Destination, Neighbours};
use crate::matmul::schedule::Job;
use crate::matmul::{Access, InPlace};

/// Which pieces of A and B are multiplied, from the smallest product to the largest.
const PRODUCTS: [(usize, usize); 6] = [(2, 0), (0, 2), (1, 1), (1, 0), (0, 1), (0, 0)];

/// For each piece, the fragments of one step.
type Pieces = [[Fragment<bf16>; DEPTH / 16]; 3];

/// # Safety
///
/// Warps 0 to 7 call it, on the kernel's terms.
#[inline(always)]
pub(super) unsafe fn run<const N: usize, const A: usize, const B: usize>(
    work: &InPlace,
    shared: &Shared<N, A, B>,
    warp: u32,
    [a, b]: [Operand; 2],
    destination: Destination<f32>,
) {
    let staging = shared.staging[warp as usize % 8].start();
    let mut step_sums = Accumulator::<N>::ZERO;
    // SAFETY: all warps make the same steps, and release a stage once they have read it.
    unsafe {
        let (mut a_stages, mut b_stages) = (shared.a.consumer(1), shared.pieces.consumer(1));
        for job in jobs(work) {
            let mut sums = Accumulator::<N>::ZERO;
            let starts = starts(a, job, 16 * warp);
            let mut numbers = take(&mut a_stages, a.access, starts);
            let (mut right, mut steps) = (b_stages.acquire(), job.steps);
            while steps > 0 {
                unroll_by::<1>();
                let left = split(numbers);
                match b.access.along_k {
                    true => start::<N, ColumnMajor>(&mut step_sums, &left, right),
                    false => start::<N, RowMajor>(&mut step_sums, &left, right),
                }
                steps -= 1;
                if steps > 0 {
                    numbers = take(&mut a_stages, a.access, starts);
                    right = b_stages.acquire();
                }
                warpgroup::finish(&mut step_sums);
                b_stages.release();
                sums.update(|index, sum| sum + step_sums.values()[index]);
            }

            let corner = [job.row * ROWS as u32 + 16 * warp, job.column * N as u32];
            if warp_vote_any(u32::MAX, !is_ordinary(&sums)) {
                sums = plain::sums(&work.problem, [a.start, b.start], job, corner, staging);
            }
            destination.write(&sums, job, [16 * warp, 0], staging);
            step_sums = Accumulator::ZERO;
        }
    }
}

/// Where in A's tiles this lane's first two numbers are, among the 16 rows from `top`.
#[inline(always)]
fn starts(a: Operand, job: Job, top: u32) -> [u32; 2] {
    let ((row, column), along_k) = (Fragment::<bf16>::position(0), a.access.along_k);
    [column, column + 1].map(|column| {
        let (line, place) = if along_k {
            (top + row, column)
        } else {
            (column, top + row)
        };
        line * a_pitch(along_k) as u32 + place + a.shift(job, line)
    })
}

/// This lane's numbers of A's next tile, in the order of its fragments' words.
#[inline(always)]
unsafe fn take<const A: usize>(
    stages: &mut Consumer<LeftTile, A>,
    access: Access,
    starts: [u32; 2],
) -> [[f32; 2]; DEPTH / 4] {
    let tile = stages.acquire().start();
    // SAFETY: the whole warp is here, and is done with the tile once it has read it.
    unsafe {
        let numbers = match (access.along_k, access.aligned) {
            (true, true) => read::<RowMajor, true>(tile, starts),
            (true, false) => read::<RowMajor, false>(tile, starts),
            (false, _) => read::<ColumnMajor, false>(tile, starts),
        };
        stages.release();
        numbers
    }
}

#[inline(always)]
unsafe fn read<L: Layout, const PAIRED: bool>(
    tile: *const f32,
    starts: [u32; 2],
) -> [[f32; 2]; DEPTH / 4] {
    let mut pairs = [[0.0; 2]; DEPTH / 4];
    for (word, pair) in pairs.iter_mut().enumerate() {
        unroll();
        let (lines, places) = L::orient(word % 2 * 8, word / 2 * 8);
        // SAFETY: the places are in the tile, and paired ones are adjacent and aligned.
        *pair = unsafe {
            let [first, second] = starts.map(|start| {
                tile.add(start as usize)
                    .add(lines * a_pitch(L::ROW_MAJOR) + places)
            });
            match PAIRED {
                true => first.cast::<Neighbours<f32>>().read().0,
                false => [first.read(), second.read()],
            }
        };
    }
    // Otherwise LLVM merges the three forms into one that computes every address.
    keep_here(0);
    pairs
}

#[inline(always)]
fn split(pairs: [[f32; 2]; DEPTH / 4]) -> Pieces {
    let (mut splitter, mut words) = (Splitter::default(), [[[0; 4]; DEPTH / 16]; 3]);
    for word in 0..DEPTH / 4 {
        unroll();
        let [high, middle, low] = &mut words;
        let (step, at) = (word / 4, word % 4);
        [high[step][at], middle[step][at], low[step][at]] = splitter.split(pairs[word]);
    }
    splitter.spoil_if_inexact(&mut words[0][0][0]);
    let mut pieces = [[Fragment::from_words([0; 4]); DEPTH / 16]; 3];
    for piece in 0..3 {
        unroll();
        pieces[piece] = words[piece].map(Fragment::from_words);
        warpgroup::prepare(&mut pieces[piece]);
    }
    pieces
}

/// Starts one step's products, as a round of their own.
#[inline(always)]
unsafe fn start<const N: usize, L: Layout>(
    sums: &mut Accumulator<N>,
    a: &Pieces,
    b: &[Tile<bf16, DEPTH, N, ColumnMajor>; 3],
) {
    // SAFETY: the whole warpgroup is here and holds the stage, and the caller finishes the round.
    unsafe {
        warpgroup::begin(sums);
        for product in 0..PRODUCTS.len() {
            unroll();
            let (left, right) = PRODUCTS[product];
            warpgroup::multiply_fragments(sums, &a[left], b[right].with_layout::<L>(), product > 0);
        }
        warpgroup::commit();
    }
}

/// Whether each sum is zero, or so far from overflow and underflow that neither has touched it.
#[inline(always)]
fn is_ordinary<const N: usize>(sums: &Accumulator<N>) -> bool {
    /// 2^exponent, without its sign.
    const fn magnitude(exponent: i32) -> u32 {
        ((127 + exponent) as u32) << 24
    }
    let (mut least, mut most) = (u32::MAX, 0);
    for index in 0..N / 2 {
        unroll();
        let bits = sums.values()[index].to_bits() << 1;
        (least, most) = (least.min(bits.wrapping_sub(1)), most.max(bits));
    }
    least >= magnitude(-110) && most < magnitude(127)
}
