//! Repair: PTX has no atomics on a thread's own stack, and LLVM emits them all the same.
//!
//! No other thread can reach that memory, so plain accesses do. Where the address space is not
//! known, the code tests it.

use crate::backend::passes::address_spaces::{GENERIC, LOCAL};
use crate::llvm::{Attribute, Builder, FUNCTION, Module, TargetMachine, Value, context};

/// Leaves calls to new functions, which are marked to be inlined.
pub(super) fn divert(machine: TargetMachine, module: Module, function: Value) {
    for atomic in function.instructions() {
        let Some(address) = atomic.atomic_address() else {
            continue;
        };
        let space = address.ty().address_space();
        if space != GENERIC && space != LOCAL {
            continue;
        }
        let operands = atomic.operands();
        let mut callee = helper(module, atomic, |builder, inputs| {
            builder.return_value(builder.copy(atomic, inputs));
        });
        machine.run_on(callee, "lower-atomic");
        if space == GENERIC {
            let index = operands.iter().rposition(|&operand| operand == address);
            let index = index.expect("the address is an operand");
            callee = helper(module, atomic, |builder, inputs| {
                let (test, truth) = ("llvm.nvvm.isspacep.local", context().int(1));
                let is_local = builder.call(module, test, truth, &[inputs[index]]);
                let [local, other] = builder.branch(is_local);
                let plain = Builder::at_end(local);
                plain.return_value(plain.call(module, &callee.name(), atomic.ty(), inputs));
                let shared = Builder::at_end(other);
                shared.return_value(shared.copy(atomic, inputs));
            });
        }
        atomic.replace_with_call(module, &callee.name(), &operands);
    }
}

/// A function from the operands of `atomic` to its result.
fn helper(module: Module, atomic: Value, body: impl FnOnce(Builder, &[Value])) -> Value {
    let ty = atomic.ty().function_of(&atomic.operands());
    let function = module.add_function("__warpsmith_local", ty);
    function.internalize();
    function.add_attribute(FUNCTION, Attribute::flag("alwaysinline"));
    let inputs = Vec::from_iter(function.parameters());
    body(Builder::at_end(function.add_block()), &inputs);
    function
}
