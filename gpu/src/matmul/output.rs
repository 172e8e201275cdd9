//! The last step for each element: C = sum + beta·C, where the sum includes alpha.

use bytemuck::Zeroable;
use cuda_std::GpuFloat;
use cuda_std::hint::unroll;

use crate::matmul::{Element, Problem, Strides, Sum};

pub(super) struct Output<T: Element> {
    c: *mut T,
    strides: Strides,
    beta: T::Sum,
}

impl<T: Element> Output<T> {
    #[inline(always)]
    pub(super) fn new(problem: &Problem, c: *mut T) -> Self {
        Self {
            c,
            strides: problem.c,
            beta: Sum::from_f64(problem.beta),
        }
    }

    /// # Safety
    ///
    /// The element is in C, and no other thread touches it.
    #[inline(always)]
    pub(super) unsafe fn write(&self, matrix: usize, row: usize, column: usize, sum: T::Sum) {
        // SAFETY: the caller's promise.
        unsafe { self.write_down([matrix, row, column], 1, 1, [sum]) }
    }

    /// Writes the first `count` sums to every `step`th row of a column.
    ///
    /// # Safety
    ///
    /// Those elements are in C, and no other thread touches them.
    #[inline(always)]
    pub(super) unsafe fn write_down<const N: usize>(
        &self,
        [matrix, row, column]: [usize; 3],
        step: usize,
        count: u32,
        mut sums: [T::Sum; N],
    ) {
        let first = self
            .c
            .wrapping_add(self.strides.offset(matrix, row, column));
        let jump = step * self.strides.row;
        // SAFETY: the caller's promise.
        unsafe {
            if self.beta != T::Sum::zeroed() {
                for_each_place(first, jump, count, &mut sums, |place, sum| {
                    *sum = self.beta.mul_add(place.read().widen(), *sum);
                });
            }
            for_each_place(first, jump, count, &mut sums, |place, sum| {
                place.write(T::narrow(*sum));
            });
        }
    }
}

/// Visits the first `count` sums, with places that are `jump` apart.
#[inline(always)]
pub(super) fn for_each_place<T, S, const N: usize>(
    mut place: *mut T,
    jump: usize,
    count: u32,
    sums: &mut [S; N],
    visit: impl Fn(*mut T, &mut S),
) {
    for (index, sum) in (0..).zip(sums) {
        unroll();
        if index < count {
            visit(place, sum);
        }
        place = place.wrapping_add(jump);
    }
}
