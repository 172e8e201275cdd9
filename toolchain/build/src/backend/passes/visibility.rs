//! Decides which symbols the host can see, so that LLVM may inline or delete the others.

use super::entries::ENTRY;
use crate::llvm::{Linkage, Module};

/// The `link_section` of `#[externally_visible]` functions.
const VISIBLE: &str = ".warpsmith.visible";

/// See `cuda_std::mailbox::MAILBOX_SYMBOL`.
pub(super) const MAILBOX: &str = "__warpsmith_mailbox";

/// Whether the user chose this symbol's name, as with `#[no_mangle]`.
pub(crate) fn is_unmangled(name: &str) -> bool {
    !["_ZN", "_R", "__rust", "__warpsmith_"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// Leaves only kernels, `#[externally_visible]` functions and `#[no_mangle]` statics visible.
pub(in crate::backend) fn hide(module: Module) {
    for function in module.definitions() {
        if !function.has_text_attribute(ENTRY) && function.section() != VISIBLE {
            function.internalize();
        }
    }
    for variable in module.variables() {
        if variable.is_declaration() {
            continue;
        }
        if variable.linkage() == Linkage::EXTERNAL && is_unmangled(&variable.name()) {
            variable.set_externally_initialized(true);
        } else {
            variable.internalize();
        }
    }
}

/// After optimisation: shows the loader the mailbox, if a kernel can still panic.
pub(in crate::backend) fn publish(module: Module) {
    if let Some(mailbox) = module.variable(MAILBOX) {
        mailbox.set_linkage(Linkage::EXTERNAL);
    }
}
