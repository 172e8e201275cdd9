//! Finds what keeps kernels from being a module of their own. See [`crate::parts`].

use super::entries::ENTRY;
use super::visibility::MAILBOX;
use crate::files;
use crate::llvm::{Module, Value};

/// Whether the freshly linked kernels reach a static, of which there must be only one.
pub(in crate::backend) fn reach_a_static(module: Module) -> bool {
    // These crates' statics are tables whose addresses nobody sees. One that is named
    // `<core::Type as Trait>::..` may be in any crate.
    let is_ours = |name: &str| {
        ["core::", "alloc::", "cuda_std::", MAILBOX]
            .iter()
            .any(|start| name.starts_with(start))
    };
    let is_static = |it: &Value| !it.linkage().is_local() && !is_ours(&it.rust_name());
    module.variables().iter().any(is_static)
}

/// Marks each private name as this part's, so that the parts' PTX can be joined.
pub(in crate::backend) fn set_apart(module: Module, part: &str) {
    let mark = &files::digest(part)[..8];
    for global in module.globals() {
        let name = global.name();
        let is_public = match global.as_function() {
            Some(function) => function.is_declaration() || function.has_text_attribute(ENTRY),
            None => name == MAILBOX || name.starts_with("llvm."),
        };
        if !is_public {
            global.set_name(&format!("{name}${mark}"));
        }
    }
}
