//! Products that a warpgroup, four warps in a row, computes in the background: `wgmma`.
//!
//! Warp `w` of the four holds rows `16w` to `16w + 15` of the sums. A round is [`begin`], some
//! [`multiply`]s and [`commit`]. The sums and operands then belong to the tensor cores until
//! [`wait`] or [`finish`] has covered that round.
//!
//! # Safety
//!
//! All 128 threads of the warpgroup make each call together, with the same tiles. While a round is
//! in flight, only further products use its sums, and nothing changes its operands. A tile that
//! threads wrote needs [`fence_async`](super::fence_async) before it is multiplied.

#![allow(clippy::missing_safety_doc, reason = "the module states it once")]

use super::wgmma;
use super::{Accumulator, Element, Fragment, Layout, Tile, address_of};
use crate::hint::unroll;
use crate::thread;

/// The threads in a warpgroup.
pub const THREADS: u32 = 128;

/// The number of this thread's warp within the block, and so four times its warpgroup's and up to
/// three more. The compiler can tell that the warp agrees on it, which keeps addresses cheap.
#[inline(always)]
pub unsafe fn warp_index() -> u32 {
    // SAFETY: the whole warp is here.
    unsafe { crate::warp::warp_shuffle_idx(u32::MAX, thread::thread_idx_x() / 32, 0, 32).0 }
}

/// Whether this is the one lane that its warp chooses, the same one each time.
///
/// Under this condition `ptxas` knows that a single thread runs, and issues tile loads faster.
#[inline(always)]
pub unsafe fn elect() -> bool {
    let mut chosen = 0u32;
    // SAFETY: the whole warp is here.
    unsafe {
        ptx!(
            "{{ .reg .pred chosen; elect.sync _|chosen, 0xffffffff; selp.u32 {}, 1, 0, chosen; }}",
            out(reg32) chosen
        )
    };
    chosen != 0
}

/// Gives back all but `COUNT` registers of each thread, a multiple of 8 from 24.
///
/// The kernel needs `max_threads` and `min_blocks`, and each role is one arm of one branch.
#[inline(always)]
pub unsafe fn shrink_registers<const COUNT: u32>() {
    // SAFETY: the caller's promise.
    unsafe { ptx!("setmaxnreg.dec.sync.aligned.u32 {};", const COUNT) }
}

/// Waits until others have [given back](shrink_registers) enough for each thread to have `COUNT`.
#[inline(always)]
pub unsafe fn grow_registers<const COUNT: u32>() {
    // SAFETY: the caller's promise.
    unsafe { ptx!("setmaxnreg.inc.sync.aligned.u32 {};", const COUNT) }
}

/// Lets the warpgroups that [`follow`] this one go on, without waiting for them. `threads` must be
/// exactly theirs and its own. A block has one such meeting at a time, at its barrier number 1.
#[inline(always)]
pub unsafe fn lead(threads: u32) {
    // SAFETY: the caller's promise.
    unsafe { ptx!("barrier.arrive.aligned 1, {};", in(reg32) threads) }
}

/// Waits for another warpgroup's [`lead`] with the same `threads`, and for the rest that follow it.
#[inline(always)]
pub unsafe fn follow(threads: u32) {
    // SAFETY: the caller's promise.
    unsafe { ptx!("barrier.sync.aligned 1, {};", in(reg32) threads) }
}

/// Opens a round on `sums`, after all that this thread has computed for it.
#[inline(always)]
pub unsafe fn begin<const N: usize>(sums: &mut Accumulator<N>) {
    sums.pin();
    // SAFETY: the caller's promise.
    unsafe { ptx!("wgmma.fence.sync.aligned;") }
}

/// Finishes computing `fragments` here, as they must be before the [`begin`] of their round.
#[inline(always)]
pub fn prepare<T, const COUNT: usize>(fragments: &mut [Fragment<T>; COUNT]) {
    for fragment in fragments {
        unroll();
        pin(bytemuck::cast_mut(&mut fragment.words));
    }
}

