//! Repair: operations that NVPTX refuses or gets wrong become calls to a library.
//!
//! On a CPU, LLVM calls libm or compiler-rt for these. On NVPTX it stops with "no libcall
//! available" for the transcendentals, writes 128-bit conversions out at each use, and computes
//! `x % y` as `x - trunc(x / y) * y`, which is inexact.

use super::floats;
use crate::llvm::{Module, Opcode, Type, Value, context};

/// LLVM's intrinsics that libdevice has under the same name.
const TRANSCENDENTALS: [&str; 17] = [
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "log", "log10", "log2",
    "pow", "sin", "sinh", "tan", "tanh",
];

pub(in crate::backend) fn lower(module: Module) {
    for instruction in module.instructions() {
        if let Some((name, arguments)) = library_call(instruction) {
            instruction.replace_with_call(module, &name, &arguments);
        }
    }
}

/// The function and arguments that replace `instruction`, if it needs replacing.
fn library_call(instruction: Value) -> Option<(String, Vec<Value>)> {
    let (opcode, result) = (instruction.opcode(), instruction.ty());
    let operands = |count| (0..count).map(|i| instruction.operand(i)).collect();
    let source = || instruction.operand(0).ty();
    let is_wide = |ty: Type| ty.int_bits() == Some(128);
    // libm's suffix for a float type, and compiler-rt's.
    let suffixes = |ty: Type| {
        let table = [
            (context().f32(), ("f", "sf")),
            (context().f64(), ("", "df")),
        ];
        table
            .into_iter()
            .find_map(|(float, suffixes)| (float == ty).then_some(suffixes))
    };
    let (name, count) = match opcode {
        Opcode::FREM => (format!("__nv_fmod{}", suffixes(result)?.0), 2),
        Opcode::SI_TO_FP if is_wide(source()) => (format!("__floatti{}", suffixes(result)?.1), 1),
        Opcode::UI_TO_FP if is_wide(source()) => (format!("__floatunti{}", suffixes(result)?.1), 1),
        Opcode::FP_TO_SI if is_wide(result) => (format!("__fix{}ti", suffixes(source())?.1), 1),
        Opcode::FP_TO_UI if is_wide(result) => (format!("__fixuns{}ti", suffixes(source())?.1), 1),
        Opcode::CALL => {
            match instruction.intrinsic()?.split_once('.')?.0 {
                // compiler-rt's conversions saturate, as `as` does.
                "fptosi" if is_wide(result) => (format!("__fix{}ti", suffixes(source())?.1), 1),
                "fptoui" if is_wide(result) => (format!("__fixuns{}ti", suffixes(source())?.1), 1),
                "powi" => (format!("__powi{}2", suffixes(result)?.1), 2),
                // This is how libdevice's `__nv_fast_tanhf` asks for `tanh.approx`.
                "tanh" if floats::is_approximate(instruction) => return None,
                name if TRANSCENDENTALS.contains(&name) => {
                    let count = instruction.arguments().len() as u32;
                    (format!("__nv_{name}{}", suffixes(result)?.0), count)
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((name, operands(count)))
}
