//! Integer arithmetic.

use super::lanes::{Flow, elementwise, scalar, vector};
use crate::machine::{Reg, Src, Step, lanes_where};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

/// Consumes a type that is an integer of 16 to 64 bits, or a pair of them.
pub fn integer_ty(d: &mut Decoder) -> Decoded<Ty> {
    let ty = d.ty()?;
    let fits = ty.format().is_none() && (16..=64).contains(&ty.element().bits);
    fits.then_some(ty)
        .ok_or_else(|| "it needs an integer type of 16 to 64 bits".into())
}

/// `add`, `sub`, `addc` and `subc`.
pub fn add(d: &mut Decoder) -> Decoded {
    let (ty, subtracts) = (integer_ty(d)?, d.opcode.starts_with("sub"));
    let (carry_in, carry_out) = (d.opcode.ends_with('c'), d.has("cc"));
    if carry_in || carry_out {
        let (dst, a, b) = (d.dst(ty)?, d.src(ty)?, d.src(ty)?);
        with_carry(d, dst, [a, b], subtracts, carry_in, carry_out);
        return Ok(());
    }
    let (element, sign) = (ty.element(), if subtracts { -1 } else { 1 });
    let exact = move |[a, b, ..]: [u64; 4]| element.integer(a) + sign * element.integer(b);
    let (flow, kernel) = match subtracts {
        _ if d.has("sat") => (Flow::All, scalar(move |values| ty.saturate(exact(values)))),
        _ if ty.paired => (
            Flow::Carries,
            elementwise(true, ty.bits, move |values| exact(values) as u64),
        ),
        false => (Flow::Carries, vector(|[a, b, ..]| a.wrapping_add(b))),
        true => (Flow::Carries, vector(|[a, b, ..]| a.wrapping_sub(b))),
    };
    d.simple(flow, ty, &[ty, ty], kernel)
}

/// As in the hardware, a subtraction adds the complement, so that its flag is set for no borrow.
fn with_carry(
    d: &mut Decoder,
    dst: Reg,
    [a, b]: [Src; 2],
    subtracts: bool,
    reads: bool,
    writes: bool,
) {
    d.run(move |cx| {
        let sums: [u128; 32] = std::array::from_fn(|lane| {
            let carry = if reads {
                cx.warp.carry >> lane & 1
            } else {
                subtracts.into()
            };
            let addend = if subtracts {
                !cx.read(b)[lane]
            } else {
                cx.read(b)[lane]
            } & b.mask();
            u128::from(cx.read(a)[lane] & a.mask()) + u128::from(addend) + u128::from(carry)
        });
        if writes {
            cx.warp.carry = cx.warp.carry & !cx.mask
                | cx.mask & lanes_where(|lane| sums[lane] > a.mask().into());
        }
        cx.write(dst, &sums.map(|sum| sum as u64));
        Ok(Step::Next)
    });
}

/// `mul`, `mad`, `madc`, `mul24` and `mad24`.
pub fn multiply(d: &mut Decoder) -> Decoded {
    let (ty, is_24) = (integer_ty(d)?, d.opcode.ends_with("24"));
    let (high, wide) = d.choose(&[
        ("lo", (false, false)),
        ("hi", (true, false)),
        ("wide", (false, true)),
    ])?;
    let result = Ty::new(ty.class, ty.bits << u32::from(wide));
    let (factor, shift) = if is_24 {
        (Ty::new(ty.class, 24), 16)
    } else {
        (ty, ty.bits)
    };
    let (saturates, carry_in, carry_out) = (d.has("sat"), d.opcode == "madc", d.has("cc"));
    let (flow, kernel) = if high {
        let kernel = scalar(move |[a, b, c, _]| {
            let product = (factor.integer(a).wrapping_mul(factor.integer(b)) >> shift) as u64;
            if saturates {
                ty.saturate(ty.integer(product) + ty.integer(c))
            } else {
                product.wrapping_add(c)
            }
        });
        (Flow::All, kernel)
    } else if wide || is_24 {
        (
            Flow::Carries,
            vector(move |[a, b, c, _]| {
                factor
                    .extend(a)
                    .wrapping_mul(factor.extend(b))
                    .wrapping_add(c)
            }),
        )
    } else {
        (
            Flow::Carries,
            vector(|[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c)),
        )
    };
    if carry_in || carry_out {
        let (dst, a, b, c) = (d.dst(ty)?, d.src(ty)?, d.src(ty)?, d.src(ty)?);
        let product = d.compute(flow, &[a, b], kernel).with_width(ty.bits);
        with_carry(d, dst, [product, c], false, carry_in, carry_out);
        return Ok(());
    }
    let count = if d.opcode.starts_with("mad") { 3 } else { 2 };
    d.simple(flow, result, &[ty, ty, result][..count], kernel)
}

/// `div`, `rem`, `min`, `max`, `abs`, `neg` and `sad`.
pub fn other(d: &mut Decoder) -> Decoded {
    let ty = integer_ty(d)?;
    let element = ty.element();
    let floor = if matches!(d.opcode, "min" | "max") && d.has("relu") {
        0
    } else {
        i128::MIN
    };
    let (count, function): (usize, fn([i128; 3]) -> i128) = match d.opcode {
        // Division by zero gives all ones, as it does on a GPU.
        "div" => (2, |[a, b, _]| a.checked_div(b).unwrap_or(-1)),
        "rem" => (2, |[a, b, _]| a.checked_rem(b).unwrap_or(-1)),
        "min" => (2, |[a, b, _]| a.min(b)),
        "max" => (2, |[a, b, _]| a.max(b)),
        "abs" => (1, |[a, ..]| a.abs()),
        "neg" => (1, |[a, ..]| -a),
        _ => (3, |[a, b, c]| c + (a - b).abs()),
    };
    let each = move |[a, b, c, _]: [u64; 4]| {
        function([a, b, c].map(|value| element.integer(value))).max(floor) as u64
    };
    let flow = if d.opcode == "neg" {
        Flow::Carries
    } else {
        Flow::All
    };
    d.simple(
        flow,
        ty,
        &[ty; 3][..count],
        elementwise(ty.paired, ty.bits, each),
    )
}

/// `dp4a` and `dp2a`.
pub fn dot(d: &mut Decoder) -> Decoded {
    let (count, skip) = if d.opcode == "dp4a" {
        (4, 0)
    } else {
        (2, d.choose(&[("lo", 0), ("hi", 2)])?)
    };
    let (left, right) = (integer_ty(d)?.class, integer_ty(d)?.class);
    let (left, right) = (Ty::new(left, 32 / count), Ty::new(right, 8));
    let kernel = scalar(move |[a, b, c, _]| {
        let product = |at: u32| {
            left.extend(a >> (at * left.bits))
                .wrapping_mul(right.extend(b >> (8 * (at + skip))))
        };
        (0..count).map(product).fold(c, u64::wrapping_add)
    });
    d.simple(Flow::All, Ty::B32, &[Ty::B32; 3], kernel)
}
