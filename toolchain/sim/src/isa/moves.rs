//! Moves between registers, and between the state spaces' addresses.

use super::lanes::{Flow, scalar, vector};
use super::memory::{results, values};
use crate::machine::{Reg, Src, is_global};
use crate::memory::{self, Found, Origin};
use crate::program::{Decoded, Decoder};
use crate::ptx::{Class, Operand, Ty};

pub fn copy(d: &mut Decoder, dst: Reg, src: Src) {
    d.alu(Flow::Bits, dst, &[src], vector(|[a, ..]| a));
}

/// `mov`, which also packs and unpacks vectors.
pub fn mov(d: &mut Decoder) -> Decoded {
    let (ty, targets, sources) = (d.ty()?, d.list()?, d.list()?);
    let count = targets.len().max(sources.len()) as u32;
    if targets.len().min(sources.len()) != 1
        || ![1, 2, 4].contains(&count)
        || count > 1 && ty.bits < 16
    {
        return Err("its vectors do not fit its type".into());
    }
    let part = if count == 1 {
        ty
    } else {
        Ty::new(Class::Bits, ty.bits / count)
    };
    // Each side as rows of at most 64 bits.
    let (target_ty, source_ty) = if targets.len() > 1 {
        (part, ty)
    } else {
        (ty, part)
    };
    let from = values(d, sources, source_ty)?;
    let to = results(d, targets, target_ty)?;
    let (bits, mask) = (part.bits, part.mask());
    for (at, &dst) in to.iter().enumerate() {
        if to.len() == from.len() {
            copy(d, dst, from[at]);
        } else if to.len() > from.len() {
            let (row, shift) = (at * bits as usize / 64, at as u32 * bits % 64);
            d.alu(
                Flow::Bits,
                dst,
                &[from[row]],
                vector(move |[a, ..]| a >> shift),
            );
        } else {
            let each = from.len() / to.len();
            let kernel = vector(move |parts| {
                (0..4).fold(0, |all, at| {
                    all | (parts[at] & mask).unbounded_shl(at as u32 * bits)
                })
            });
            d.alu(Flow::Bits, dst, &from[at * each..][..each], kernel);
        }
    }
    Ok(())
}

/// `cvta` and `isspacep`.
pub fn address(d: &mut Decoder) -> Decoded {
    let asks_for_constant = d.opcode == "isspacep" && d.has("const");
    // A function's `.param` is local, but `cvta.param` always means a kernel's.
    let window = if d.has("param") {
        crate::program::Space::Param
    } else {
        d.space()
    }
    .window();
    if d.opcode == "isspacep" {
        let inside = move |a: u64| {
            if asks_for_constant {
                matches!(memory::find(a), Found::Live(it) if matches!(it.origin, Origin::Constant(_)))
            } else if window == 0 {
                is_global(a)
            } else {
                a >> 32 == window >> 32
            }
        };
        return d.simple(
            Flow::All,
            Ty::PRED,
            &[Ty::B64],
            scalar(move |[a, ..]| inside(a).into()),
        );
    }
    let (add, ty) = (if d.has("to") { 0 } else { window }, d.ty()?);
    let keep = if window == 0 {
        u64::MAX
    } else {
        u32::MAX.into()
    };
    // A shared address may come in a 32-bit register.
    let narrow = add != 0 && matches!(d.remaining(), [_, Operand::Name(_, 0)]);
    d.simple(
        Flow::Bits,
        ty,
        &[if narrow { Ty::B32 } else { ty }],
        vector(move |[a, ..]| a & keep | add),
    )
}
