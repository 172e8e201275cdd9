//! Edge and seeded random operands.

use super::forms::{Form, width};

pub const THREADS: usize = 3072;

/// The widths of a floating-point type's exponent and fraction.
pub fn layout(ty: &str) -> Option<(u32, u32)> {
    match ty {
        "f16" => Some((5, 10)),
        "bf16" => Some((8, 7)),
        "f32" => Some((8, 23)),
        "f64" => Some((11, 52)),
        _ => None,
    }
}

/// SplitMix64. The recorded digests depend on this sequence, so no library may change it.
pub struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }
}

pub fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

fn edges(ty: &str) -> Vec<u64> {
    if let Some((exponent, fraction)) = layout(ty) {
        let (unit, bias) = (1u64 << fraction, (1u64 << (exponent - 1)) - 1);
        let (infinity, power) = ((2 * bias + 1) * unit, |n: u64| {
            (bias + n).min(2 * bias) * unit
        });
        let one = power(0);
        let magnitudes = [
            0,
            1,
            unit - 1,
            unit,
            unit + 1,
            one - unit,
            one - 1,
            one,
            one + 1,
            one + unit / 2,
            power(1) + unit / 4,
            power(7),
            power(16) - 1,
            power(31),
            power(32),
            power(63),
            infinity - 1,
            infinity,
            infinity + 1,
            infinity + unit / 2 + unit / 8,
        ];
        return magnitudes
            .into_iter()
            .flat_map(|bits| [bits, bits | unit << exponent])
            .collect();
    }
    match ty {
        "pred" => vec![0, 1],
        "n" => vec![0, 1, 7, 8, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 255],
        _ => {
            let around = [1, 7, 8, 15, 16, 23, 24, 31, 32, 53, 63]
                .map(|bit| [(1 << bit) - 1, 1 << bit, !0 << bit]);
            [0, 3, u64::MAX, 0x0100_0001, 0x0020_0000_0000_0001]
                .into_iter()
                .chain(around.into_iter().flatten())
                .collect()
        }
    }
}

fn random(ty: &str, random: &mut Random, tame: bool) -> u64 {
    let (bits, choice) = (random.next(), random.next());
    match (ty, layout(ty)) {
        ("pred", _) => u64::from(bits % 8 != 0),
        ("n", _) => bits % 70,
        (_, Some((exponent, fraction))) if tame || choice % 4 != 0 => {
            // Near 1, where operands cancel and results need rounding. Some have short fractions, and tie.
            let (reach, bias) = (if tame { 2 } else { 12 }, (1 << (exponent - 1)) - 1);
            let cut = if choice % 4 == 1 {
                (choice >> 8) as u32 % fraction
            } else {
                0
            };
            let field = bias - reach + (choice >> 16) % (2 * reach);
            (bits >> 63) << (exponent + fraction)
                | field << fraction
                | (bits % (1 << fraction)) >> cut << cut
        }
        (_, None) if choice % 4 == 0 => (bits as i64 >> ((choice >> 8) % 64)) as u64,
        _ => bits,
    }
}

/// Four words for each thread: first every pair of edges, then random values. An approximation
/// gets only values near 1, where its error is bounded.
pub fn operands(form: &Form) -> Vec<[u64; 4]> {
    let (mut rows, mut generator, mut stride) = (vec![[0; 4]; THREADS], Random(1), 1);
    for (at, ty) in form
        .operands
        .iter()
        .enumerate()
        .filter(|(_, ty)| width(ty).is_some())
    {
        let element = ty
            .strip_suffix("x2")
            .filter(|element| element.ends_with("16"));
        let (edges, tame) = (edges(element.unwrap_or(ty)), form.is_approximate());
        for (thread, row) in rows.iter_mut().enumerate() {
            let mut pick = |index: usize| match element.unwrap_or(ty) {
                ty if tame
                    || thread >= 1600
                    || at == 0 && thread >= 40 && form.operands.len() == 1 =>
                {
                    random(ty, &mut generator, tame)
                }
                _ if at < 2 => edges[index % edges.len()],
                _ => edges[generator.next() as usize % edges.len()],
            };
            let low = pick(thread / stride);
            row[at] = if element.is_some() {
                low & 0xffff | pick(thread / stride + 7) << 16
            } else {
                low
            };
        }
        stride *= edges.len();
    }
    rows
}
