//! The driver's error codes.

use std::ffi::{CStr, c_char};

use super::{Outcome, put};
use crate::{Kind, Report};

macro_rules! codes {
    ($($variant:ident = $number:literal, $name:literal, $meaning:literal;)*) => {
        #[derive(Clone, Copy)]
        pub enum Code { $($variant = $number),* }
        const CODES: &[(u32, &CStr, &CStr)] = &[
            (0, c"CUDA_SUCCESS", c"no error"),
            (600, c"CUDA_ERROR_NOT_READY", c"device not ready"),
            (701, c"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", c"too many resources requested for launch"),
            (999, c"CUDA_ERROR_UNKNOWN", c"unknown error"),
            $(($number, $name, $meaning)),*
        ];
    };
}

codes! {
    InvalidValue = 1, c"CUDA_ERROR_INVALID_VALUE", c"invalid argument";
    OutOfMemory = 2, c"CUDA_ERROR_OUT_OF_MEMORY", c"out of memory";
    InvalidDevice = 101, c"CUDA_ERROR_INVALID_DEVICE", c"invalid device ordinal";
    InvalidContext = 201, c"CUDA_ERROR_INVALID_CONTEXT", c"invalid device context";
    NoBinary = 209, c"CUDA_ERROR_NO_BINARY_FOR_GPU", c"no kernel image is available for execution on the device";
    UnsupportedLimit = 215, c"CUDA_ERROR_UNSUPPORTED_LIMIT", c"limit is not supported on this architecture";
    InvalidPtx = 218, c"CUDA_ERROR_INVALID_PTX", c"a PTX JIT compilation failed";
    UnsupportedPtxVersion = 222, c"CUDA_ERROR_UNSUPPORTED_PTX_VERSION", c"the PTX is too new";
    FileNotFound = 301, c"CUDA_ERROR_FILE_NOT_FOUND", c"file not found";
    InvalidHandle = 400, c"CUDA_ERROR_INVALID_HANDLE", c"invalid resource handle";
    NotFound = 500, c"CUDA_ERROR_NOT_FOUND", c"named symbol not found";
    IllegalAddress = 700, c"CUDA_ERROR_ILLEGAL_ADDRESS", c"an illegal memory access was encountered";
    LaunchTimeout = 702, c"CUDA_ERROR_LAUNCH_TIMEOUT", c"the launch timed out and was terminated";
    AlreadyRegistered = 712, c"CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", c"the memory is already mapped";
    NotRegistered = 713, c"CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED", c"the memory is not registered";
    IllegalInstruction = 715, c"CUDA_ERROR_ILLEGAL_INSTRUCTION", c"an illegal instruction was encountered";
    MisalignedAddress = 716, c"CUDA_ERROR_MISALIGNED_ADDRESS", c"misaligned address";
    LaunchFailed = 719, c"CUDA_ERROR_LAUNCH_FAILED", c"unspecified launch failure";
    CooperativeTooLarge = 720, c"CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", c"too many blocks in cooperative launch";
    NotSupported = 801, c"CUDA_ERROR_NOT_SUPPORTED", c"operation not supported";
}

/// A call that failed, and what there is to say beyond its code.
pub struct Failure {
    pub code: Code,
    pub report: Option<Box<Report>>,
}

impl Failure {
    pub fn new(code: Code, report: Report) -> Self {
        Self {
            code,
            report: Some(Box::new(report)),
        }
    }
}

impl Code {
    pub fn because(self, why: impl Into<String>) -> Failure {
        Failure::new(self, Report::new(Kind::Refused, why))
    }
}

impl From<Code> for Failure {
    fn from(code: Code) -> Self {
        Self { code, report: None }
    }
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        let code = match report.kind() {
            Kind::OutOfBounds | Kind::UseAfterFree | Kind::InvalidPointer | Kind::StackOverflow => {
                Code::IllegalAddress
            }
            Kind::Misaligned => Code::MisalignedAddress,
            Kind::Deadlock | Kind::Runaway => Code::LaunchTimeout,
            Kind::IllegalInstruction => Code::IllegalInstruction,
            Kind::InvalidModule => Code::InvalidPtx,
            Kind::Refused => Code::InvalidValue,
            Kind::Trap | Kind::Uninitialized | Kind::Race | Kind::Divergence => Code::LaunchFailed,
        };
        Self::new(code, report)
    }
}

fn describe(code: u32) -> Outcome<&'static (u32, &'static CStr, &'static CStr)> {
    CODES
        .iter()
        .find(|known| known.0 == code)
        .ok_or_else(|| Code::InvalidValue.into())
}

exports! {
    fn cuGetErrorName(code: u32, name: *mut *const c_char) { put(name, describe(code)?.1.as_ptr())? }
    fn cuGetErrorString(code: u32, meaning: *mut *const c_char) { put(meaning, describe(code)?.2.as_ptr())? }
}
