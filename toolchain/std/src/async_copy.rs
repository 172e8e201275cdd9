//! Copies from global to shared memory that pass no register and that a thread need not wait for.
//!
//! A thread starts copies, closes them into a group with [`commit`], and later calls [`wait`].
//! Other threads see the data after a barrier that follows the wait. These are `cp.async` from
//! sm_80; on sm_75 each copy is an ordinary load and store, so one kernel serves both.
//!
//! ```no_run
//! # use cuda_std::{async_copy, shared_array, thread};
//! # unsafe fn f(input: *const f32) {
//! let tile = shared_array![f32; 4 * 256];
//! let at = 4 * thread::thread_idx_x() as usize;
//! // SAFETY: 256 threads copy 16 aligned bytes each.
//! unsafe { async_copy::start::<f32, 4>(tile.add(at), input.add(at)) };
//! async_copy::commit();
//! async_copy::wait::<0>();
//! thread::sync_threads();
//! # }
//! ```

use bytemuck::Pod;

/// Runs PTX from sm_80, and evaluates the other expression before it.
macro_rules! from_sm_80 {
    ($(uses($($name:ident),*))? $new:block else $old:block) => {
        on_device!($(uses($($name),*))? {
            #[cfg(target_feature = "compute_80")]
            $new
            #[cfg(not(target_feature = "compute_80"))]
            $old
        })
    };
}

/// Starts to copy `N` elements, which must fill 4, 8 or 16 bytes.
///
/// # Safety
///
/// `target` is in shared memory and `source` in global memory, both valid for `N` elements and
/// aligned to their whole size. Nothing accesses `target` or writes `source` until the copy has
/// been waited for.
#[inline(always)]
pub unsafe fn start<T: Pod, const N: usize>(target: *mut T, source: *const T) {
    // SAFETY: the caller's promise.
    unsafe { start_partial::<T, N>(target, source, N as u32) }
}

/// Like [`start`], but reads only the first `count` elements, and fills the others with zeros.
///
/// # Safety
///
/// As for [`start`], except that `source` need be valid for only `count` elements. `count` is at
/// most `N`. compute-sanitizer still wants all `N` inside the allocation, unless `count` is 0.
#[inline(always)]
pub unsafe fn start_partial<T: Pod, const N: usize>(target: *mut T, source: *const T, count: u32) {
    const {
        assert!(
            matches!(size_of::<[T; N]>(), 4 | 8 | 16),
            "an asynchronous copy moves 4, 8 or 16 bytes"
        )
    };
    from_sm_80!(uses(target, source, count) {
        macro_rules! copy {
            ($cache:literal, $($read:literal, $bytes:expr)?) => {
                core::arch::asm!(
                    concat!("cp.async.", $cache, ".shared.global [{}], [{}], {size}", $($read,)? ";"),
                    in(reg32) crate::shared::address_of(target),
                    in(reg64) crate::shared::global_address_of(source),
                    $(in(reg32) $bytes,)?
                    size = const size_of::<[T; N]>(),
                    options(nostack),
                )
            };
        }
        let whole = core::intrinsics::is_val_statically_known(count) && count as usize == N;
        let bytes = count * size_of::<T>() as u32;
        // SAFETY: the caller's promise. Only 16-byte copies can pass the L1 cache by.
        unsafe {
            if const { size_of::<[T; N]>() == 16 } {
                if whole { copy!("cg",) } else { copy!("cg", ", {}", bytes) }
            } else if whole {
                copy!("ca",)
            } else {
                copy!("ca", ", {}", bytes)
            }
        }
    } else {
        // SAFETY: the caller's promise.
        unsafe {
            if size_of::<[T; N]>() == 16 && count as usize == N {
                type Words = crate::Wide<u32, 4>;
                return Words::store(target.cast(), Words::load(source.cast()));
            }
            for i in 0..N {
                crate::hint::unroll();
                let value = if i < count as usize { source.add(i).read() } else { T::zeroed() };
                target.add(i).write(value);
            }
        }
    })
}

/// Closes the copies that this thread has started since its last `commit` into a group.
#[inline(always)]
pub fn commit() {
    from_sm_80!({
        // SAFETY: only groups copies.
        unsafe { core::arch::asm!("cp.async.commit_group;", options(nostack)) }
    } else {})
}

/// Waits until all of this thread's groups have landed, except the newest `PENDING`.
#[inline(always)]
pub fn wait<const PENDING: u32>() {
    from_sm_80!({
        // SAFETY: only waits.
        unsafe { core::arch::asm!("cp.async.wait_group {};", const PENDING, options(nostack)) }
    } else {})
}
