//! Data that means the same on the host and on the device.

/// A type that can be copied between host and device byte for byte.
///
/// Buffers hold such types, and launchers take them by value. `#[derive(Plain)]` implements the
/// trait for a struct or enum whose fields are all `Plain`.
///
/// # Safety
///
/// The type holds no reference, function pointer or anything else that safe code could follow
/// into the other side's memory, and its layout does not depend on the target.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied between host and device",
    note = "add `#[derive(Clone, Copy, Plain)]` to a struct or enum that holds no references"
)]
pub unsafe trait Plain: Copy + 'static {}

macro_rules! plain {
    ($($ty:ty),*) => {$(
        // SAFETY: a number, or a group of numbers with one layout on both targets.
        unsafe impl Plain for $ty {}
    )*};
}

plain!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);
plain!((), bool, char, f32, f64, half::f16, half::bf16);
plain!(
    glam::Vec2,
    glam::Vec3,
    glam::Vec4,
    glam::Quat,
    glam::Mat2,
    glam::Mat3,
    glam::Mat4
);
plain!(
    glam::UVec2,
    glam::UVec3,
    glam::UVec4,
    glam::IVec2,
    glam::IVec3,
    glam::IVec4
);
plain!(glam::DVec2, glam::DVec3, glam::DVec4);

// SAFETY: an array holds its elements and nothing else.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}
// SAFETY: as for `T`, with a tag.
unsafe impl<T: Plain> Plain for Option<T> {}
// SAFETY: holds nothing.
unsafe impl<T: 'static> Plain for core::marker::PhantomData<T> {}
// SAFETY: safe code cannot follow a raw pointer.
unsafe impl<T: 'static> Plain for *const T {}
// SAFETY: safe code cannot follow a raw pointer.
unsafe impl<T: 'static> Plain for *mut T {}

macro_rules! plain_tuple {
    ($(($($name:ident),*))*) => {$(
        // SAFETY: a tuple holds its fields and nothing else.
        unsafe impl<$($name: Plain),*> Plain for ($($name,)*) {}
    )*};
}

plain_tuple!((A)(A, B)(A, B, C)(A, B, C, D));
