//! Relaxes float arithmetic in the kernels that ask for it, and in all that they call.
//!
//! A helper may also be called by a kernel that wants the CPU's bits. So the module is copied for
//! each relaxed group of kernels, changed whole, and linked back.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::entries::{ENTRY, Kernel};
use crate::llvm::{Attribute, FUNCTION, Linkage, Module, Opcode, TargetMachine, Value, context};

/// The ways in which arithmetic may differ from the CPU's.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Floats {
    pub(crate) fuse: bool,
    pub(crate) flush: bool,
    pub(crate) fast_div: bool,
    pub(crate) fast_sqrt: bool,
    fast_functions: bool,
}

impl Floats {
    /// From a descriptor: 0 for exact, 1 for `fuse`, 2 for `fast_math`.
    pub(super) fn decode(level: u64) -> Self {
        let fast = level == 2;
        Self {
            fuse: level >= 1,
            flush: fast,
            fast_div: fast,
            fast_sqrt: fast,
            fast_functions: fast,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            fuse: self.fuse || other.fuse,
            flush: self.flush || other.flush,
            fast_div: self.fast_div || other.fast_div,
            fast_sqrt: self.fast_sqrt || other.fast_sqrt,
            fast_functions: self.fast_functions || other.fast_functions,
        }
    }
}

/// `LLVMFastMathFlags`. The flags that make NaN or infinity poison would be unsound, and are not used.
const CONTRACT: u32 = 1 << 5;
const APPROXIMATE: u32 = 1 << 6;

/// The text attribute of functions that flush subnormals.
const FLUSH: &str = "warpsmith-flush";

/// The libdevice functions that have a `__nv_fast_` form.
const FAST_FUNCTIONS: [&str; 9] = [
    "cosf", "exp10f", "expf", "log10f", "log2f", "logf", "powf", "sinf", "tanf",
];

pub(in crate::backend) fn relax(
    machine: TargetMachine,
    module: Module,
    kernels: &[Kernel],
    all: Floats,
) {
    let groups: BTreeSet<_> = kernels.iter().map(|kernel| kernel.floats.or(all)).collect();
    let mut groups = groups.into_iter();
    let Some(first) = groups.next() else {
        return;
    };
    let copies: Vec<_> = groups.map(|floats| (module.duplicate(), floats)).collect();
    for &(module, floats) in [(module, first)].iter().chain(&copies) {
        for kernel in kernels
            .iter()
            .filter(|kernel| kernel.floats.or(all) != floats)
        {
            module
                .function(&kernel.name)
                .into_iter()
                .for_each(Value::delete_function);
        }
        if floats != Floats::default() {
            apply(module, floats);
        }
    }
    for (copy, _) in copies {
        // The copy keeps its own functions, and shares the original's statics.
        for function in copy.definitions() {
            if !function.has_text_attribute(ENTRY) {
                function.set_section("");
                function.internalize();
            }
        }
        for variable in copy.variables() {
            if !variable.is_declaration() && !variable.linkage().is_local() {
                variable.set_linkage(Linkage::ON_DEMAND);
            }
        }
        machine.run(copy, "globaldce");
        module.link(copy);
    }
}

fn apply(module: Module, floats: Floats) {
    if floats.fast_functions {
        for name in FAST_FUNCTIONS {
            for call in module.calls_to(&format!("__nv_{name}")) {
                call.replace_with_call(module, &format!("__nv_fast_{name}"), &call.arguments());
            }
        }
    }
    let (single, sqrt) = (context().f32(), module.function("llvm.sqrt.f32"));
    for instruction in module.instructions().filter(|i| i.takes_fast_math_flags()) {
        let divides = instruction.opcode() == Opcode::FDIV && instruction.ty() == single;
        let roots = sqrt.is_some() && instruction.callee() == sqrt;
        let approximate = divides && floats.fast_div || roots && floats.fast_sqrt;
        let flags = CONTRACT * u32::from(floats.fuse) + APPROXIMATE * u32::from(approximate);
        instruction.set_fast_math_flags(instruction.fast_math_flags() | flags);
    }
    if floats.flush {
        for function in module.definitions() {
            function.add_attribute(FUNCTION, Attribute::text(FLUSH, ""));
        }
    }
}

/// Whether a float instruction must round as the CPU's does.
pub(super) fn is_exact(instruction: Value) -> bool {
    let flushes = instruction.block().function().has_text_attribute(FLUSH);
    !flushes && !is_approximate(instruction)
}

pub(super) fn is_approximate(instruction: Value) -> bool {
    instruction.fast_math_flags() & APPROXIMATE != 0
}

/// Turns flushing on after optimisation, since LLVM does not inline across a change of mode.
pub(in crate::backend) fn flush(module: Module) {
    // The C API does not say how the mode is encoded, so LLVM parses one.
    let mode = Module::parse("declare void @f() denormal_fpenv(float: preservesign)")
        .function("f")
        .and_then(|f| f.attribute_at(FUNCTION, Attribute::kind("denormal_fpenv")))
        .expect("it was just declared");
    for function in module.functions() {
        if function.has_text_attribute(FLUSH) {
            function.add_attribute(FUNCTION, mode);
        }
    }
    // These ignore the mode, and spend three more instructions on subnormals.
    for (exact, flushing) in [
        ("llvm.nvvm.ex2.approx.f32", "llvm.nvvm.ex2.approx.ftz.f32"),
        ("llvm.nvvm.lg2.approx.f", "llvm.nvvm.lg2.approx.ftz.f"),
        ("llvm.nvvm.rsqrt.approx.f", "llvm.nvvm.rsqrt.approx.ftz.f"),
    ] {
        for call in module.calls_to(exact) {
            if call.block().function().has_text_attribute(FLUSH) {
                call.replace_with_call(module, flushing, &call.arguments());
            }
        }
    }
}
