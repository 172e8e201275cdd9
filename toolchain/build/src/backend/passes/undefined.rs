//! Refuses uses of symbols that would fail only at load or at run time.

use super::address_spaces::SHARED;
use crate::backend::Result;
use crate::llvm::{Module, Value};

/// What the driver defines.
const SYSTEM_CALLS: [&str; 4] = ["__assertfail", "free", "malloc", "vprintf"];

pub(in crate::backend) fn check(module: Module) -> Result<()> {
    let errors: Vec<_> = module
        .globals()
        .into_iter()
        .filter_map(|it| undefined(it).or_else(|| stored_too_early(it)))
        .collect();
    errors.is_empty().ok_or_else(|| errors.join("\n\n"))
}

fn undefined(symbol: Value) -> Option<String> {
    let name = symbol.name();
    let provided = ["llvm.", "__warpsmith_dynamic_shared"]
        .iter()
        .any(|it| name.starts_with(it));
    if !symbol.is_declaration() || provided || SYSTEM_CALLS.contains(&&*name) {
        return None;
    }
    let user = *symbol.users().first()?;
    let mut message = format!(
        "error: `{}` is declared, but nothing defines it",
        symbol.rust_name()
    );
    if let Some(instruction) = user.as_instruction() {
        message += &instruction.place();
        let caller = instruction.block().function().rust_name();
        message += &format!("\n  = note: it is used by `{caller}`");
    }
    Some(message + "\n  = help: kernels cannot link to C libraries, so define it in Rust")
}

/// Shared memory exists only while a block runs, so no static can start with its address.
fn stored_too_early(symbol: Value) -> Option<String> {
    if symbol.ty().address_space() != SHARED {
        return None;
    }
    let holder = symbol.holders().into_iter().find_map(Value::as_variable)?;
    Some(format!(
        "error: `{}` holds the address of `{}`, which is in shared memory{}\n  \
         = help: each block has its own, so take the address inside the kernel",
        holder.rust_name(),
        symbol.rust_name(),
        holder.place_of_use(),
    ))
}
