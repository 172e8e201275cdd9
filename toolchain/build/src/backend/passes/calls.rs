//! Lists who calls whom in a module whose stack `ptxas` cannot size. See [`crate::stack`].

use std::collections::{BTreeSet, HashMap};

use crate::llvm::{Module, Value};
use crate::stack::Calls;

/// This follows code generation, which gives functions the names that PTX has for them.
pub(in crate::backend) fn list(module: Module) -> Calls {
    // A call through a pointer goes to a node for its type, and from there to each function that fits.
    let mut types = HashMap::new();
    let mut pointer_to = |ty| {
        let next = types.len();
        Calls::pointer(*types.entry(ty).or_insert(next))
    };
    let mut calls = BTreeSet::new();
    for function in module.functions() {
        let name = function.name();
        if !function.is_declaration() && is_pointed_to(function) {
            calls.insert((pointer_to(function.value_type()), name.clone()));
        }
        for call in function.instructions() {
            match call.callee().map(|it| (it, it.as_function())) {
                Some((_, Some(callee))) if !callee.is_declaration() => {
                    calls.insert((name.clone(), callee.name()));
                }
                Some((callee, None)) if callee.as_inline_asm().is_none() => {
                    calls.insert((name.clone(), pointer_to(call.called_type())));
                }
                _ => {}
            }
        }
    }
    Calls(calls)
}

fn is_pointed_to(function: Value) -> bool {
    let calls = function.calls();
    let is_argument = |call: &Value| call.arguments().contains(&function);
    function.users().len() > calls.len() || calls.iter().any(is_argument)
}
