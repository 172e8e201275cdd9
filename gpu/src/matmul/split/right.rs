//! The warpgroup that turns each `f32` tile of B into three tiles of pieces, with the same layout.

use cuda_std::hint::{unroll, unroll_by};
use cuda_std::tensor::{self, Layout, Tile, warpgroup};
use cuda_std::{Wide, bf16, thread};

use super::fetch::Operand;
use super::pieces::Splitter;
use super::{DEPTH, Shared, b_pitch, jobs};
use crate::matmul::InPlace;
use crate::matmul::epilogue::Neighbours;

/// # Safety
///
/// The whole warpgroup calls it, on the kernel's terms, and `L` is B's layout.
#[inline(always)]
pub(super) unsafe fn run<L: Layout, const N: usize, const A: usize, const B: usize>(
    work: &InPlace,
    shared: &Shared<N, A, B>,
    b: Operand,
) {
    // A thread has four numbers in the same place of every fourth or sixteenth line.
    let per_line = Tile::<bf16, DEPTH, N, L>::LINE as u32 / 4;
    let (thread, gap) = (
        thread::thread_idx_x() % warpgroup::THREADS,
        warpgroup::THREADS / per_line,
    );
    let (line, place, pitch) = (
        thread / per_line,
        thread % per_line * 4,
        b_pitch::<N>(!L::ROW_MAJOR),
    );

    // SAFETY: each stage is used between taking it and passing it on, and four neighbours in a line
    // of pieces are adjacent, aligned and this thread's.
    unsafe {
        let (mut whole, mut pieces) = (shared.b.consumer(1), shared.pieces.producer());
        for job in jobs(work) {
            let shift = b.shift(job, line);
            for _ in 0..job.steps {
                unroll_by::<1>();
                let first = whole
                    .acquire()
                    .start()
                    .add(line as usize * pitch + place as usize);
                let source = |index: usize| first.add(index * gap as usize * pitch);
                let mut quads = [[0.0; 4]; 8];
                for index in 0..N / 16 {
                    unroll();
                    quads[index] = Wide::<f32, 4>::load(source(index));
                }
                if shift > 0 {
                    for index in 0..N / 16 {
                        unroll();
                        let ([_, w, x, y], [z, s, t, _]) =
                            (quads[index], Wide::load(source(index).add(4)));
                        quads[index] = match shift {
                            1 => [w, x, y, z],
                            2 => [x, y, z, s],
                            _ => [y, z, s, t],
                        };
                    }
                }
                whole.release();

                let ((tiles, full), mut splitter) = (pieces.acquire(), Splitter::default());
                for index in 0..N / 16 {
                    unroll();
                    let [w, x, y, z] = quads[index];
                    let (first, mut second) = (splitter.split([w, x]), splitter.split([y, z]));
                    if index == N / 16 - 1 {
                        splitter.spoil_if_inexact(&mut second[0]);
                    }
                    let (row, column) = L::orient(line + index as u32 * gap, place);
                    for (piece, tile) in tiles.iter().enumerate() {
                        unroll();
                        let target = tile.with_layout::<L>().pointer(row, column);
                        target
                            .cast::<Neighbours<u32>>()
                            .write(Neighbours([first[piece], second[piece]]));
                    }
                }
                tensor::fence_async();
                full.arrive();
            }
        }
    }
}
