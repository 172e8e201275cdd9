//! Swaps `core`'s panic functions for those of `cuda_std`, which do not format on the device.

use crate::llvm::{Attribute, FUNCTION, Module};

/// `cuda_std` exports each replacement under this prefix and the path of what it replaces.
const REPLACEMENT: &str = "__warpsmith_panic;";

const REPLACED: [&str; 8] = [
    "core::option::expect_failed",
    "core::panicking::panic",
    "core::panicking::panic_bounds_check",
    "core::panicking::panic_fmt",
    "core::panicking::panic_nounwind",
    "core::panicking::panic_nounwind_fmt",
    "core::slice::copy_from_slice_impl::len_mismatch_fail",
    "core::slice::index::slice_index_fail",
];

pub(in crate::backend) fn redirect(module: Module) {
    for function in module.functions() {
        let name = function.name();
        if name.starts_with(REPLACEMENT) {
            // Inlined, a replacement sees whether the message is a constant.
            function.add_attribute(FUNCTION, Attribute::flag("alwaysinline"));
        } else if name.contains("4core") && REPLACED.contains(&&*function.rust_name()) {
            let name = format!("{REPLACEMENT}{}", function.rust_name());
            for call in function.calls() {
                call.remove_call_attribute(FUNCTION, Attribute::kind("noinline"));
            }
            function.replace_uses(module.declare(&name, function.value_type()));
            function.delete_function();
        }
    }
}
