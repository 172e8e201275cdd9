//! Comparison and selection.

use super::float::{Style, single};
use super::lanes::{Flow, Lanes, scalar, vector};
use super::number::{Format, NEAREST};
use crate::machine::Src;
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

/// Each comparison as the outcomes that it accepts: 1 less, 2 equal, 4 greater, 8 unordered.
const RELATIONS: [(&str, u64); 18] = [
    ("lt", 1),
    ("eq", 2),
    ("le", 3),
    ("gt", 4),
    ("ne", 5),
    ("ge", 6),
    ("num", 7),
    ("nan", 8),
    ("ltu", 9),
    ("equ", 10),
    ("leu", 11),
    ("gtu", 12),
    ("neu", 13),
    ("geu", 14),
    ("lo", 1),
    ("ls", 3),
    ("hi", 4),
    ("hs", 6),
];

#[inline(always)]
fn holds<T: PartialOrd>(relation: u64, a: T, b: T) -> u64 {
    let (less, equal, greater) = (u64::from(a < b), u64::from(a == b), u64::from(a > b));
    less & relation
        | equal & relation >> 1
        | greater & relation >> 2
        | ((less | equal | greater) ^ 1) & relation >> 3
}

/// Compares the elements that start at bit `shift`.
fn test(relation: u64, ty: Ty, style: Option<Style>, shift: u32) -> Box<dyn Lanes> {
    match style {
        None => {
            let (spare, bias) = (64 - ty.bits, u64::from(!ty.is_signed()) << 63);
            vector(move |[a, b, ..]| {
                holds(
                    relation,
                    (a << spare ^ bias) as i64,
                    (b << spare ^ bias) as i64,
                )
            })
        }
        Some(style) if style.is_plain() && style.format == Format::F32 => {
            vector(move |[a, b, ..]| holds(relation, single(a), single(b)))
        }
        Some(style) => scalar(move |[a, b, ..]| {
            holds(relation, style.input(a >> shift), style.input(b >> shift))
        }),
    }
}

/// `setp` and `set`.
pub fn compare(d: &mut Decoder) -> Decoded {
    let relation = d.choose(&RELATIONS)?;
    // A truth table, indexed by the comparison plus twice the last operand.
    let logic: Option<u64> = d.pick(&[("and", 0b1000), ("or", 0b1110), ("xor", 0b0110)]);
    let (result, ty) = (if d.opcode == "set" { d.ty()? } else { Ty::PRED }, d.ty()?);
    if ty.bits > 64 || result.bits > 64 {
        return Err("it takes no 128-bit type".into());
    }
    let style = ty.format().map(|_| Style::of(d, ty)).transpose()?;
    let ((first, second), sources) = (d.dst_pair(result)?, [d.data(ty)?, d.data(ty)?]);
    if logic.is_none() && second.is_none() && result == Ty::PRED {
        d.alu(Flow::All, first, &sources, test(relation, ty, style, 0));
        return Ok(());
    }
    let other = if logic.is_some() {
        d.data(Ty::PRED)?
    } else {
        d.constant(0)
    };
    let mut outcome = |relation, shift| -> Src {
        let (compared, table) = (
            d.compute(Flow::All, &sources, test(relation, ty, style, shift)),
            logic.unwrap_or(2),
        );
        d.compute(
            Flow::Bits,
            &[compared, other],
            scalar(move |[a, b, ..]| table >> (a & 1 | (b & 1) << 1) & 1),
        )
    };
    let outcomes = [
        outcome(relation, 0),
        if ty.paired {
            outcome(relation, 16)
        } else {
            outcome(relation ^ 15, 0)
        },
    ];
    let element = if ty.paired && result != Ty::PRED {
        16
    } else {
        result.bits
    };
    let truth = result
        .format()
        .map_or(u64::MAX >> (64 - element), |format| {
            format.encode(1.0, NEAREST)
        });
    let upper = if ty.paired { truth << 16 } else { 0 };
    d.alu(
        Flow::Bits,
        first,
        &outcomes,
        scalar(move |[a, b, ..]| ((a & 1) * truth) | ((b & 1) * upper)),
    );
    if let Some(second) = second {
        super::moves::copy(d, second, outcomes[1]);
    }
    Ok(())
}

/// `selp` and `slct`.
pub fn select(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    if d.opcode == "selp" {
        return d.simple(
            Flow::Bits,
            ty,
            &[ty, ty, Ty::PRED],
            vector(|[a, b, c, _]| if c & 1 != 0 { a } else { b }),
        );
    }
    let by = d.ty()?;
    let style = by.format().map(|_| Style::of(d, by)).transpose()?;
    let is_first = move |c| style.map_or(c as i32 >= 0, |style| style.input(c) >= 0.0);
    d.simple(
        Flow::Bits,
        ty,
        &[ty, ty, by],
        scalar(move |[a, b, c, _]| if is_first(c) { a } else { b }),
    )
}
