//! Logic, shifts and bit fields.

use super::integer::integer_ty;
use super::lanes::{Flow, scalar, vector};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

const B32: Ty = Ty::B32;

fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count.min(64) as u32)
}

/// `and`, `or`, `xor`, `not`, `cnot` and `lop3`.
pub fn logic(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    let (count, kernel) = match d.opcode {
        "and" => (2, vector(|[a, b, ..]| a & b)),
        "or" => (2, vector(|[a, b, ..]| a | b)),
        "xor" => (2, vector(|[a, b, ..]| a ^ b)),
        "not" => (1, vector(|[a, ..]| !a)),
        "cnot" => (1, scalar(|[a, ..]| (a == 0).into())),
        _ => (
            4,
            scalar(|[a, b, c, table]| {
                let literal =
                    |value: u64, row: u32, bit: u32| if row & bit == 0 { !value } else { value };
                let rows = (0..8).filter(|row| table >> row & 1 != 0);
                rows.fold(0, |sum, row| {
                    sum | literal(a, row, 4) & literal(b, row, 2) & literal(c, row, 1)
                })
            }),
        ),
    };
    d.simple(Flow::Bits, ty, &[ty; 4][..count], kernel)
}

/// `shl`, `shr` and `shf`.
pub fn shift(d: &mut Decoder) -> Decoded {
    let ty = integer_ty(d)?;
    let kernel = match d.opcode {
        "shl" => vector(|[a, b, ..]| a.unbounded_shl(b as u32)),
        "shr" => vector(move |[a, b, ..]| {
            let fill = (u64::from(ty.is_signed()) & ty.extend(a) >> 63).wrapping_neg();
            (ty.extend(a) ^ fill).unbounded_shr(b as u32) ^ fill
        }),
        _ => {
            let (left, wraps) = (
                d.choose(&[("l", true), ("r", false)])?,
                d.choose(&[("wrap", true), ("clamp", false)])?,
            );
            let kernel = vector(move |[a, b, c, _]| {
                let count = if wraps {
                    c as u32 % 32
                } else {
                    (c as u32).min(32)
                };
                (b << 32 | a & ones(32)) >> if left { 32 - count } else { count }
            });
            return d.simple(Flow::Bits, B32, &[B32; 3], kernel);
        }
    };
    d.simple(Flow::Bits, ty, &[ty, B32], kernel)
}

/// `popc`, `clz`, `bfind`, `brev` and `fns`.
pub fn count(d: &mut Decoder) -> Decoded {
    let ty = integer_ty(d)?;
    let spare = 64 - ty.bits;
    let kernel = match d.opcode {
        "brev" => {
            return d.simple(
                Flow::Bits,
                ty,
                &[ty],
                scalar(move |[a, ..]| a.reverse_bits() >> spare),
            );
        }
        "fns" => return d.simple(Flow::All, B32, &[B32; 3], scalar(nth_set_bit)),
        "popc" => scalar(|[a, ..]| a.count_ones().into()),
        "clz" => scalar(move |[a, ..]| (a.leading_zeros() - spare).into()),
        _ => {
            let as_shift = d.has("shiftamt");
            scalar(move |[a, ..]| {
                let top = (if ty.integer(a) < 0 { !ty.extend(a) } else { a }).checked_ilog2();
                top.map_or(u64::MAX, |top| {
                    if as_shift { ty.bits - 1 - top } else { top }.into()
                })
            })
        }
    };
    d.simple(Flow::All, B32, &[ty], kernel)
}

fn nth_set_bit([mask, base, offset, _]: [u64; 4]) -> u64 {
    let (offset, is_set) = (offset as i32, |&at: &u64| at < 32 && mask >> at & 1 != 0);
    let found = match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(offset as usize - 1),
        _ => (0..=base.min(31))
            .rev()
            .filter(is_set)
            .nth(offset.unsigned_abs() as usize - 1),
    };
    found.unwrap_or(u64::MAX)
}

/// `bfe`, `bfi`, `bmsk` and `szext`.
pub fn field(d: &mut Decoder) -> Decoded {
    let ty = integer_ty(d)?;
    // The 64-bit forms take the whole position and length.
    let low = if ty.bits == 64 { u64::MAX } else { 0xff };
    match d.opcode {
        "bfe" => d.simple(
            Flow::Bits,
            ty,
            &[ty, B32, B32],
            scalar(move |[a, start, len, _]| {
                let (value, len) = (
                    (ty.integer(a) >> (start & low).min(64)) as u64,
                    (len & low).min(64) as u32,
                );
                if len == 0 {
                    0
                } else {
                    Ty::new(ty.class, len).extend(value)
                }
            }),
        ),
        "bfi" => d.simple(
            Flow::Bits,
            ty,
            &[ty, ty, B32, B32],
            scalar(move |[a, b, start, len]| {
                let place = |value: u64| value.unbounded_shl((start & low) as u32);
                place(a & ones(len & low)) | b & !place(ones(len & low))
            }),
        ),
        opcode => {
            let (wraps, is_mask) = (
                d.choose(&[("wrap", true), ("clamp", false)])?,
                opcode == "bmsk",
            );
            let limit = move |count: u64| if wraps { count % 32 } else { count.min(32) };
            d.simple(
                Flow::Bits,
                B32,
                &[B32, B32],
                scalar(move |[a, b, ..]| match limit(b) {
                    0 => 0,
                    len if is_mask => ones(len) << limit(a),
                    len => Ty::new(ty.class, len as u32).extend(a),
                }),
            )
        }
    }
}

/// `prmt`.
pub fn permute(d: &mut Decoder) -> Decoded {
    integer_ty(d)?;
    let mode: Option<[u64; 4]> = d.pick(&[
        ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
        ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
        ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
        ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
        ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
        ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
    ]);
    d.simple(
        Flow::Bits,
        B32,
        &[B32; 3],
        scalar(move |[a, b, c, _]| {
            let selectors = mode.map_or(c, |mode| mode[c as usize % 4]);
            (0..4).fold(0, |word, at| {
                let selector = selectors >> (4 * at);
                let byte = ((b << 32 | a) >> (8 * (selector & 7))) as u8;
                word | u64::from(if selector & 8 == 0 {
                    byte
                } else {
                    (byte as i8 >> 7) as u8
                }) << (8 * at)
            })
        }),
    )
}
