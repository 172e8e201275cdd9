//! The driver's result codes.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;

use cust::sys::CUresult;

use super::driver;

/// A result code. Unlike `cust`'s enum, it can hold whatever a newer driver returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[repr(transparent)]
pub(crate) struct Status(pub(crate) u32);

impl Status {
    pub(crate) const SUCCESS: Self = Self(0);
    pub(crate) const INVALID_VALUE: Self = Self(1);
    pub(crate) const OUT_OF_MEMORY: Self = Self(2);
    pub(crate) const NO_DEVICE: Self = Self(100);
    pub(crate) const INVALID_IMAGE: Self = Self(200);
    pub(crate) const INVALID_CONTEXT: Self = Self(201);
    pub(crate) const NO_BINARY_FOR_GPU: Self = Self(209);
    pub(crate) const INVALID_PTX: Self = Self(218);
    pub(crate) const UNSUPPORTED_PTX_VERSION: Self = Self(222);
    pub(crate) const INVALID_SOURCE: Self = Self(300);
    pub(crate) const NOT_FOUND: Self = Self(500);
    pub(crate) const NOT_READY: Self = Self(600);
    pub(crate) const COOPERATIVE_LAUNCH_TOO_LARGE: Self = Self(720);
    pub(crate) const NOT_SUPPORTED: Self = Self(801);

    #[inline]
    pub(crate) fn ok(self) -> Result<(), Self> {
        if self == Self::SUCCESS {
            Ok(())
        } else {
            Err(self)
        }
    }

    /// Whether a running kernel was stopped.
    pub(crate) fn is_fault(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 714..=719)
    }

    /// Whether the runtime explains this code itself, in the same way on both devices.
    #[cfg(feature = "sim")]
    pub(crate) fn has_own_error(self) -> bool {
        matches!(
            self,
            Self::OUT_OF_MEMORY | Self::NOT_FOUND | Self::COOPERATIVE_LAUNCH_TOO_LARGE
        )
    }

    /// The code as `cust_raw` has it, or "unknown" if it is newer than that crate.
    pub(super) fn to_known(self) -> CUresult {
        match self.0 {
            code @ (0..=8
            | 34
            | 100..=102
            | 200..=202
            | 205..=224
            | 300..=304
            | 400..=401
            | 500
            | 600
            | 700..=705
            | 708..=720
            | 800..=809
            | 900..=911) => {
                // SAFETY: these are the enum's discriminants.
                unsafe { transmute::<u32, CUresult>(code) }
            }
            _ => CUresult::CUDA_ERROR_UNKNOWN,
        }
    }

    /// The driver's own words for the code, and its name.
    pub(crate) fn describe(self) -> String {
        match (self.text("cuGetErrorString"), self.text("cuGetErrorName")) {
            (Some(text), Some(name)) => format!("{text} ({name})"),
            _ => format!("CUDA error {}", self.0),
        }
    }

    fn text(self, function: &str) -> Option<String> {
        type Function = unsafe extern "C" fn(Status, *mut *const c_char) -> Status;
        let address = driver().ok()?.symbol(function)?;
        let mut text = std::ptr::null();
        // SAFETY: both functions have this signature, and on success give a static C string.
        unsafe {
            let function = transmute::<*const c_void, Function>(address);
            function(self, &mut text).ok().ok()?;
            Some(CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    }
}
