//! Refuses a symbol that nothing defines, which the driver would meet only at load.

use crate::backend::Result;
use crate::llvm::{Module, Value};

/// What the driver defines.
const SYSTEM_CALLS: [&str; 4] = ["__assertfail", "free", "malloc", "vprintf"];

pub(in crate::backend) fn check(module: Module) -> Result<()> {
    let errors: Vec<_> = module.globals().into_iter().filter_map(error).collect();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors.join("\n\n"))
    }
}

fn error(symbol: Value) -> Option<String> {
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
        if let Some(line) = instruction.location().and_then(|at| at.source_line()) {
            message += &format!("\n --> {line}");
        }
        let caller = instruction.block().function().rust_name();
        message += &format!("\n  = note: it is used by `{caller}`");
    }
    Some(message + "\n  = help: kernels cannot link to C libraries, so define it in Rust")
}
