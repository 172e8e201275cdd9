//! How LLVM reports its errors.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use super::{Context, Opaque, context, message};

/// `LLVMDSError`.
const ERROR: u32 = 0;

static HANDLER: OnceLock<fn(&str) -> !> = OnceLock::new();

bind! {
    fn on_fatal_error(handler: *const ()) = LLVMInstallFatalErrorHandler;
    fn on_diagnostic(context: Context, handler: *const (), state: *const c_void) = LLVMContextSetDiagnosticHandler;
    fn severity(diagnostic: Opaque) -> u32 = LLVMGetDiagInfoSeverity;
    fn description(diagnostic: Opaque) -> *const c_char = LLVMGetDiagInfoDescription;
}

/// Calls `handler` with the reason for LLVM's first error. After some kinds it would otherwise carry
/// on, and leave out what it could not do.
pub fn on_error(handler: fn(&str) -> !) {
    HANDLER.get_or_init(|| handler);
    on_fatal_error(fatal as *const ());
    on_diagnostic(context(), diagnose as *const (), ptr::null());
}

extern "C" fn fatal(reason: *const c_char) {
    HANDLER.wait()(&message(reason))
}

extern "C" fn diagnose(diagnostic: Opaque, _state: *const c_void) {
    if severity(diagnostic) == ERROR {
        fatal(description(diagnostic))
    }
}
