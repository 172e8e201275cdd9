//! Floating-point arithmetic.

use super::lanes::{Flow, Lanes, elementwise, scalar, vector};
use super::number::{Format, NEAREST, ROUNDINGS};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

const QUIET: u64 = 1 << 51;

/// An instruction's type, and the modifiers that adjust its operands and result.
#[derive(Clone, Copy)]
pub struct Style {
    pub ty: Ty,
    pub format: Format,
    pub ftz: bool,
    sat: bool,
    relu: bool,
}

impl Style {
    pub fn of(d: &mut Decoder, ty: Ty) -> Decoded<Self> {
        let format = ty.format().ok_or("it needs a floating-point type")?;
        Ok(Self {
            ty,
            format,
            ftz: d.has("ftz"),
            sat: d.has("sat"),
            relu: d.has("relu"),
        })
    }

    fn take(d: &mut Decoder) -> Decoded<Self> {
        let ty = d.ty()?;
        Self::of(d, ty)
    }

    pub fn is_plain(&self) -> bool {
        !(self.ftz || self.sat || self.relu || self.ty.paired)
    }

    pub fn input(&self, bits: u64) -> f64 {
        self.format.decode(self.format.flush(bits, self.ftz))
    }

    pub fn output(&self, bits: u64) -> u64 {
        let bits = self.format.flush(bits, self.ftz);
        if !(self.sat || self.relu) {
            return bits;
        }
        match self.format.decode(bits) {
            value if value.is_nan() && !self.sat => bits,
            value if value > 1.0 && self.sat => self.format.encode(1.0, NEAREST),
            value if value > 0.0 => bits,
            _ => 0,
        }
    }

    fn kernel(self, f: impl Fn([f64; 3]) -> u64 + Send + Sync + 'static) -> Box<dyn Lanes> {
        let each = move |[a, b, c, _]: [u64; 4]| {
            self.output(f([self.input(a), self.input(b), self.input(c)]))
        };
        elementwise(self.ty.paired, self.ty.bits, each)
    }
}

#[inline(always)]
pub fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

#[inline(always)]
fn from_single(value: f32) -> u64 {
    u64::from(if value.is_nan() {
        0x7fff_ffff
    } else {
        value.to_bits()
    })
}

/// An `f64` result passes on the payload of the first of `operands` that is a NaN.
#[inline(always)]
pub fn with_payload<const N: usize>(result: f64, operands: [u64; N]) -> u64 {
    let mut bits = if result.is_nan() {
        Format::F64.nan()
    } else {
        result.to_bits()
    };
    for at in (0..N).rev() {
        bits = if f64::from_bits(operands[at]).is_nan() {
            operands[at] | QUIET
        } else {
            bits
        };
    }
    bits
}

fn native(opcode: &str, format: Format) -> Option<Box<dyn Lanes>> {
    let double = f64::from_bits;
    Some(match (opcode, format) {
        ("add", Format::F32) => vector(|[a, b, ..]| from_single(single(a) + single(b))),
        ("sub", Format::F32) => vector(|[a, b, ..]| from_single(single(a) - single(b))),
        ("mul", Format::F32) => vector(|[a, b, ..]| from_single(single(a) * single(b))),
        ("div", Format::F32) => vector(|[a, b, ..]| from_single(single(a) / single(b))),
        ("fma" | "mad", Format::F32) => {
            vector(|[a, b, c, _]| from_single(single(a).mul_add(single(b), single(c))))
        }
        ("add", Format::F64) => {
            vector(move |[a, b, ..]| with_payload(double(a) + double(b), [b, a]))
        }
        ("sub", Format::F64) => {
            vector(move |[a, b, ..]| with_payload(double(a) - double(b), [b, a]))
        }
        ("mul", Format::F64) => {
            vector(move |[a, b, ..]| with_payload(double(a) * double(b), [b, a]))
        }
        ("fma" | "mad", Format::F64) => vector(move |[a, b, c, _]| {
            with_payload(double(a).mul_add(double(b), double(c)), [b, c, a])
        }),
        _ => return None,
    })
}

