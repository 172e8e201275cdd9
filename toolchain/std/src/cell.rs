//! Memory that many threads read and write.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ops::Deref;

use bytemuck::AnyBitPattern;

use crate::abi::{Parameter, Shape};
use crate::atomic::{Atomic, Number, Ordering::Relaxed};

/// A value that other threads may also read and write, in [`shared!`](crate::shared!) memory or
/// among [`Cells`].
///
/// It is copied in and out, and never borrowed. Put a barrier between one thread's write and another
/// thread's access. Without one, or before the first write, a read gives an unspecified `T`: a bug
/// that the simulator reports, but not undefined behaviour.
///
/// `T` is any type for which all bits are valid: numbers, arrays of them, `glam`'s vectors,
/// [`Wide`](crate::Wide), and structs that derive [`bytemuck::Pod`].
// The cell is not `Sync`, so a reference to it cannot leave its block through a static.
#[repr(transparent)]
pub struct Cell<T>(UnsafeCell<MaybeUninit<T>>);

#[cfg(target_os = "cuda")]
unsafe extern "C" {
    /// The builder turns this call into a load, a `freeze` and a store.
    fn __warpsmith_cell_get(to: *mut u8, from: *const u8, bytes: usize);
    /// The builder turns this call into a load and a store.
    fn __warpsmith_cell_set(to: *mut u8, from: *const u8, bytes: usize);
}

/// Copies a `T` in the widest pieces that its alignment allows.
macro_rules! copy {
    ($piece:ident, $to:expr, $from:expr) => {{
        let (to, from): (*mut T, *const T) = ($to, $from);
        #[cfg(target_os = "cuda")]
        if const { size_of::<T>() == Self::PIECE } {
            // LLVM would move the access out of a loop, and it would lose its source line.
            $piece(to.cast(), from.cast(), Self::PIECE);
        } else {
            for at in 0..size_of::<T>() / Self::PIECE {
                let at = at * Self::PIECE;
                $piece(
                    to.byte_add(at).cast(),
                    from.byte_add(at).cast(),
                    Self::PIECE,
                );
            }
        }
        #[cfg(not(target_os = "cuda"))]
        to.copy_from_nonoverlapping(from, 1);
    }};
}

impl<T: AnyBitPattern> Cell<T> {
    #[cfg(target_os = "cuda")]
    const PIECE: usize = if align_of::<T>() < 16 {
        align_of::<T>()
    } else {
        16
    };

    /// A cell of this thread's own, with which to test a helper on the host.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(MaybeUninit::new(value)))
    }

    /// Reads the value.
    #[inline(always)]
    pub fn get(&self) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: both sides hold a `T`. The device's copy gives fixed bits even in a race or before
        // any write, and all bits are a `T`. On the host a cell is initialised and has one thread.
        unsafe {
            copy!(__warpsmith_cell_get, value.as_mut_ptr(), self.as_ptr());
            value.assume_init()
        }
    }

    /// Writes the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        // SAFETY: both sides hold a `T`, and `get` accepts whatever a race leaves behind.
        unsafe { copy!(__warpsmith_cell_set, self.as_ptr(), &raw const value) }
    }

    /// Reads the value, and writes `change` of it. The two steps are not one atomic operation.
    #[inline(always)]
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }

    /// The value's address.
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.0.get().cast()
    }
}

macro_rules! atomic_updates {
    ($($name:ident)*) => {$(
        #[doc = concat!("[`Atomic::", stringify!($name), "`] on the cell.")]
        #[inline(always)]
        pub fn $name(&self, value: T) -> T {
            self.atomic().$name(value, Relaxed)
        }
    )*};
}

/// Updates that any number of threads may make at once. Each returns the value before, and orders no
/// other memory.
impl<T: Number> Cell<T> {
    atomic_updates!(swap fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor);

    /// [`Atomic::compare_exchange`] on the cell.
    #[inline(always)]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        self.atomic()
            .compare_exchange(current, new, Relaxed, Relaxed)
    }

    /// Private, since a reference to an `Atomic` could leave the block.
    #[inline(always)]
    fn atomic(&self) -> &Atomic<T> {
        // SAFETY: the cell is aligned and writable. The builder freezes what an atomic reads, so a
        // race with `set` is as harmless as it is for `get`.
        unsafe { Atomic::from_ptr(self.as_ptr()) }
    }
}

/// A kernel's buffer in which any thread may read and write any element. It is a slice of [`Cell`]s.
///
/// ```
/// # use cuda_std::prelude::*;
/// #[kernel]
/// pub fn scatter(values: &[f32], places: &[u32], output: Cells<f32>) {
///     for i in (thread::rank()..values.len()).step_by(thread::count()) {
///         output[places[i] as usize].set(values[i]);
///     }
/// }
/// ```
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Cells<'a, T>(&'a [Cell<T>]);

// SAFETY: it is a slice, and threads may share cells.
unsafe impl<T> Parameter for Cells<'_, T> {
    const SHAPE: Shape = Shape::slice::<T>();
}

impl<T> Deref for Cells<'_, T> {
    type Target = [Cell<T>];

    #[inline(always)]
    fn deref(&self) -> &[Cell<T>] {
        self.0
    }
}
