//! Computes `1.0 / x.sqrt()` in `f32` with the same two roundings, and no branch.
//!
//! `ptxas` refines an estimate of the root, and then one of the reciprocal. Around each it branches
//! to a routine for extreme values. But a root is never extreme, and a tiny `x` can be scaled. The
//! same refinements then take two thirds of the instructions, and overlap with their neighbours.

use super::floats;
use crate::llvm::{Builder, Module, Opcode, Value, context};

/// 2^-101.
const TINY: f64 = 1.0 / (1u128 << 101) as f64;
/// How many additions deep a sum is followed.
const MAX_DEPTH: u32 = 6;

/// Below [`TINY`], `x` is scaled by 2^64 and the result by 2^32. For zero, infinity, NaN and negative
/// numbers the refinement gives NaN, and the first estimate is exact.
const INVERSE_ROOT: &str = "{
\t.reg .pred tiny;
\t.reg .pred special;
\t.reg .f32 x, guess, half, root, minus, error, inverse;
\tsetp.lt.f32 tiny, $1, 0f0D000000;
\tmov.f32 x, $1;
\t@tiny mul.rn.f32 x, x, 0f5F800000;
\trsqrt.approx.ftz.f32 guess, x;
\tmul.rn.f32 root, x, guess;
\tmul.rn.f32 half, guess, 0f3F000000;
\tneg.f32 minus, root;
\tfma.rn.f32 error, minus, root, x;
\tfma.rn.f32 root, error, half, root;
\trcp.approx.ftz.f32 inverse, root;
\tneg.f32 minus, root;
\tfma.rn.f32 error, minus, inverse, 0f3F800000;
\tfma.rn.f32 inverse, inverse, error, inverse;
\t@tiny mul.rn.f32 inverse, inverse, 0f4F800000;
\tsetp.nan.f32 special, inverse, inverse;
\tselp.f32 $0, guess, inverse, special;
\t}";

pub(in crate::backend) fn join(module: Module) {
    let one = context().f32().real(1.0);
    for root in module.calls_to("llvm.sqrt.f32") {
        if let [quotient] = root.users()[..]
            && quotient.opcode() == Opcode::FDIV
            && quotient.operand(0) == one
            && floats::is_exact(root)
            && floats::is_exact(quotient)
        {
            let builder = Builder::before(quotient);
            let x = root.operand(0);
            let scales = least(x, MAX_DEPTH) < TINY;
            let lines = INVERSE_ROOT
                .lines()
                .filter(|line| scales || !line.contains("tiny"));
            quotient.replace(builder.pure_asm(&Vec::from_iter(lines).join("\n"), "=f,f", x));
            root.erase();
        }
    }
}

/// A number that `value` is not below, unless it is NaN. A sum of squares and an epsilon has one.
fn least(value: Value, depth: u32) -> f64 {
    match value.operation() {
        Some(Opcode::FMUL) if value.operand(0) == value.operand(1) => 0.0,
        Some(Opcode::FADD) if depth > 0 => {
            let [a, b] = [0, 1].map(|index| least(value.operand(index), depth - 1));
            if a >= 0.0 && b >= 0.0 {
                a.max(b)
            } else {
                f64::NEG_INFINITY
            }
        }
        _ => value.as_f64().unwrap_or(f64::NEG_INFINITY),
    }
}
