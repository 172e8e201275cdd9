//! Atomics: the scopes that Rust lacks, and two repairs.
//!
//! They stay LLVM's own instructions during optimisation, so that it understands their orderings
//! and finds their address spaces.

mod local;
mod scoped;
mod updates;

use std::collections::HashSet;

pub(in crate::backend) use scoped::create;

use crate::llvm::{Builder, Module, Opcode, Order, TargetMachine, Value, context};

/// The scopes in the order of `cuda_std`'s codes, as LLVM and PTX name them.
const SCOPES: [(&str, &str); 4] = [
    ("block", "cta"),
    ("cluster", "cluster"),
    ("device", "gpu"),
    ("", "sys"),
];

/// After optimisation: makes every atomic one that NVPTX gets right.
pub(in crate::backend) fn lower(machine: TargetMachine, module: Module) {
    // Gives statics their address space, as the code generator would.
    machine.run(module, "generic-to-nvvm");
    for function in with_atomics(module) {
        machine.run_on(function, "infer-address-spaces");
        local::divert(machine, module, function);
    }
    machine.run(module, "always-inline");
    for function in with_atomics(module) {
        expand(machine, function);
        for instruction in function.instructions() {
            match instruction.opcode() {
                Opcode::ATOMIC_UPDATE => updates::write_out(instruction),
                // `compiler_fence`, which NVPTX refuses.
                Opcode::FENCE if instruction.scope() == context().scope("singlethread") => {
                    Builder::before(instruction).ptx("", "", None, &[]);
                    instruction.erase();
                }
                _ => (),
            }
        }
    }
}

fn with_atomics(module: Module) -> Vec<Value> {
    let mut functions = module.functions();
    functions.retain(|function| function.instructions().into_iter().any(Value::is_atomic));
    functions
}

/// Turns what the hardware lacks into compare-and-swap loops.
fn expand(machine: TargetMachine, function: Value) {
    let loads = || {
        let instructions = function.instructions().into_iter();
        instructions.filter(|it| it.opcode() == Opcode::LOAD && !it.is_atomic())
    };
    let before: HashSet<_> = loads().collect();
    machine.run_on(function, "atomic-expand");
    // LLVM starts each loop with a plain load, which would race with other threads' updates.
    for load in loads().filter(|load| !before.contains(load)) {
        load.set_order(Order::RELAXED);
    }
}
