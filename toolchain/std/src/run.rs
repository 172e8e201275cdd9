//! Short runs of a slice, moved 16 bytes at a time wherever their address allows it.
//!
//! A run is `N` adjacent elements. If its size is not a multiple of 16 bytes, everything here still
//! works, element by element.
//!
//! ```
//! use cuda_std::{prelude::*, run::Split};
//!
//! #[kernel]
//! pub fn negate(input: &[f32], output: Cells<f32>) {
//!     let input = Split::<f32, 4>::new(input);
//!     let runs = input.matching(&output);
//!     for i in (thread::rank()..input.runs()).step_by(thread::count()) {
//!         runs.set(i, input.get(i).map(|x| -x));
//!     }
//!     for (i, x) in input.edges(thread::rank(), thread::count()) {
//!         output[i].set(-x);
//!     }
//! }
//! ```

use bytemuck::Pod;

use crate::{Cell, Wide, hint};

type Words = Wide<u32, 4>;

/// The number of 16-byte pieces in a run, or 0 if it does not consist of such.
pub(crate) const fn pieces<T, const N: usize>() -> usize {
    match size_of::<[T; N]>() % 16 {
        0 => size_of::<[T; N]>() / 16,
        _ => 0,
    }
}

/// Replaces each piece of `run` with what `piece` makes of its number and its words.
#[inline(always)]
fn map_pieces<T: Pod, const N: usize>(
    mut run: [T; N],
    mut piece: impl FnMut(usize, [u32; 4]) -> [u32; 4],
) -> [T; N] {
    for i in 0..pieces::<T, N>() {
        hint::unroll();
        // SAFETY: the piece is inside the run, and both types are `Pod`.
        unsafe {
            let words = run.as_mut_ptr().cast::<[u32; 4]>().add(i);
            words.write_unaligned(piece(i, words.read_unaligned()));
        }
    }
    run
}

/// Reads a run that is not aligned to 16 bytes. Elements of two bytes move in pairs.
#[inline(always)]
fn read_unaligned<T: Pod, const N: usize>(run: &[T; N]) -> [T; N] {
    if const { size_of::<T>() != 2 || align_of::<T>() != 2 || pieces::<T, N>() == 0 } {
        return core::array::from_fn(|i| run[i]);
    }
    let (start, last) = (run.as_ptr(), N / 2 - 1);
    let is_odd = !start.addr().is_multiple_of(4);
    // SAFETY: all that is read is aligned and inside the run.
    let (word, half) = unsafe {
        let words = start.add(is_odd.into()).cast::<u32>();
        (
            move |i: usize| *words.add(i),
            move |i: usize| u32::from(*start.cast::<u16>().add(i)),
        )
    };
    // An odd run has the same inner words, between two halves.
    let mut below = if is_odd { half(0) } else { 0 };
    map_pieces([T::zeroed(); N], |piece, _| {
        core::array::from_fn(|i| {
            let at = 4 * piece + i;
            let own = if at == last && is_odd {
                half(N - 1)
            } else {
                word(at)
            };
            let shifted = own << 16 | below;
            below = own >> 16;
            if is_odd { shifted } else { own }
        })
    })
}

/// The whole runs of a slice of elements or of [`Cell`]s, from its first element on.
pub struct Runs<'a, E, const N: usize> {
    runs: &'a [[E; N]],
    is_wide: bool,
}

impl<'a, E, const N: usize> Runs<'a, E, N> {
    /// Cuts `elements` into runs, and ignores what is left over.
    #[inline(always)]
    pub fn new(elements: &'a [E]) -> Self {
        Self::of(elements.as_chunks().0)
    }

    #[inline(always)]
    fn of(runs: &'a [[E; N]]) -> Self {
        let is_wide = pieces::<E, N>() > 0 && runs.as_ptr().addr().is_multiple_of(16);
        Self { runs, is_wide }
    }

