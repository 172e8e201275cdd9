//! A short list that costs nothing to fill.

use alloc::vec::Vec;
use core::hint::cold_path;
use core::mem::{self, MaybeUninit};
use core::ops::{Deref, DerefMut};

/// A vector whose first `N` items need no allocation.
///
/// Unlike a `SmallVec`'s, its length is never written by code that the optimiser cannot see. Each
/// of a fixed series of pushes therefore becomes a store to a known place.
pub(super) struct List<T, const N: usize> {
    len: usize,
    /// The items, while there are at most `N`.
    inline: [MaybeUninit<T>; N],
    /// The items, once there are more.
    heap: Vec<T>,
}

impl<T: Copy, const N: usize> List<T, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            len: 0,
            inline: [const { MaybeUninit::uninit() }; N],
            heap: Vec::new(),
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(super) fn extend(&mut self, items: &[T]) {
        let (start, end) = (self.len, self.len + items.len());
        match self.inline.get_mut(start..end) {
            Some(places) => _ = places.write_copy_of_slice(items),
            None => {
                cold_path();
                let mut heap = mem::take(&mut self.heap);
                if let Some(earlier) = self.inline.get(..start) {
                    // SAFETY: so many items have been written.
                    heap.extend_from_slice(unsafe { earlier.assume_init_ref() });
                }
                heap.extend_from_slice(items);
                self.heap = heap;
            }
        }
        self.len = end;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, item: T) {
        self.extend(&[item]);
    }

    /// Empties the list, and frees its memory.
    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.len = 0;
        drop(mem::take(&mut self.heap));
    }
}

impl<T, const N: usize> Deref for List<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self.inline.get(..self.len) {
            // SAFETY: so many items have been written.
            Some(items) => unsafe { items.assume_init_ref() },
            None => {
                cold_path();
                &self.heap
            }
        }
    }
}

impl<T, const N: usize> DerefMut for List<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self.inline.get_mut(..self.len) {
            // SAFETY: so many items have been written.
            Some(items) => unsafe { items.assume_init_mut() },
            None => {
                cold_path();
                &mut self.heap
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_vector_would_before_and_after_it_spills() {
        for lengths in (0..6 * 6 * 6).map(|it| [it % 6, it / 6 % 6, it / 36]) {
            let (mut list, mut vector) = (List::<usize, 4>::new(), Vec::new());
            for length in lengths {
                let items = Vec::from_fn(length, |at| vector.len() + at);
                list.extend(&items);
                vector.extend(items);
                list.reverse();
                vector.reverse();
                assert_eq!((list.len(), &*list), (vector.len(), &*vector));
            }
            list.clear();
            list.push(7);
            assert_eq!(*list, [7]);
        }
    }
}
