//! Repair: PTX's `neg` and `abs` may turn a NaN into any other, while Rust's change only its sign.
//!
//! They become integer instructions wherever the result's bits can be seen. Where it only goes into
//! arithmetic, which promises no particular NaN, they stay, since there they cost nothing.

use std::collections::HashSet;

use crate::llvm::{Builder, Module, Opcode, Value, context};

/// How the names of intrinsics start that compute with a float, rather than move its bits.
const ARITHMETIC: &str = "ceil floor fma fmuladd fpto is.fpclass max min nearbyint rint round sqrt \
    trunc nvvm.add nvvm.cos nvvm.div nvvm.ex2 nvvm.f2i nvvm.fm nvvm.lg2 nvvm.mul nvvm.rcp nvvm.rsqrt \
    nvvm.saturate nvvm.sin nvvm.sqrt";

pub(in crate::backend) fn keep_payloads(module: Module) {
    for instruction in module.instructions() {
        if let Some((text, registers)) = bitwise_form(instruction)
            && bits_are_seen(instruction)
        {
            let builder = Builder::before(instruction);
            instruction.replace(builder.pure_asm(&text, registers, instruction.operand(0)));
        }
    }
}

/// The PTX and its constraints. LLVM would turn its own `xor` and `and` back into float operations.
fn bitwise_form(instruction: Value) -> Option<(String, &'static str)> {
    let ty = instruction.ty();
    let forms = [(context().f32(), 32, "=f,f"), (context().f64(), 64, "=d,d")];
    let (_, bits, registers) = forms.into_iter().find(|form| form.0 == ty)?;
    let sign = 1u64 << (bits - 1);
    let (operation, mask) = match instruction.opcode() {
        Opcode::FNEG => ("xor", sign),
        _ if is_abs(instruction) => ("and", sign - 1),
        _ => return None,
    };
    Some((format!("{operation}.b{bits} $0, $1, {mask:#x};"), registers))
}

fn is_abs(value: Value) -> bool {
    value.intrinsic().is_some_and(|it| it.starts_with("fabs."))
}

fn bits_are_seen(value: Value) -> bool {
    let (mut pending, mut known) = (value.users(), HashSet::new());
    while let Some(user) = pending.pop() {
        let passes_on = matches!(
            user.opcode(),
            Opcode::PHI | Opcode::SELECT | Opcode::FREEZE | Opcode::FNEG
        );
        if passes_on || is_abs(user) {
            if known.insert(user) {
                pending.extend(user.users());
            }
        } else if !is_arithmetic(user) {
            return true;
        }
    }
    false
}

fn is_arithmetic(instruction: Value) -> bool {
    match instruction.opcode() {
        Opcode::FADD | Opcode::FSUB | Opcode::FMUL | Opcode::FDIV | Opcode::FCMP => true,
        Opcode::FP_TO_SI | Opcode::FP_TO_UI | Opcode::FP_EXT | Opcode::FP_TRUNC => true,
        _ => instruction.intrinsic().is_some_and(|name| {
            let mut starts = ARITHMETIC.split_whitespace();
            starts.any(|start| name.starts_with(start))
        }),
    }
}
