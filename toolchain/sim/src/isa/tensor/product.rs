//! `mma` and `wgmma` with `f32` sums. Either way a warp adds a product to 16 rows of sums.
//!
//! One instruction's exact products and the old sum are added, and the total is cut toward zero. A
//! GPU also cuts each term, so the last bits differ.

use smallvec::SmallVec;

use super::copy::Piece;
use super::groups::{Family, commit_or_wait};
use super::{Agent, swizzled, together};
use crate::check::poison::{Poison, Source};
use crate::isa::lanes::vectorized;
use crate::isa::memory::{results, values};
use crate::isa::number::Format;
use crate::machine::{Cx, Intent, Reg, Src, Stop, lanes};
use crate::memory::SHARED_WINDOW;
use crate::program::{Decoded, Decoder};
use crate::ptx::{Operand, Ty};

/// The rows of A or the columns of B, which are its lines.
struct Factor {
    lines: usize,
    /// By depth, then by line.
    values: Vec<f64>,
    /// For each line, whether part of it is undefined.
    poison: Vec<Option<Poison>>,
}

/// One instruction's shape and the type of its factors.
#[derive(Clone, Copy)]
struct Shape {
    format: Format,
    n: usize,
    k: usize,
}

impl Shape {
    /// `None` for the forms that the simulator lacks.
    fn take(d: &mut Decoder, m: &str) -> Option<Self> {
        let (n, k) = d.take(|word| {
            let (n, k) = word.strip_prefix(m)?.strip_prefix('n')?.split_once('k')?;
            Some((n.parse().ok()?, k.parse().ok()?))
        })?;
        let [sums, a, b] = [d.ty(), d.ty(), d.ty()].map(|ty| ty.ok()?.format());
        let shape = Self { format: a?, n, k };
        let is_known = matches!(
            (a?, k),
            (Format::F16 | Format::BF16, 8 | 16) | (Format::TF32, 4 | 8)
        );
        (is_known && a == b && sums == Some(Format::F32) && n % 8 == 0 && n <= 256).then_some(shape)
    }

    fn element_bytes(self) -> usize {
        if self.format == Format::TF32 { 4 } else { 2 }
    }

    /// How many 16-byte pieces a line has.
    fn pieces(self) -> usize {
        self.k * self.element_bytes() / 16
    }

    fn factor(self, lines: usize) -> Factor {
        Factor {
            lines,
            values: vec![0.0; self.k * lines],
            poison: vec![None; lines],
        }
    }

    fn elements(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        bytes
            .chunks(self.element_bytes())
            .map(move |bytes| match *bytes {
                [a, b, c, d] => f32::from_bits(u32::from_le_bytes([a, b, c, d]) & !0x1fff).into(),
                _ => self
                    .format
                    .decode(u64::from(bytes[0]) | u64::from(bytes[1]) << 8),
            })
    }

    /// A factor of 8 or 16 lines. Four lanes share a line, and registers go down, then along.
    fn in_registers(self, cx: &Cx, registers: &[Src], lines: usize) -> Factor {
        let (mut factor, per_word) = (self.factor(lines), 4 / self.element_bytes());
        for (at, &register) in registers.iter().enumerate() {
            for (lane, &word) in cx.read(register).iter().enumerate() {
                let line = lane / 4 + 8 * (at % (lines / 8));
                let depth = (lane % 4 + 4 * (at / (lines / 8))) * per_word;
                for (depth, value) in (depth..).zip(self.elements(&word.to_le_bytes()[..4])) {
                    factor.values[depth * lines + line] = value;
                }
                let poison = cx.poison(register, lane);
                factor.poison[line] = factor.poison[line].or((poison.bits != 0).then_some(poison));
            }
        }
        factor
    }