    /// Like [`new`](Self::new), with no test of the address.
    ///
    /// # Safety
    ///
    /// If a run has pieces, the elements are aligned to 16 bytes.
    #[inline(always)]
    pub unsafe fn aligned(elements: &'a [E]) -> Self {
        Self {
            runs: elements.as_chunks().0,
            is_wide: pieces::<E, N>() > 0,
        }
    }

    /// Like [`new`](Self::new), for elements that are seldom aligned: it saves the test.
    #[inline(always)]
    pub fn unaligned(elements: &'a [E]) -> Self {
        Self {
            runs: elements.as_chunks().0,
            is_wide: false,
        }
    }

    /// Whether the runs move 16 bytes at a time. A loop inside a test of this holds no more tests.
    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        self.is_wide
    }
}

impl<T: Pod, const N: usize> Runs<'_, T, N> {
    /// Reads a run. Panics if there is no such run.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, run: usize) -> [T; N] {
        self.read(&self.runs[run])
    }

    /// Reads a run.
    ///
    /// # Safety
    ///
    /// The run exists.
    #[inline(always)]
    pub unsafe fn get_unchecked(&self, run: usize) -> [T; N] {
        // SAFETY: the caller's promise.
        self.read(unsafe { self.runs.get_unchecked(run) })
    }

    #[inline(always)]
    fn read(&self, run: &[T; N]) -> [T; N] {
        if !self.is_wide {
            // LLVM would merge this with the wide load, and drop the alignment.
            hint::keep_apart();
            let values = read_unaligned(run);
            hint::keep_apart();
            return values;
        }
        // SAFETY: each piece is aligned and inside the run.
        map_pieces([T::zeroed(); N], |i, _| unsafe {
            Words::load(run.as_ptr().byte_add(16 * i).cast())
        })
    }
}

impl<T: Pod, const N: usize> Runs<'_, Cell<T>, N> {
    /// Reads a run. Panics if there is no such run.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, run: usize) -> [T; N] {
        let run = &self.runs[run];
        if !self.is_wide {
            return run.each_ref().map(Cell::get);
        }
        map_pieces([T::zeroed(); N], |i, _| {
            // SAFETY: the piece is aligned and inside the run.
            unsafe { &*run.as_ptr().cast::<Cell<Words>>().add(i) }
                .get()
                .0
        })
    }

    /// Like [`set`](Self::set), but leaves the L1 cache to other data.
    #[inline(always)]
    #[track_caller]
    pub fn stream(&self, run: usize, values: [T; N]) {
        if !self.is_wide {
            return self.set(run, values);
        }
        let run = self.runs[run].as_ptr();
        map_pieces(values, |i, words| {
            let piece = run.wrapping_byte_add(16 * i);
            on_device!(uses(piece, words) {
                let [a, b, c, d] = words;
                // SAFETY: the piece is aligned and inside the run, and a cell takes any bits.
                unsafe {
                    core::arch::asm!(
                        "st.L1::no_allocate.v4.b32 [{}], {{{}, {}, {}, {}}};",
                        in(reg64) piece, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d,
                        options(nostack),
                    );
                }
                words
            })
        });
    }

    /// Writes a run. Panics if there is no such run.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, run: usize, values: [T; N]) {
        self.write(&self.runs[run], values);
    }

    /// Writes a run.
    ///
    /// # Safety
    ///
    /// The run exists.
    #[inline(always)]
    pub unsafe fn set_unchecked(&self, run: usize, values: [T; N]) {
        // SAFETY: the caller's promise.
        self.write(unsafe { self.runs.get_unchecked(run) }, values);
    }

    #[inline(always)]
    fn write(&self, run: &[Cell<T>; N], values: [T; N]) {
        if self.is_wide {
            map_pieces(values, |i, words| {
                // SAFETY: the piece is aligned and inside the run, and a cell takes any bits.
                unsafe { &*run.as_ptr().cast::<Cell<Words>>().add(i) }.set(Wide(words));
                words
            });
        } else {
            for i in 0..N {
                hint::unroll();
                run[i].set(values[i]);
            }
        }
    }
}

