//! The device's heap, and the sizes of shared memory.
//!
//! `Box`, `Vec` and the rest of `alloc` use the heap. All threads share it, it outlives a launch,
//! and it has 8 MiB unless the host raises the context's limit. When it is full they panic.

use core::ffi::c_void;

#[cfg(target_os = "cuda")]
mod driver {
    use core::ffi::c_void;

    unsafe extern "C" {
        pub safe fn malloc(bytes: usize) -> *mut c_void;
        pub fn free(pointer: *mut c_void);
    }
}

/// Uninitialised memory on the heap, aligned to 16 bytes, or null if there is no room.
///
/// # Safety
///
/// The call itself is always sound.
#[inline(always)]
pub unsafe fn malloc(bytes: usize) -> *mut c_void {
    on_device!(uses(bytes) { driver::malloc(bytes) })
}

/// Gives memory back to the heap. Null is ignored.
///
/// # Safety
///
/// Any other pointer came from [`malloc`], and is not used again.
#[inline(always)]
pub unsafe fn free(pointer: *mut c_void) {
    // SAFETY: the caller's promise.
    on_device!(uses(pointer) { unsafe { driver::free(pointer) } })
}

/// The bytes of dynamic shared memory that the launch gave each block.
#[inline(always)]
pub fn dynamic_smem_size() -> u32 {
    special_register!(reg32 "mov.u32 {}, %dynamic_smem_size;", pure)
}

/// The bytes of static and dynamic shared memory that each block has, rounded up by the device.
#[inline(always)]
pub fn total_smem_size() -> u32 {
    special_register!(reg32 "mov.u32 {}, %total_smem_size;")
}

#[cfg(target_os = "cuda")]
mod heap {
    use core::alloc::{GlobalAlloc, Layout};
    use core::ffi::c_void;

    use super::driver::{free, malloc};

    /// What `malloc` aligns to.
    const ALIGNMENT: usize = 16;

    #[global_allocator]
    static HEAP: Heap = Heap;

    struct Heap;

    // SAFETY: `malloc` gives distinct blocks. For a greater alignment the block is that much longer,
    // and its address is kept in the gap, of at least `ALIGNMENT` bytes, before the aligned part.
    unsafe impl GlobalAlloc for Heap {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            if layout.align() <= ALIGNMENT {
                return malloc(layout.size()).cast();
            }
            let block = malloc(layout.size() + layout.align());
            if block.is_null() {
                return block.cast();
            }
            let aligned = block.map_addr(|start| (start | (layout.align() - 1)) + 1);
            // SAFETY: this is in the gap.
            unsafe { aligned.cast::<*mut c_void>().sub(1).write(block) };
            aligned.cast()
        }

        unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
            // SAFETY: `alloc` made the pointer for this layout.
            unsafe {
                free(match layout.align() {
                    ..=ALIGNMENT => pointer.cast(),
                    _ => pointer.cast::<*mut c_void>().sub(1).read(),
                })
            }
        }
    }
}
