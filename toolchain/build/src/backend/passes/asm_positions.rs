//! Takes rustc's source positions off inline assembly.
//!
//! Only rustc can read them, and an edit to any file of the crate shifts them, which would make an
//! unchanged [part](crate::parts) look changed.

use crate::llvm::{Module, Value};

pub(in crate::backend) fn forget(module: Module) {
    let is_asm = |call: &Value| call.callee().and_then(Value::as_inline_asm).is_some();
    for call in module.instructions().filter(is_asm) {
        call.remove_metadata("srcloc");
    }
}
