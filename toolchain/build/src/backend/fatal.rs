//! Turns LLVM's errors into messages that name the user's code.

use std::cell::Cell;

use super::Result;
use crate::llvm::{self, Module, Value};

thread_local!(static MODULE: Cell<Option<Module>> = const { Cell::new(None) });

/// From now on, an error ends the job with a message about `module`.
pub(super) fn watch(module: Module) {
    MODULE.set(Some(module));
    llvm::on_error(report);
}

fn report(reason: &str) -> ! {
    let module = MODULE.get().expect("LLVM runs on the job's thread");
    let outcome: Result<()> = Err(explain(module, reason));
    println!("{}", serde_json::json!(outcome));
    std::process::exit(0)
}

fn explain(module: Module, reason: &str) -> String {
    let word_after = |marker| reason.split_once(marker)?.1.split_whitespace().next();
    if let Some(name) = word_after("Cannot select: intrinsic %") {
        let calls = |it: &Value| {
            it.intrinsic()
                .is_some_and(|it| format!("llvm.{it}").starts_with(name))
        };
        let place = module
            .instructions()
            .find(calls)
            .map_or_default(Value::place);
        return format!(
            "error: this architecture has no instruction for `{name}`{place}\n  = help: {}",
            crate::diagnose::NEWER_ARCHITECTURE,
        );
    }
    let function = word_after("In function: ").and_then(|name| module.function(name));
    let place = function.map_or_default(|function| {
        let mut places = function.instructions().into_iter().map(Value::place);
        let place = places.find(|it| !it.is_empty()).unwrap_or_default();
        format!(
            "{place}\n  = note: it stopped in `{}`",
            function.rust_name()
        )
    });
    stopped(&place, reason)
}

/// The message for a failure that the builder did not foresee.
pub(super) fn stopped(place: &str, reason: &str) -> String {
    format!(
        "error: the code generator cannot compile this crate{place}\n  = note: {}\n  \
         = help: stable Rust should never stop it, so please report the kernel that does",
        reason.trim_end()
    )
}
