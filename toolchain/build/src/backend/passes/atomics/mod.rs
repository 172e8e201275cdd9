//! Atomics: the scopes that Rust lacks, `red`, and a repair.
//!
//! They stay LLVM's own instructions during optimisation, so that it understands their orderings
//! and finds their address spaces.

mod local;
mod reductions;
mod scoped;

pub(in crate::backend) use scoped::create;

use crate::llvm::{Module, TargetMachine, Value};

/// The scopes in the order of `cuda_std`'s codes, as LLVM and PTX name them.
const SCOPES: [(&str, &str); 4] = [
    ("block", "cta"),
    ("cluster", "cluster"),
    ("device", "gpu"),
    ("", "sys"),
];

/// After optimisation: makes every atomic one that the hardware has.
pub(in crate::backend) fn lower(machine: TargetMachine, module: Module) {
    // Gives statics their address space, as the code generator would.
    machine.run(module, "generic-to-nvvm");
    for function in module.functions() {
        if function.instructions().into_iter().any(Value::is_atomic) {
            machine.run_on(function, "infer-address-spaces");
            local::divert(machine, module, function);
        }
    }
    machine.run(
        module,
        "always-inline,require<libcall-lowering-info>,function(atomic-expand)",
    );
    reductions::write_out(module);
}
