//! Shared memory: fast, uninitialised, and one copy for each block.

use bytemuck::AnyBitPattern;

use crate::Cell;

/// [`Cell`]s in shared memory, which hold unspecified values until they are set.
///
/// | form | type |
/// |---|---|
/// | `shared![T]` | `&Cell<T>` |
/// | `shared![T; N]` | `&[Cell<T>; N]` |
/// | `shared![T; ROWS, COLUMNS]` | `&[[Cell<T>; COLUMNS]; ROWS]` |
///
/// Each place where the macro is written has its own cells, and in a generic function so has each
/// instance.
///
/// ```
/// # use cuda_std::prelude::*;
/// /// Reverses each run of 256 values, in blocks of 256 threads.
/// #[kernel]
/// pub fn reverse(values: Each<f32>) {
///     let (run, t) = (shared![f32; 256], thread::thread_idx_x() as usize);
///     for (_, value) in values {
///         run[t].set(*value);
///         thread::sync_threads();
///         *value = run[255 - t].get();
///         thread::sync_threads();
///     }
/// }
/// ```
#[macro_export]
macro_rules! shared {
    ($ty:ty) => {
        &$crate::shared![$ty; 1][0]
    };
    ($ty:ty; $len:expr) => {
        &$crate::shared![$ty; 1, $len][0]
    };
    ($ty:ty; $rows:expr, $columns:expr) => {
        $crate::shared::cells::<$ty, { $rows }, { $columns }, _>(|| ())
    };
}

/// What [`shared!`] expands to.
#[doc(hidden)]
#[inline(always)]
pub fn cells<T: AnyBitPattern, const ROWS: usize, const COLUMNS: usize, Place>(
    place: Place,
) -> &'static [[Cell<T>; COLUMNS]; ROWS] {
    // SAFETY: cells need no initialisation, and cannot be sent out of the block, which the memory
    // outlives.
    unsafe { &*storage(place) }
}

/// As many [`Cell`]s as fit in the shared memory whose size the launch chose.
///
/// Every call gives the same memory. Use `split_at` to make several arrays of it.
#[inline(always)]
pub fn dynamic<T: AnyBitPattern>() -> &'static [Cell<T>] {
    const { assert!(size_of::<T>() > 0, "the elements must have a size") };
    let len = crate::mem::dynamic_smem_size() as usize / size_of::<T>();
    // SAFETY: as for `cells`, and the launch gave the block this many bytes.
    unsafe { core::slice::from_raw_parts(dynamic_shared_mem(), len) }
}

/// A pointer to `N` uninitialised elements of type `T` in shared memory.
///
/// Each place where the macro is written has its own array, and in a generic function so has each
/// instance.
///
/// ```no_run
/// let tile: *mut f32 = cuda_std::shared_array![f32; 32 * 32];
/// ```
#[macro_export]
macro_rules! shared_array {
    ($ty:ty; $len:expr) => {
        $crate::shared::storage::<[$ty; $len], _>(|| ()).cast::<$ty>()
    };
}

/// Shared memory for one `T`. Every closure has its own type, so `_place` tells the callers apart.
#[doc(hidden)]
#[inline(always)]
pub fn storage<T, Place>(_place: Place) -> *mut T {
    on_device!({
        unsafe extern "C" {
            /// The builder turns this call into the address of one variable for each `key`.
            safe fn __warpsmith_shared(key: *const u8, size: usize, align: usize) -> *mut u8;
        }
        let key = const {
            core::ptr::from_ref(&const { core::intrinsics::type_id::<(T, Place)>() }).cast()
        };
        __warpsmith_shared(
            key,
            const { size_of::<T>() },
            const { wide_alignment::<T>() },
        )
        .cast()
    })
}

/// The start of the shared memory whose size the launch chose, aligned for `T`.
#[inline(always)]
pub fn dynamic_shared_mem<T>() -> *mut T {
    on_device!({
        unsafe extern "C" {
            /// The builder turns this call into the address of an `extern` shared variable.
            safe fn __warpsmith_dynamic_shared(align: usize) -> *mut u8;
        }
        __warpsmith_dynamic_shared(const { wide_alignment::<T>() }).cast()
    })
}

/// The address within shared memory of a pointer into it, as PTX's `.shared` operands take it.
#[cfg(target_feature = "compute_80")]
#[inline(always)]
pub(crate) fn address_of<T>(pointer: *const T) -> u32 {
    unsafe extern "C" {
        /// The builder turns this call into a cast.
        safe fn __warpsmith_shared_address(pointer: *const u8) -> u32;
    }
    __warpsmith_shared_address(pointer.cast())
}

/// Like [`address_of`], for global memory.
#[cfg(target_os = "cuda")]
#[inline(always)]
pub(crate) fn global_address_of<T>(pointer: *const T) -> u64 {
    unsafe extern "C" {
        /// The builder turns this call into a cast.
        safe fn __warpsmith_global_address(pointer: *const u8) -> u64;
    }
    __warpsmith_global_address(pointer.cast())
}

/// `T`'s alignment, and enough for [`Wide`](crate::Wide) accesses.
#[cfg(target_os = "cuda")]
const fn wide_alignment<T>() -> usize {
    if align_of::<T>() > 16 {
        align_of::<T>()
    } else {
        16
    }
}
