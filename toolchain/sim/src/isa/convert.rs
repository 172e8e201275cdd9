//! `cvt`.

use rustc_apfloat::Round;

use super::float::Style;
use super::lanes::{Flow, scalar, vector};
use super::number::{Format, NEAREST, ROUNDINGS, round_to_integer};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

const TO_INTEGER: [(&str, Round); 4] = [
    ("rni", NEAREST),
    ("rzi", Round::TowardZero),
    ("rmi", Round::TowardNegative),
    ("rpi", Round::TowardPositive),
];

pub fn convert(d: &mut Decoder) -> Decoded {
    let (to, from) = (d.ty()?, d.ty()?);
    if [to, from].iter().any(|ty| !(8..=64).contains(&ty.bits)) {
        return Err("it takes types of 8 to 64 bits".into());
    }
    let (flow, kernel) = match (to.format(), from.format()) {
        (None, None) if d.has("sat") => (
            Flow::All,
            scalar(move |[a, ..]| to.saturate(from.integer(a))),
        ),
        (None, None) => (Flow::Bits, vector(move |[a, ..]| to.extend(from.extend(a)))),
        (Some(format), None) => {
            let (style, round) = (Style::of(d, to)?, d.choose(&ROUNDINGS[..4])?);
            (
                Flow::All,
                scalar(move |[a, ..]| style.output(format.integer(from.integer(a), round))),
            )
        }
        (None, Some(format)) => {
            let (style, round) = (Style::of(d, from)?, d.choose(&TO_INTEGER)?);
            let nan = if format == Format::F64 || to.bits == 64 {
                to.extend(1 << (to.bits - 1))
            } else {
                0
            };
            (
                Flow::All,
                scalar(move |[a, ..]| match style.input(a) {
                    value if value.is_nan() => nan,
                    value => to.saturate(round_to_integer(value, round) as i128),
                }),
            )
        }
        (Some(_), Some(source)) => return between_floats(d, to, from, source),
    };
    d.simple(flow, to, &[from], kernel)
}

fn between_floats(d: &mut Decoder, to: Ty, from: Ty, source: Format) -> Decoded {
    let mut style = Style::of(d, to)?;
    let (target, finite) = (style.format, d.has("satfinite"));
    let (whole, round) = (d.pick(&TO_INTEGER), d.pick(&ROUNDINGS).unwrap_or(NEAREST));
    // `.ftz` concerns `f32` values only.
    let flushes = style.ftz && source == Format::F32;
    style.ftz &= target == Format::F32;
    let is_ftz = flushes || style.ftz;
    let is_copy = source == target && whole.is_none() && style.is_plain();
    let step = if target == Format::TF32 { 1 << 13 } else { 1 };
    let each = move |a: u64| {
        let value = source.decode(source.flush(a, flushes));
        let value = whole.map_or(value, |round| round_to_integer(value, round));
        style.output(match (source, target) {
            _ if is_copy => a,
            (Format::BF16, Format::F32) if !is_ftz => a << 16,
            (Format::F32, Format::F64) if value.is_nan() && is_ftz => {
                source.nan_as(source.nan(), target)
            }
            (Format::F64, _) | (_, Format::F64) if value.is_nan() => source.nan_as(a, target),
            (_, Format::TF32) if value.is_nan() && round == Round::NearestTiesToAway => {
                (a & !(step - 1)) - step * u64::from(finite)
            }
            _ if value.is_nan() => target.nan(),
            _ => match target.encode(value, round) {
                bits if finite && bits & !target.sign() == target.infinity() => bits - step,
                bits => bits,
            },
        })
    };
    let (to_bits, from_bits, mask) = (
        to.element().bits,
        from.element().bits,
        from.element().mask(),
    );
    match (to.paired, from.paired) {
        (true, false) => d.simple(
            Flow::All,
            to,
            &[from, from],
            scalar(move |[a, b, ..]| each(a) << to_bits | each(b)),
        ),
        (true, true) => d.simple(
            Flow::All,
            to,
            &[from],
            scalar(move |[a, ..]| each(a >> from_bits) << to_bits | each(a & mask)),
        ),
        (false, false) => d.simple(Flow::All, to, &[from], scalar(move |[a, ..]| each(a))),
        (false, true) => Err("a pair converts only to a pair".into()),
    }
}
