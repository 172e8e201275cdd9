//! Reading 16-bit matrices whose lines start anywhere, 16 bytes at a time.

use cuda_std::Wide;
use cuda_std::bytemuck::{self, Pod};
use cuda_std::hint::{unroll, unroll_by};

/// `N` runs of up to eight 16-bit elements, on their way from memory.
pub(super) struct Runs<'a, const N: usize> {
    slice: &'a [u16],
    place: Place,
    /// The aligned 32 bytes round each run, unless those stick out of the slice.
    windows: [[[u32; 4]; 2]; N],
}

/// Where runs lie in a slice.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub first: usize,
    /// From each to the next.
    pub step: usize,
    /// How many are there. The others are zeros.
    pub runs: u32,
    /// The elements in each. Zeros follow them.
    pub count: u32,
}

impl<'a, const N: usize> Runs<'a, N> {
    /// # Safety
    ///
    /// The elements that `place` counts are in the slice, and its step is a multiple of 8.
    #[inline(always)]
    pub unsafe fn start<T: Pod>(slice: &'a [T], mut place: Place) -> Self {
        if place.count == 0 {
            place.runs = 0;
        }
        let mut this = Self {
            slice: bytemuck::cast_slice(slice),
            place,
            windows: [[[0; 4]; 2]; N],
        };
        let skip = this.skip();
        for run in 0..N {
            unroll();
            if (run as u32) < place.runs
                && let Some(window) = this.window(run)
            {
                // SAFETY: the window is aligned, and in the slice.
                unsafe {
                    this.windows[run][0] = Wide::load(window.cast());
                    if skip + place.count > 8 {
                        this.windows[run][1] = Wide::load(window.add(8).cast());
                    }
                }
            }
        }
        this
    }

    /// The elements in each window before its run.
    #[inline(always)]
    fn skip(&self) -> u32 {
        (self.slice.as_ptr().addr() as u32 / 2).wrapping_add(self.place.first as u32) % 8
    }

    #[inline(always)]
    fn window(&self, run: usize) -> Option<*const u16> {
        let start = (self.place.first.wrapping_sub(self.skip() as usize))
            .wrapping_add(run * self.place.step);
        (start < self.slice.len().saturating_sub(15))
            .then(|| self.slice.as_ptr().wrapping_add(start))
    }

    /// One run's elements.
    #[inline(always)]
    pub fn finish(&self, run: usize) -> [u32; 4] {
        let (
            skip,
            Place {
                first,
                step,
                runs,
                count,
            },
        ) = (self.skip(), self.place);
        if (run as u32) < runs && self.window(run).is_none() {
            core::hint::cold_path();
            let mut bits = 0;
            for index in (0..count as usize).rev() {
                unroll_by::<1>();
                // SAFETY: the promise to `start`.
                bits = bits << 16
                    | u128::from(unsafe { *self.slice.get_unchecked(first + run * step + index) });
            }
            return bytemuck::cast(bits);
        }
        let [[a, b, c, d], [e, f, g, h]] = self.windows[run];
        let [a, b, c, d, e, f] = if skip & 4 == 0 {
            [a, b, c, d, e, f]
        } else {
            [c, d, e, f, g, h]
        };
        let words = if skip & 2 == 0 {
            [a, b, c, d, e]
        } else {
            [b, c, d, e, f]
        };
        core::array::from_fn(|at| {
            let joined = u64::from(words[at + 1]) << 32 | u64::from(words[at]);
            let kept = (1u64 << (16 * count.saturating_sub(2 * at as u32).min(2))) - 1;
            (joined >> (skip % 2 * 16)) as u32 & kept as u32
        })
    }
}