/// Starts `sums = a·b`, or `sums += a·b` if `accumulate`.
///
/// `N` is 8 or a multiple of 16. For tf32, `a` is row-major and `b` column-major.
#[inline(always)]
pub unsafe fn multiply<T: Element, A: Layout, B: Layout, const K: usize, const N: usize>(
    sums: &mut Accumulator<N>,
    a: &Tile<T, 64, K, A>,
    b: &Tile<T, K, N, B>,
    accumulate: bool,
) {
    const { assert!(K.is_multiple_of(T::DEPTH), "the depth must be whole steps") };
    for step in 0..K / T::DEPTH {
        unroll();
        let k = (step * T::DEPTH) as u32;
        let (a, b) = (a.descriptor(0, k), b.descriptor(k, 0));
        // SAFETY: the caller's promise.
        unsafe { wgmma::issue::<T, A, B, N, _>(sums, a, b, accumulate || step > 0) }
    }
}

/// Like [`multiply`], with each warp's 16 rows of `a` in [prepared](prepare) registers.
#[inline(always)]
pub unsafe fn multiply_fragments<
    T: Element,
    B: Layout,
    const STEPS: usize,
    const K: usize,
    const N: usize,
>(
    sums: &mut Accumulator<N>,
    a: &[Fragment<T>; STEPS],
    b: &Tile<T, K, N, B>,
    accumulate: bool,
) {
    const { assert!(K == STEPS * T::DEPTH, "the operands differ in depth") };
    for step in 0..STEPS {
        unroll();
        let (a, b) = (a[step].words, b.descriptor((step * T::DEPTH) as u32, 0));
        // SAFETY: the caller's promise.
        unsafe { wgmma::issue::<T, super::RowMajor, B, N, _>(sums, a, b, accumulate || step > 0) }
    }
}

/// Closes the round.
#[inline(always)]
pub unsafe fn commit() {
    // SAFETY: the caller's promise.
    unsafe { ptx!("wgmma.commit_group.sync.aligned;") }
}

/// Waits until all rounds but the newest `PENDING` have read their operands.
#[inline(always)]
pub unsafe fn wait<const PENDING: u32>() {
    // SAFETY: the caller's promise.
    unsafe { ptx!("wgmma.wait_group.sync.aligned {};", const PENDING) }
}

/// Waits for all rounds, and gives `sums` back to the thread.
#[inline(always)]
pub unsafe fn finish<const N: usize>(sums: &mut Accumulator<N>) {
    // SAFETY: the caller's promise.
    unsafe { wait::<0>() };
    sums.pin();
}

/// Keeps the compiler from moving the computation of the values down, or their uses up.
#[inline(always)]
fn pin([a, b, c, d]: &mut [f32; 4]) {
    // SAFETY: no instruction.
    unsafe {
        ptx! {
            "/* {} {} {} {} */",
            inout(reg32) *a, inout(reg32) *b, inout(reg32) *c, inout(reg32) *d
        }
    }
}

impl<const N: usize> Accumulator<N> {
    #[inline(always)]
    fn pin(&mut self) {
        for block in 0..N / 8 {
            unroll();
            pin(&mut self.0.as_chunks_mut().0[block]);
        }
    }
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize, L: Layout> Tile<T, ROWS, COLUMNS, L> {
    /// How the tensor cores find the part of the tile that starts here: an address, the distance to
    /// the next panel, the distance to the next eight lines, all in 16 bytes, and the swizzle.
    #[inline(always)]
    fn descriptor(&self, row: u32, column: u32) -> u64 {
        let (line, place) = L::orient(row, column);
        let (panel, eight_lines) = (Self::LINES * Self::SWIZZLE, 8 * Self::SWIZZLE);
        let swizzle = 8 - Self::SWIZZLE.ilog2();
        let (high, within) = (
            eight_lines as u32 >> 4 | swizzle << 30,
            (panel as u32 >> 4) << 16 | Self::offset(line, place) >> 4,
        );
        // LLVM would do this in 64 bits, which doubles the chain of instructions before a product.
        // In a cluster, an address also has the block's rank in its upper bits.
        on_device!(uses(high, within) {
            let (start, descriptor): (u32, _);
            // SAFETY: only arithmetic.
            unsafe {
                core::arch::asm!(
                    "and.b32 {0}, {1}, 0x3fff0;", "shr.u32 {0}, {0}, 4;",
                    out(reg32) start, in(reg32) address_of(self), options(pure, nomem, nostack)
                );
                core::arch::asm!(
                    "mov.b64 {}, {{{}, {}}};",
                    out(reg64) descriptor, in(reg32) start + within, in(reg32) high,
                    options(pure, nomem, nostack)
                );
            }
            descriptor
        })
    }
}
