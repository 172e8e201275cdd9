//! Shared memory: fast, uninitialised, and one copy for each block.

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
#[cfg(target_feature = "compute_80")]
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