/// A slice, seen as aligned runs with a few elements before and after them: its edges.
#[derive(Clone, Copy)]
pub struct Split<'a, T, const N: usize> {
    elements: &'a [T],
    head: usize,
    runs: usize,
}

impl<'a, T: Pod, const N: usize> Split<'a, T, N> {
    /// Finds the runs of `elements`. Where no element is aligned, all of them are edges.
    #[inline(always)]
    pub fn new(elements: &'a [T]) -> Self {
        let head = match pieces::<T, N>() {
            0 => 0,
            _ => elements.as_ptr().align_offset(16).min(elements.len()),
        };
        Self {
            elements,
            head,
            runs: (elements.len() - head) / N,
        }
    }

    /// The number of runs.
    #[inline(always)]
    pub fn runs(&self) -> usize {
        self.runs
    }

    /// The index in the slice at which a run starts.
    #[inline(always)]
    pub fn start(&self, run: usize) -> usize {
        self.head + run * N
    }

    /// The runs at the same indices in another slice. Panics if that is too short.
    #[inline(always)]
    #[track_caller]
    pub fn matching<'b, E>(&self, other: &'b [E]) -> Runs<'b, E, N> {
        Runs::of(&other[self.head..].as_chunks().0[..self.runs])
    }

    /// Reads a run. Panics if there is no such run.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, run: usize) -> [T; N] {
        assert!(run < self.runs, "there is no such run");
        // SAFETY: the run exists.
        unsafe { self.get_unchecked(run) }
    }

    /// Reads a run.
    ///
    /// # Safety
    ///
    /// The run exists.
    #[inline(always)]
    pub unsafe fn get_unchecked(&self, run: usize) -> [T; N] {
        // SAFETY: the caller's promise, and a run with pieces is aligned.
        unsafe {
            let run = self
                .elements
                .as_ptr()
                .add(self.head)
                .cast::<[T; N]>()
                .add(run);
            if pieces::<T, N>() == 0 {
                return *run;
            }
            map_pieces([T::zeroed(); N], |i, _| {
                Words::load(run.byte_add(16 * i).cast())
            })
        }
    }

    /// Reads a run that is not needed again, so the caches evict it before other data.
    ///
    /// # Safety
    ///
    /// The run exists, in global memory.
    #[inline(always)]
    pub unsafe fn stream_unchecked(&self, run: usize) -> [T; N] {
        const { assert!(pieces::<T, N>() > 0, "a run must consist of 16-byte pieces") };
        let run = self
            .elements
            .as_ptr()
            .wrapping_add(self.head)
            .cast::<[T; N]>()
            .wrapping_add(run);
        map_pieces([T::zeroed(); N], |i, _| {
            let piece = run.wrapping_byte_add(16 * i);
            on_device!(uses(piece) {
                let (a, b, c, d);
                // SAFETY: the caller's promise, and the piece is aligned.
                unsafe {
                    core::arch::asm!(
                        "ld.global.cs.v4.b32 {{{}, {}, {}, {}}}, [{}];",
                        out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d,
                        in(reg64) crate::shared::global_address_of(piece),
                        options(pure, readonly, nostack),
                    );
                }
                [a, b, c, d]
            })
        })
    }

    /// The edges' elements with their indices: number `first`, and from there every `step`th.
    #[inline(always)]
    pub fn edges(self, first: usize, step: usize) -> impl Iterator<Item = (usize, T)> {
        let mut next = first;
        core::iter::from_fn(move || {
            let skipped = if next < self.head { 0 } else { self.runs * N };
            let index = next + skipped;
            next += step;
            Some((index, *self.elements.get(index)?))
        })
    }
}
