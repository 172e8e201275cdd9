//! Repair: PTX has no atomics on a thread's own stack, and LLVM emits them all the same.
//!
//! No other thread can reach that memory, so plain accesses do. Where the address space is not
//! known, the code tests it.

use crate::llvm::{Attribute, Builder, FUNCTION, Module, TargetMachine, Value, context};

const GENERIC: u32 = 0;
const LOCAL: u32 = 5;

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
        let builder = Builder::before(atomic);
        atomic.replace(builder.call(module, &callee.name(), atomic.ty(), &operands));
    }
}

/// A function from the operands of `atomic` to its result.
fn helper(module: Module, atomic: Value, body: impl FnOnce(Builder, &[Value])) -> Value {
    let types: Vec<_> = atomic.operands().into_iter().map(Value::ty).collect();
    let function = module.add_function("__warpsmith_local", atomic.ty().function(&types));
    function.internalize();
    function.add_attribute(FUNCTION, Attribute::flag("alwaysinline"));
    let inputs = (0..types.len() as u32).map(|index| function.parameter(index));
    body(
        Builder::at_end(function.add_block()),
        &Vec::from_iter(inputs),
    );
    function
}