/// `add`, `sub`, `mul`, `fma`, `mad`, `div`, `sqrt` and `rcp`. Approximate forms round to nearest.
pub fn rounded(d: &mut Decoder) -> Decoded {
    let (style, round) = (Style::take(d)?, d.pick(&ROUNDINGS[..4]).unwrap_or(NEAREST));
    let format = style.format;
    if matches!(d.opcode, "div" | "sqrt" | "rcp") {
        d.ignore(&["approx", "full"]);
    }
    type Exact = fn(Format, [f64; 3], rustc_apfloat::Round) -> u64;
    // The order is that in which the operands' NaN payloads take precedence.
    let (order, exact): (&'static [usize], Exact) = match d.opcode {
        "add" => (&[1, 0], |format, [a, b, _], round| {
            format.fused(a, 1.0, b, round)
        }),
        "sub" => (&[1, 0], |format, [a, b, _], round| {
            format.fused(a, 1.0, -b, round)
        }),
        "mul" => (&[1, 0], |format, [a, b, _], round| {
            format.product(a, b, round)
        }),
        "div" => (&[0, 1], |format, [a, b, _], round| {
            format.quotient(a, b, round)
        }),
        "rcp" => (&[0], |format, [a, ..], round| {
            format.quotient(1.0, a, round)
        }),
        "sqrt" => (&[0], |format, [a, ..], round| format.root(a, round)),
        _ => (&[1, 2, 0], |format, [a, b, c], round| {
            format.fused(a, b, c, round)
        }),
    };
    let scales = matches!(d.opcode, "mul" | "div" | "fma" | "mad");
    let fast = native(d.opcode, format).filter(|_| style.is_plain() && round == NEAREST);
    let kernel = fast.unwrap_or_else(|| {
        style.kernel(move |values| {
            let bits = exact(format, values, round);
            if style.ftz && scales && bits & !format.sign() == format.least_normal() {
                // It is flushed if it got here only by rounding as a subnormal, which twice it does not.
                let doubled = exact(format, [2.0 * values[0], values[1], 2.0 * values[2]], round);
                if doubled & !format.sign() < 2 * format.least_normal() {
                    return bits & format.sign();
                }
            }
            if format != Format::F64 {
                return bits;
            }
            let operands = [0, 1, 2].map(|at| {
                order
                    .get(at)
                    .map_or(0, |&operand| values[operand].to_bits())
            });
            with_payload(f64::from_bits(bits), operands)
        })
    });
    d.simple(Flow::All, style.ty, &[style.ty; 3][..order.len()], kernel)
}

/// The lesser or greater of two numbers, where -0 is less than +0 and a number beats a NaN.
pub fn extreme_of(format: Format, a: u64, b: u64, is_max: bool) -> u64 {
    let (x, y) = (format.decode(a), format.decode(b));
    match (x.is_nan(), y.is_nan()) {
        (true, true) if format == Format::F64 => b | QUIET,
        (true, true) => format.nan(),
        (false, true) => a,
        (false, false) if x.total_cmp(&y).is_gt() == is_max => a,
        _ => b,
    }
}

/// `min` and `max`.
pub fn extreme(d: &mut Decoder) -> Decoded {
    let (
        Style {
            ty, format, ftz, ..
        },
        is_max,
    ) = (Style::take(d)?, d.opcode == "max");
    let (keeps_nan, xor_sign, abs) = (d.has("NaN"), d.has("xorsign"), d.has("abs"));
    let count = if d.remaining().len() > 3 { 3 } else { 2 };
    let keep = if abs { format.sign() - 1 } else { u64::MAX };
    let kernel = elementwise(ty.paired, ty.bits, move |values| {
        let is_nan = |&bits: &u64| format.decode(bits).is_nan();
        let operands = values[..count]
            .iter()
            .map(|&bits| format.flush(bits, ftz) & keep);
        match operands
            .reduce(|a, b| extreme_of(format, a, b, is_max))
            .unwrap_or(0)
        {
            _ if keeps_nan && values[..count].iter().any(is_nan) => format.nan(),
            bits if xor_sign && !is_nan(&bits) => bits | (values[0] ^ values[1]) & format.sign(),
            bits => bits,
        }
    });
    d.simple(Flow::All, ty, &[ty; 3][..count], kernel)
}

/// `abs`, `neg` and `copysign`.
pub fn sign(d: &mut Decoder) -> Decoded {
    let Style {
        ty, format, ftz, ..
    } = Style::take(d)?;
    let sign = format.sign();
    if d.opcode == "copysign" {
        return d.simple(
            Flow::Bits,
            ty,
            &[ty, ty],
            vector(move |[a, b, ..]| a & sign | b & !sign),
        );
    }
    let negates = d.opcode == "neg";
    let kernel = elementwise(ty.paired, ty.bits, move |[a, ..]| {
        match format.flush(a, ftz) {
            a if format.decode(a).is_nan() => {
                if format == Format::F64 {
                    a | QUIET
                } else {
                    format.nan()
                }
            }
            a if negates => a ^ sign,
            a => a & !sign,
        }
    });
    d.simple(Flow::All, ty, &[ty], kernel)
}

/// The instructions that exist only as approximations. These are closer than the GPU's.
pub fn approximate(d: &mut Decoder) -> Decoded {
    d.choose(&[("approx", ())])?;
    let style = Style::take(d)?;
    let function: fn(f64) -> f64 = match d.opcode {
        "rsqrt" => |x| x.sqrt().recip(),
        "sin" => f64::sin,
        "cos" => f64::cos,
        "lg2" => f64::log2,
        "ex2" => f64::exp2,
        _ => f64::tanh,
    };
    d.simple(
        Flow::All,
        style.ty,
        &[style.ty],
        style.kernel(move |[a, ..]| style.format.encode(function(a), NEAREST)),
    )
}

/// `testp`.
pub fn classify(d: &mut Decoder) -> Decoded {
    let Style { ty, format, .. } = Style::take(d)?;
    // One bit each for: normal or zero, subnormal, infinite, NaN.
    let classes: u64 = d.choose(&[
        ("finite", 3),
        ("infinite", 4),
        ("number", 7),
        ("notanumber", 8),
        ("normal", 1),
        ("subnormal", 2),
    ])?;
    let kernel = scalar(move |[a, ..]| match format.decode(a) {
        value if value.is_nan() => classes >> 3,
        value if value.is_infinite() => classes >> 2,
        _ => classes >> u32::from(format.is_subnormal(a)),
    });
    d.simple(Flow::All, Ty::PRED, &[ty], kernel)
}
