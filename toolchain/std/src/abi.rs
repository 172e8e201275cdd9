//! What `#[kernel]` expands to. Only the macros use it.
//!
//! Each kernel exports a [`Descriptor`], from which the builder makes the PTX entry.

use core::marker::PhantomData;

#[cfg(not(target_os = "cuda"))]
#[track_caller]
pub fn not_on_device() -> ! {
    panic!("this function runs only inside a kernel, on a device")
}

/// How one parameter is passed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shape {
    kind: Kind,
    /// Of the value, or of a slice's elements.
    size: u64,
    align: u64,
    read_only: u64,
}

#[repr(u64)]
#[derive(Clone, Copy)]
enum Kind {
    Bytes = 0,
    Integer = 1,
    Float = 2,
    Pointer = 3,
    Slice = 4,
    InPlace = 5,
    Matrix = 6,
}

impl Shape {
    const fn of<T>(kind: Kind) -> Self {
        let (size, align) = (size_of::<T>() as u64, align_of::<T>() as u64);
        Self {
            kind,
            size,
            align,
            read_only: 0,
        }
    }

    /// One parameter that holds the bytes of a `T`.
    pub const fn bytes<T>() -> Self {
        Self::of::<T>(Kind::Bytes)
    }

    /// One parameter that holds the bytes of a `T`, for a type that is their address.
    pub const fn in_place<T>() -> Self {
        Self::of::<T>(Kind::InPlace)
    }

    /// Two parameters, for a type laid out as a pointer to `T` and then a length.
    pub const fn slice<T>() -> Self {
        Self::of::<T>(Kind::Slice)
    }

    /// Three parameters, for a type laid out as a pointer to `T` and then two `u32`s.
    pub const fn matrix<T>() -> Self {
        Self::of::<T>(Kind::Matrix)
    }

    pub const fn read_only(mut self, read_only: bool) -> Self {
        self.read_only = read_only as u64;
        self
    }
}

/// A parameter type that is not passed as the bytes of a `Copy` value.
///
/// # Safety
///
/// `read` takes what `SHAPE` describes, and every thread of a launch may hold the same value.
pub unsafe trait Parameter: Sized {
    const SHAPE: Shape;

    /// For an output that is shared out, the offset of the `u32` that holds [`COVERED`].
    const FLAGS_AT: Option<usize> = None;

    /// # Safety
    ///
    /// `address` holds an argument of this type, and `covered` is what the launch's outputs say.
    #[inline(always)]
    unsafe fn read(address: *const u8, _covered: bool) -> Self {
        // SAFETY: the caller's promise.
        unsafe { address.cast::<Self>().read() }
    }
}

/// The top bit of an output's length or rows. The runtime sets it in all of a kernel's outputs or in
/// none, to say that each thread has at most one element of each, at a position of under 31 bits that
/// needs no other axis than the output has. A kernel has a copy of its code for such a launch, in
/// which the loops over its outputs fold away.
pub const COVERED: u32 = 1 << 31;

macro_rules! parameters {
    ($kind:ident of $of:ty: $(impl$(<$generic:ident>)? for $ty:ty),*) => {$(
        // SAFETY: a `Copy` type of this kind.
        unsafe impl$(<$generic>)? Parameter for $ty {
            const SHAPE: Shape = Shape::of::<$of>(Kind::$kind);
        }
    )*};
}

parameters!(Integer of Self: impl for u8, impl for u16, impl for u32, impl for u64, impl for usize);
parameters!(Integer of Self: impl for i8, impl for i16, impl for i32, impl for i64, impl for isize);
parameters!(Integer of Self: impl for bool, impl for char);
parameters!(Float of Self: impl for f32, impl for f64);
parameters!(Pointer of Self: impl<T> for *const T, impl<T> for *mut T, impl<T> for &T);
parameters!(Slice of T: impl<T> for &[T], impl<T> for *const [T], impl<T> for *mut [T]);
parameters!(Slice of u8: impl for &str);

/// Whether the argument at `address` is an output that says [`COVERED`].
///
/// # Safety
///
/// `flags_at` is the [`Parameter::FLAGS_AT`] of the argument's type.
#[inline(always)]
pub unsafe fn is_covered(address: *const u8, flags_at: Option<usize>) -> bool {
    match flags_at {
        // SAFETY: the caller's promise.
        Some(at) => unsafe { address.add(at).cast::<u32>().read() & COVERED != 0 },
        None => false,
    }
}

/// Answers questions about a concrete `T`. An inherent item whose bounds hold is preferred to
/// [`Fallback`]'s, which gives the effect of specialisation.
pub struct Probe<T>(PhantomData<T>);

impl<T: Parameter> Probe<T> {
    pub const SHAPE: Shape = T::SHAPE;
    pub const FLAGS_AT: Option<usize> = T::FLAGS_AT;

    /// # Safety
    ///
    /// As for [`Parameter::read`].
    #[inline(always)]
    pub unsafe fn read(address: *const u8, covered: bool) -> T {
        // SAFETY: the caller's promise.
        unsafe { T::read(address, covered) }
    }
}

#[cfg(target_os = "cuda")]
impl<T: core::marker::Freeze> Probe<&[T]> {
    pub const READ_ONLY: bool = true;
}

#[cfg(target_os = "cuda")]
impl<T: core::marker::Freeze> Probe<crate::Matrix<'_, T>> {
    pub const READ_ONLY: bool = true;
}

