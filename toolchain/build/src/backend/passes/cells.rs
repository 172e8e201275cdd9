//! Makes the loads and stores of `cuda_std::Cell`, which may race.
//!
//! In Rust a race is undefined behaviour, and so is a read before any write. In LLVM such a load only
//! gives `undef`, which `freeze` turns into some fixed bits. Unlike an atomic or volatile access, it
//! can still be merged with its neighbours into a vector.

use crate::llvm::{Builder, Module, context};

pub(in crate::backend) fn lower(module: Module) {
    for (name, freezes) in [
        ("__warpsmith_cell_get", true),
        ("__warpsmith_cell_set", false),
    ] {
        for call in module.calls_to(name) {
            let ty = match call.constant_argument(2) {
                16 => context().int(32).vector(4),
                bytes => context().int(8 * bytes as u32),
            };
            let builder = Builder::before(call);
            let bits = builder.load(ty, call.operand(1));
            let bits = if freezes { builder.freeze(bits) } else { bits };
            builder.store(bits, call.operand(0));
            call.erase();
        }
    }
}
