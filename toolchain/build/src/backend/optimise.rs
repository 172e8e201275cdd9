//! LLVM's optimiser, set up for a GPU.

use std::ffi::CStr;

use super::passes;
use crate::llvm::{Module, TargetMachine};

pub(super) const OPTIONS: &[&CStr] = &[
    c"-pragma-unroll-threshold=1000000",
    // It splits a 16-byte load into four, which later passes move apart.
    c"-disable-vector-combine",
    // Unrolling in part waits until the bounds checks are out of the loops.
    c"-unroll-runtime=false",
    c"-unroll-allow-partial=false",
    c"-unroll-partial-threshold=200",
    // The odd rounds go first, so that their state takes no registers in the main loop.
    c"-unroll-runtime-epilog=false",
    // Each instruction has the one line of the user's that it came from.
    c"-line-info-inlined-at=false",
];

/// Most calls into `core::fmt` are on paths that fold away, and optimising it is slow.
const PRUNE: &str =
    "always-inline,function(sroa,early-cse,simplifycfg<no-speculate-blocks>),globaldce";

const UNROLL: &str = "function(simplifycfg,instcombine<no-verify-fixpoint>,loop(loop-rotate,indvars),\
                      loop-unroll<O3;runtime;partial;no-peeling>,early-cse,\
                      instcombine<no-verify-fixpoint>,simplifycfg)";

pub(super) fn run(machine: TargetMachine, module: Module) {
    machine.run(module, PRUNE);
    passes::iterators::thread(module);
    // Threading gives a loop new latches, which would lack a hint attached before it.
    passes::unroll::attach(module);
    machine.run(module, "default<O3>");
    passes::shared_bases::unwrap(module);
    passes::local_arrays::promote(machine, module);
    passes::bounds_checks::hoist(machine, module);
    machine.run(module, UNROLL);
    passes::narrow_compares::narrow(module);
}
