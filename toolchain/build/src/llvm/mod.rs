//! The part of LLVM's C API that the back end uses, from the libLLVM that ships with rustc.
//!
//! The library is opened at run time, so programs that embed the builder start without it. Handles
//! are plain pointers that dangle once LLVM erases their object, and LLVM aborts on misuse: this
//! module is private, and used only in the back end's child process.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::NonNull;
use std::sync::OnceLock;

use libloading::Library;

static LIBRARY: OnceLock<Library> = OnceLock::new();

/// Opens libLLVM. Nothing else in this module works before it.
pub fn open(path: &Path) -> Result<(), libloading::Error> {
    // SAFETY: libLLVM's initialisers only register its options.
    let library = unsafe { Library::new(path) }?;
    LIBRARY.get_or_init(|| library);
    Ok(())
}

fn symbol<F: Copy>(name: &str) -> F {
    let library = LIBRARY.get().expect("libLLVM is open");
    // SAFETY: `bind!` gives each function the type that LLVM's headers declare.
    *unsafe { library.get(name) }.unwrap_or_else(|error| panic!("{error}"))
}

/// A value that crosses the C boundary as `Raw`.
trait Ffi {
    type Raw;
    fn to_raw(self) -> Self::Raw;
    fn from_raw(raw: Self::Raw) -> Self;
}

/// A type that crosses the C boundary as it is.
trait Direct: Copy {}

impl<T: Direct> Ffi for T {
    type Raw = T;
    fn to_raw(self) -> T {
        self
    }
    fn from_raw(raw: T) -> T {
        raw
    }
}

impl Ffi for bool {
    type Raw = c_int;
    fn to_raw(self) -> c_int {
        self.into()
    }
    fn from_raw(raw: c_int) -> bool {
        raw != 0
    }
}

impl Direct for () {}
impl Direct for f64 {}
impl Direct for u32 {}
impl Direct for u64 {}
impl Direct for usize {}
impl<T> Direct for *const T {}
impl<T> Direct for *mut T {}

macro_rules! handles {
    ($($name:ident)*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(NonNull<c_void>);
        impl Direct for $name {}
        impl Direct for Option<$name> {}
    )*};
}

handles!(Attribute Block Buffer Builder Context Metadata Module Opaque TargetMachine Type Use Value);

/// Declares functions and methods that call the C function named after the `=`.
macro_rules! bind {
    ($(
        $(#[$doc:meta])*
        $vis:vis fn $name:ident($($parameters:tt)*) $(-> $ret:ty)? = $symbol:ident;
    )*) => {$(
        bind!(@one [$(#[$doc])* $vis fn $name] [$($parameters)*] [$($ret)?] $symbol $($parameters)*);
    )*};
    (@one $head:tt $declared:tt [] $($rest:tt)*) => {
        bind!(@one $head $declared [()] $($rest)*);
    };
    (@one $head:tt $declared:tt $ret:tt $symbol:ident $this:ident $(, $arg:ident: $ty:ty)*) => {
        bind!(@one $head $declared $ret $symbol $this: Self $(, $arg: $ty)*);
    };
    (@one [$($head:tt)*] [$($declared:tt)*] [$ret:ty] $symbol:ident $($arg:ident: $ty:ty),*) => {
        #[allow(clippy::too_many_arguments, clippy::unused_unit, clippy::useless_transmute)]
        $($head)*($($declared)*) -> $ret {
            use $crate::llvm::Ffi;
            static ADDRESS: std::sync::OnceLock<unsafe extern "C" fn()> = std::sync::OnceLock::new();
            let address = *ADDRESS.get_or_init(|| $crate::llvm::symbol(stringify!($symbol)));
            // SAFETY: the declaration follows LLVM's header; see the module's note on handles.
            <$ret>::from_raw(unsafe {
                std::mem::transmute::<
                    unsafe extern "C" fn(),
                    unsafe extern "C" fn($(<$ty as Ffi>::Raw),*) -> <$ret as Ffi>::Raw,
                >(address)($($arg.to_raw()),*)
            })
        }
    };
}

/// Declares methods of [`Builder`] whose C function takes a name for the new instruction last.
macro_rules! instructions {
    ($(
        $(#[$doc:meta])*
        $vis:vis fn $name:ident(self $(, $arg:ident: $ty:ty)*) = $symbol:ident;
    )*) => {$(
        $(#[$doc])*
        $vis fn $name(self $(, $arg: $ty)*) -> Value {
            bind! {
                fn named(builder: Builder, $($arg: $ty,)* name: *const std::ffi::c_char) -> Value = $symbol;
            }
            named(self, $($arg,)* c"".as_ptr())
        }
    )*};
}

mod atomic;
mod builder;
mod debug;
mod diagnostics;
mod flow;
mod module;
mod operands;
mod target;
mod types;
mod value;

pub use atomic::{Order, Update};
pub use debug::SourceLine;
pub use diagnostics::on_error;
pub use flow::Predicate;
pub use target::set_options;
pub use types::context;
pub use value::{FUNCTION, Linkage, Opcode};

/// Text that LLVM still owns.
fn borrowed(text: *const c_char, len: usize) -> String {
    if len == 0 {
        return String::new();
    }
    // SAFETY: LLVM returned this pointer and length together.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(text.cast(), len) }).into_owned()
}

/// A C string that LLVM allocated. The child process is too short-lived to need it freed.
fn message(text: *const c_char) -> String {
    // SAFETY: LLVM returned a terminated string.
    unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned()
}

/// `text` for LLVM, which takes no names with a NUL inside.
fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text).expect("symbol names hold no NUL")
}

/// Follows one of LLVM's linked lists to its end, so that the caller may then edit the list.
fn list<T: Copy>(first: Option<T>, next: fn(T) -> Option<T>) -> Vec<T> {
    std::iter::successors(first, |&item| next(item)).collect()
}