    /// Some `lines` of the matrix that a descriptor names. Its pieces run along a line, or across
    /// eight lines if it is `transposed`.
    fn in_shared(
        self,
        cx: &mut Cx,
        descriptor: u64,
        transposed: bool,
        lines: std::ops::Range<usize>,
    ) -> Result<Factor, Stop> {
        let [start, leading, stride] = [0, 16, 32].map(|bit| (descriptor >> bit & 0x3fff) << 4);
        let width = [16, 128, 64, 32][(descriptor >> 62) as usize];
        // The first line and depth of each piece.
        let places: Vec<_> = match transposed {
            false => (0..self.pieces())
                .flat_map(|piece| {
                    lines
                        .clone()
                        .map(move |line| (line, piece * self.k / self.pieces()))
                })
                .collect(),
            true => (0..self.k)
                .flat_map(|depth| lines.clone().step_by(8).map(move |line| (line, depth)))
                .collect(),
        };
        let offset = |&(line, depth): &(usize, usize)| {
            let (line, depth, bytes) = (line as u64, depth as u64, self.element_bytes() as u64);
            match (transposed, width) {
                (false, 16) => line / 8 * stride + line % 8 * 16 + depth * bytes / 16 * leading,
                (false, _) => line / 8 * stride + line % 8 * width + depth * bytes,
                (true, 16) => line / 8 * stride + depth % 8 * 16 + depth / 8 * leading,
                (true, _) => {
                    line * 2 / width * leading
                        + line * 2 % width
                        + depth % 8 * width
                        + depth / 8 * stride
                }
            }
        };

        let mut factor = self.factor(lines.len());
        let agent = Some(Agent::Products(cx.warp.index).number());
        for batch in places.chunks(32) {
            let address = |at: usize| {
                SHARED_WINDOW | swizzled(start + offset(&batch[at % batch.len()]), width)
            };
            let mask = u32::MAX >> (32 - batch.len());
            let found = cx.access(
                &std::array::from_fn(address),
                mask,
                Intent {
                    agent,
                    ..Intent::new(16, 0)
                },
            )?;
            for (lane, &(line, depth)) in batch.iter().enumerate() {
                let mut piece = Piece::ZEROS;
                // SAFETY: that lane made the access.
                unsafe { piece.read(0, 16, &found, lane) };
                for (at, value) in self.elements(&piece.data).enumerate() {
                    let (line, depth) = if transposed {
                        (line + at, depth)
                    } else {
                        (line, depth + at)
                    };
                    factor.values[depth * factor.lines + line - lines.start] = value;
                    if piece.written[at * self.element_bytes()] == 0 {
                        let poison = Poison::new(u64::MAX, cx.site(), Source::Shared);
                        factor.poison[line - lines.start] = Some(poison);
                    }
                }
            }
        }
        Ok(factor)
    }
}

/// `sums = sign·a·b + old`. A sum that nothing undefined went into gets the poison `otherwise`.
fn accumulate(
    cx: &mut Cx,
    (a, b, sign): (&Factor, &Factor, f64),
    old: Option<&[Src]>,
    sums: &[Reg],
    otherwise: Option<Poison>,
) {
    let mut products = vec![0.0; 16 * b.lines];
    vectorized(
        #[inline(always)]
        || {
            for (a, b_values) in a.values.chunks(16).zip(b.values.chunks(b.lines)) {
                for (&a, row) in a.iter().zip(products.chunks_mut(b.lines)) {
                    row.iter_mut()
                        .zip(b_values)
                        .for_each(|(sum, b)| *sum += sign * a * b);
                }
            }
        },
    );
    let all_defined = a.poison.iter().chain(&b.poison).all(Option::is_none);
    for (at, &register) in sums.iter().enumerate() {
        let place = |lane: usize| {
            (
                lane / 4 + 4 * (at & 2),
                8 * (at / 4) + 2 * (lane % 4) + at % 2,
            )
        };
        let old = old.map(|old| old[at]);
        let row = std::array::from_fn(|lane| {
            let old = old.map_or(0.0, |old| f32::from_bits(cx.read(old)[lane] as u32));
            toward_zero(products[place(lane).0 * b.lines + place(lane).1] + f64::from(old))
        });
        let mut poisons = [otherwise; 32];
        let suspects = if all_defined {
            old.map_or(0, |old| cx.poisoned(old))
        } else {
            u32::MAX
        };
        for lane in lanes(suspects) {
            let carried = old.map(|old| cx.poison(old, lane));
            let carried =
                carried.filter(|it| it.bits != 0 && !matches!(it.source, Source::Product(_)));
            let undefined = a.poison[place(lane).0]
                .or(b.poison[place(lane).1])
                .or(carried);
            let spread = |poison| Poison {
                bits: u64::MAX,
                computed: true,
                ..poison
            };
            poisons[lane] = undefined.map(spread).or(otherwise);
        }
        cx.write(register, &row);
        for (lane, poison) in poisons.into_iter().enumerate() {
            poison
                .into_iter()
                .for_each(|poison| cx.set_poison(register, lane, poison));
        }
    }
}

