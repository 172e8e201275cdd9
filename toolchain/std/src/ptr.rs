//! Which memory a pointer points into.

/// A kind of device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    /// Buffers, statics and the heap, which all threads reach.
    Global,
    /// One block's memory.
    Shared,
    /// Cached memory that kernels only read.
    Constant,
    /// One thread's stack.
    Local,
}

/// Whether `pointer` points into `space`.
///
/// # Safety
///
/// The pointer points to a `T`.
#[inline(always)]
pub unsafe fn is_in_address_space<T>(pointer: *const T, space: AddressSpace) -> bool {
    on_device!(uses(pointer, space) {
        #[allow(improper_ctypes)]
        unsafe extern "llvm-intrinsic" {
            #[link_name = "llvm.nvvm.isspacep.global"]
            safe fn is_global(pointer: *const u8) -> bool;
            #[link_name = "llvm.nvvm.isspacep.shared"]
            safe fn is_shared(pointer: *const u8) -> bool;
            #[link_name = "llvm.nvvm.isspacep.const"]
            safe fn is_constant(pointer: *const u8) -> bool;
            #[link_name = "llvm.nvvm.isspacep.local"]
            safe fn is_local(pointer: *const u8) -> bool;
        }
        let pointer = pointer.cast();
        match space {
            // The hardware keeps constants within the global window.
            AddressSpace::Global => is_global(pointer) && !is_constant(pointer),
            AddressSpace::Shared => is_shared(pointer),
            AddressSpace::Constant => is_constant(pointer),
            AddressSpace::Local => is_local(pointer),
        }
    })
}
