//! Rows that start on cache lines, so that no vector load spans two.

use std::ops::{Deref, DerefMut};

use super::Row;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Aligned(Row);

#[derive(Default)]
pub struct Rows(Vec<Aligned>);

impl Rows {
    pub fn resize(&mut self, len: usize, fill: Row) {
        self.0.resize(len, Aligned(fill));
    }
}

impl Deref for Rows {
    type Target = [Row];

    #[inline]
    fn deref(&self) -> &[Row] {
        // SAFETY: `Aligned` is a `Row`, with no padding.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len()) }
    }
}

impl DerefMut for Rows {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Row] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len()) }
    }
}