fn toward_zero(sum: f64) -> u64 {
    let nearest = sum as f32;
    let too_large = nearest.is_finite() && f64::from(nearest).abs() > sum.abs();
    if sum.is_nan() {
        Format::F32.nan()
    } else {
        u64::from(nearest.to_bits() - u32::from(too_large))
    }
}

fn registers(d: &mut Decoder, count: usize) -> Decoded<SmallVec<Src, 4>> {
    let list = d.list()?;
    if list.len() != count {
        return Err(format!("an operand needs {count} registers"));
    }
    values(d, list, Ty::B32)
}

fn sums(d: &mut Decoder, shape: Shape) -> Decoded<SmallVec<Reg, 4>> {
    let list = d.list()?;
    if list.len() != shape.n / 2 {
        return Err(format!("the sums need {} registers", shape.n / 2));
    }
    results(d, list, Ty::B32)
}

/// `mma`.
pub fn warp(d: &mut Decoder) -> Decoded {
    d.ignore(&["row", "col"]);
    let Some(shape) = Shape::take(d, "m16").filter(|shape| shape.n == 8 && d.has("f32")) else {
        return crate::isa::lacking(d);
    };
    let sums = sums(d, shape)?;
    let (a, b) = (
        registers(d, 2 * shape.pieces())?,
        registers(d, shape.pieces())?,
    );
    let old = registers(d, 4)?;
    together(d, move |cx| {
        let (a, b) = (
            shape.in_registers(cx, &a, 16),
            shape.in_registers(cx, &b, 8),
        );
        accumulate(cx, (&a, &b, 1.0), Some(&old), &sums, None);
        Ok(())
    });
    Ok(())
}

/// Every instruction that begins with `wgmma`.
pub fn warpgroup(d: &mut Decoder) -> Decoded {
    if d.has("fence") {
        together(d, |_| Ok(()));
        return Ok(());
    }
    if commit_or_wait(d, Family::Products)? {
        return Ok(());
    }
    d.choose(&[("mma_async", ())])?;
    let Some(shape) = Shape::take(d, "m64").filter(|shape| shape.pieces() == 2 && shape.n > 0)
    else {
        return crate::isa::lacking(d);
    };
    let sums = sums(d, shape)?;
    let old = Vec::from_iter(sums.iter().map(|&sum| Src::from(sum).with_width(32)));
    let a_in_registers = matches!(d.remaining(), [Operand::List(_), ..]);
    let a = if a_in_registers {
        registers(d, 4)?
    } else {
        [d.src(Ty::B64)?][..].into()
    };
    let (b, adds) = (d.src(Ty::B64)?, d.src(Ty::PRED)?);
    let sign = if d.literal()? == d.literal()? {
        1.0
    } else {
        -1.0
    };
    let can_transpose = shape.element_bytes() == 2;
    let a_transposed = can_transpose && !a_in_registers && d.literal()? != 0;
    let b_transposed = can_transpose && d.literal()? != 0;

    together(d, move |cx| {
        let top = 16 * usize::from(cx.warp.index % 4);
        let a = match a_in_registers {
            true => shape.in_registers(cx, &a, 16),
            false => shape.in_shared(cx, cx.read(a[0])[0], a_transposed, top..top + 16)?,
        };
        let b = shape.in_shared(cx, cx.read(b)[0], b_transposed, 0..shape.n)?;
        let in_flight = Poison::new(u64::MAX, cx.site(), Source::Product(cx.common.time));
        let old = (cx.test(adds) != 0).then_some(&old[..]);
        accumulate(
            cx,
            (&a, &b, sign),
            old,
            &sums,
            cx.launch.checks.then_some(in_flight),
        );
        Ok(())
    });
    Ok(())
}