#[cfg(target_os = "cuda")]
impl<T: core::ops::FnPtr> Probe<T> {
    pub const IS_FUNCTION: bool = true;
}

impl<T> Probe<&T> {
    pub const BORROWS_OWNER: bool = core::mem::needs_drop::<T>();
}

impl<T> Probe<&[T]> {
    pub const BORROWS_OWNER: bool = core::mem::needs_drop::<T>();
}

pub trait Fallback<T> {
    /// Whether it refers to something like a `Vec`, whose contents would stay on the host.
    const BORROWS_OWNER: bool = false;
    const IS_FUNCTION: bool = false;
    const SHAPE: Shape = Shape::bytes::<T>();
    const READ_ONLY: bool = false;
    const FLAGS_AT: Option<usize> = None;

    /// # Safety
    ///
    /// `address` holds an argument of this type.
    #[inline(always)]
    unsafe fn read(address: *const u8, _covered: bool) -> T
    where
        T: KernelParameter,
    {
        // SAFETY: the caller's promise.
        unsafe { address.cast::<T>().read() }
    }
}

impl<T> Fallback<T> for Probe<T> {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel parameter",
    label = "every thread gets its own copy, but this is not `Copy`",
    note = "take `&[T]` to read a buffer, `Each<T>` to write one, or a `Copy` value"
)]
pub trait KernelParameter {}

#[diagnostic::do_not_recommend]
impl<T: Copy> KernelParameter for T {}

/// A [`Probe`]'s answer, as a type.
pub struct Answer<const YES: bool>;

#[diagnostic::on_unimplemented(
    message = "a kernel cannot borrow a type that owns memory, such as `Vec` or `String`",
    label = "its contents would stay on the host",
    note = "take the contents as a `&[T]`, or a `*const T` to what a kernel has built"
)]
pub trait OnDevice {}

#[diagnostic::do_not_recommend]
impl OnDevice for Answer<false> {}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a function pointer",
    label = "the host's functions are not on the device",
    note = "make the kernel generic over a trait, or take an enum that chooses the function"
)]
pub trait IsData {}

#[diagnostic::do_not_recommend]
impl IsData for Answer<false> {}

pub const fn assert_on_device<BorrowsOwner: OnDevice, IsFunction: IsData>() {}

/// Compiles only if a `T` can be in constant memory.
#[cfg(target_os = "cuda")]
pub const fn assert_read_only<T: ReadOnly>() {}

#[cfg(target_os = "cuda")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in constant memory",
    label = "this has a cell or an atomic in it, but kernels cannot write there",
    note = "leave out `#[address_space(constant)]`"
)]
pub trait ReadOnly {}

#[cfg(target_os = "cuda")]
#[diagnostic::do_not_recommend]
impl<T: core::marker::Freeze> ReadOnly for T {}

/// What the builder needs to know of a kernel, as 64-bit words.
#[repr(C)]
pub struct Descriptor<const N: usize> {
    fingerprint: u64,
    /// 0 for no bound.
    max_threads: u64,
    min_blocks: u64,
    cluster: u64,
    floats: u64,
    parameters: [Shape; N],
}

impl<const N: usize> Descriptor<N> {
    pub const fn new(
        signature: &str,
        max_threads: Option<u64>,
        min_blocks: Option<u64>,
        cluster: Option<u64>,
        floats: u64,
        parameters: [Shape; N],
    ) -> Self {
        assert!(
            matches!(max_threads, None | Some(1..=1024)),
            "`max_threads` must be 1 to 1024"
        );
        assert!(
            matches!(min_blocks, None | Some(1..=32)),
            "`min_blocks` must be 1 to 32"
        );
        assert!(
            matches!(cluster, None | Some(1..=8)),
            "`cluster` must be 1 to 8"
        );
        let mut fingerprint = 0xcbf2_9ce4_8422_2325;
        let mut i = 0;
        while i < signature.len() {
            fingerprint = mix(fingerprint, signature.as_bytes()[i] as u64);
            i += 1;
        }
        i = 0;
        while i < N {
            let Shape {
                kind, size, align, ..
            } = parameters[i];
            fingerprint = mix(mix(mix(fingerprint, kind as u64), size), align);
            i += 1;
        }
        let (max_threads, min_blocks) = (or_zero(max_threads), or_zero(min_blocks));
        Self {
            fingerprint,
            max_threads,
            min_blocks,
            cluster: or_zero(cluster),
            floats,
            parameters,
        }
    }

    pub const fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub const fn max_threads(&self) -> Option<u32> {
        unless_zero(self.max_threads)
    }

    pub const fn cluster(&self) -> Option<u32> {
        unless_zero(self.cluster)
    }
}

/// One step of the FNV-1a hash.
const fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word).wrapping_mul(0x0100_0000_01b3)
}

const fn unless_zero(bound: u64) -> Option<u32> {
    match bound {
        0 => None,
        bound => Some(bound as u32),
    }
}

const fn or_zero(bound: Option<u64>) -> u64 {
    match bound {
        Some(bound) => bound,
        None => 0,
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in constant memory",
    note = "a `#[constant]` holds a `Plain` value; for atomics, use `#[global]`"
)]
pub trait Constant {}

#[diagnostic::do_not_recommend]
impl<T: crate::Plain> Constant for T {}

/// Passes on a value that is fit for constant memory, which kernels cannot write.
pub const fn read_only<T: Constant>(value: T) -> T {
    value
}
