//! Gives the `half` crate the device's 16-bit floats.
//!
//! It converts and compares in software, and computes by way of `f32`. With real conversions in their
//! place, LLVM also narrows that arithmetic to the 16-bit instructions, which give the same bits.
//! A function that a later `half` renames is only left slow.

use crate::llvm::{Builder, Module, Opcode, Type, Value, context};

/// Each of `half`'s comparisons, with its `LLVMRealPredicate`.
const COMPARISONS: [(&str, u32); 5] = [
    ("PartialEq>::eq", 1),
    ("PartialOrd>::gt", 2),
    ("PartialOrd>::ge", 3),
    ("PartialOrd>::lt", 4),
    ("PartialOrd>::le", 5),
];

pub(in crate::backend) fn lower(module: Module) {
    for function in module.functions() {
        if !function.name().contains("half") {
            continue;
        }
        let path = function.rust_name();
        let format = match path.trim_start_matches('<') {
            path if path.starts_with("half::binary16::") => context().f16(),
            path if path.starts_with("half::bfloat::") => context().bf16(),
            _ => continue,
        };
        for call in function.calls() {
            if let Some(result) = native(call, &path, format) {
                call.replace(result);
            }
        }
    }
}

/// The result of a call to the function at `path`, if the device has an instruction for it.
fn native(call: Value, path: &str, format: Type) -> Option<Value> {
    let builder = Builder::before(call);
    if let Some((_, method)) = path.split_once("f16 as core::cmp::") {
        let (_, predicate) = COMPARISONS.iter().find(|(name, _)| *name == method)?;
        let [a, b] = [0, 1].map(|index| builder.load(format, call.operand(index)));
        return Some(builder.compare_floats(*predicate, a, b));
    }
    // From `f64`, `half` rounds in a way of its own, which is kept.
    match path.rsplit_once("::")?.1 {
        "f32_to_f16_fallback" | "f32_to_bf16" => {
            let rounded = builder.convert_float(call.operand(0), format);
            Some(builder.reinterpret(rounded, call.ty()))
        }
        "f16_to_f32_fallback" | "f16_to_f64_fallback" | "bf16_to_f32" | "bf16_to_f64" => {
            let value = builder.reinterpret(call.operand(0), format);
            Some(builder.convert_float(value, call.ty()))
        }
        _ => None,
    }
}

/// After optimisation: widens `bf16` by moving its bits. In a kernel that flushes subnormals, the
/// conversion instruction runs at a quarter of the rate.
pub(in crate::backend) fn widen_by_shifting(module: Module) {
    let widenings = module
        .instructions()
        .filter(|it| it.opcode() == Opcode::FP_EXT);
    for widening in widenings {
        let (value, word) = (widening.operand(0), context().int(32));
        if value.ty() == context().bf16() && widening.ty() == context().f32() {
            let builder = Builder::before(widening);
            let bits = builder.resize(builder.reinterpret(value, context().int(16)), word);
            let moved = builder.combine(Opcode::SHL, bits, word.constant(16));
            widening.replace(builder.reinterpret(moved, widening.ty()));
        }
    }
}
