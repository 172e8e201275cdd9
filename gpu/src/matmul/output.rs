//! The last step for each element: C = sum + beta·C, where the sum includes alpha.

use bytemuck::Zeroable;
use cuda_std::GpuFloat;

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
        let mut value = sum;
        // SAFETY: the caller's promise.
        unsafe {
            let element = self.c.add(self.strides.offset(matrix, row, column));
            if self.beta != T::Sum::zeroed() {
                value = self.beta.mul_add(element.read().widen(), value);
            }
            element.write(T::narrow(value));
        }
    }
}
