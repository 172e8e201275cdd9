//! Floating-point formats, and correctly rounded arithmetic in each.
//!
//! A narrow format computes in `f64`, rounding to odd so that the second rounding is the only one
//! that counts. `f64` itself goes to `rustc_apfloat` for the directed modes.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    E4M3,
    E5M2,
    F16,
    BF16,
    /// An `f32` whose low 13 bits are 0.
    TF32,
    F32,
    F64,
}

pub const NEAREST: Round = Round::NearestTiesToEven;
pub const ROUNDINGS: [(&str, Round); 5] = [
    ("rn", NEAREST),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
    ("rna", Round::NearestTiesToAway),
];

fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub fn round_to_integer(value: f64, round: Round) -> f64 {
    match round {
        Round::NearestTiesToEven => value.round_ties_even(),
        Round::NearestTiesToAway => value.round(),
        Round::TowardZero => value.trunc(),
        Round::TowardNegative => value.floor(),
        Round::TowardPositive => value.ceil(),
    }
}

/// Rounds `near + error` to odd, given that `near` is the nearest `f64` to it.
fn to_odd(near: f64, error: f64) -> f64 {
    match near.to_bits() & 1 {
        0 if error > 0.0 => near.next_up(),
        0 if error < 0.0 => near.next_down(),
        _ => near,
    }
}

fn double(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

impl Format {
    /// The widths of the exponent and the fraction.
    fn layout(self) -> (u32, u32) {
        match self {
            Self::E4M3 => (4, 3),
            Self::E5M2 => (5, 2),
            Self::F16 => (5, 10),
            Self::BF16 => (8, 7),
            Self::TF32 | Self::F32 => (8, 23),
            Self::F64 => (11, 52),
        }
    }

    pub fn sign(self) -> u64 {
        1 << (self.layout().0 + self.layout().1)
    }

    /// The NaN that arithmetic gives.
    pub fn nan(self) -> u64 {
        match self {
            Self::F64 => 0xfff8 << 48,
            Self::TF32 => 0x7fff_e000,
            _ => self.sign() - 1,
        }
    }

    /// A NaN of this format in another, made quiet, with its sign and the top of its payload.
    pub fn nan_as(self, bits: u64, to: Self) -> u64 {
        let payload = (bits << (64 - self.layout().1) | 1 << 63) >> (64 - to.layout().1);
        to.infinity()
            | payload
            | if bits & self.sign() == 0 {
                0
            } else {
                to.sign()
            }
    }

    /// The bits of the least normal number.
    pub fn least_normal(self) -> u64 {
        1 << self.layout().1
    }

    /// The bits of infinity, or for the format that lacks it those of NaN.
    pub fn infinity(self) -> u64 {
        if self == Self::E4M3 {
            0x7f
        } else {
            self.sign() - self.least_normal()
        }
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..self.least_normal()).contains(&(bits & (self.sign() - 1)))
    }

    /// Replaces a subnormal with zero if `ftz` says so.
    pub fn flush(self, bits: u64, ftz: bool) -> u64 {
        if ftz && self.is_subnormal(bits) {
            bits & self.sign()
        } else {
            bits
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F64 => return f64::from_bits(bits),
            Self::F32 | Self::TF32 => return f32::from_bits(bits as u32).into(),
            Self::BF16 => return f32::from_bits((bits as u32) << 16).into(),
            _ => {}
        }
        let ((exponent_bits, fraction_bits), magnitude) = (self.layout(), bits & (self.sign() - 1));
        let exponent = (magnitude >> fraction_bits).max(1);
        let significand = magnitude - ((exponent - 1) << fraction_bits);
        let value = match magnitude.cmp(&self.infinity()) {
            std::cmp::Ordering::Less => {
                significand as f64
                    * two_to(
                        exponent as i32 + 1 - (1 << (exponent_bits - 1)) - fraction_bits as i32,
                    )
            }
            std::cmp::Ordering::Equal if self != Self::E4M3 => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign() == 0 {
            value
        } else {
            -value
        }
    }

    pub fn encode(self, value: f64, round: Round) -> u64 {
        match self {
            Self::F64 => return value.to_bits(),
            _ if value.is_nan() => return self.nan(),
            Self::F32 if round == NEAREST => return (value as f32).to_bits().into(),
            _ => {}
        }
        let sign = if value.is_sign_negative() {
            self.sign()
        } else {
            0
        };
        let (exponent_bits, stored_bits) = self.layout();
        let padding = if self == Self::TF32 { 13 } else { 0 };
        let (fraction_bits, least) = (stored_bits - padding, 2 - (1 << (exponent_bits - 1)));
        let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(least);
        let scaled = round_to_integer(value * two_to(fraction_bits as i32 - exponent), round);
        let magnitude = ((((exponent - least) as u64) << fraction_bits)
            + scaled.abs() as u32 as u64)
            << padding;
        let toward_zero = round == Round::TowardZero
            || round
                == if sign == 0 {
                    Round::TowardNegative
                } else {
                    Round::TowardPositive
                };
        sign | magnitude
            .min(self.infinity() - (u64::from(toward_zero && value.is_finite()) << padding))
    }

    /// Rounds `a * b + c` once.
    pub fn fused(self, a: f64, b: f64, c: f64, round: Round) -> u64 {
        if self == Self::F64 {
            return double(a)
                .mul_add_r(double(b), double(c), round)
                .value
                .to_bits() as u64;
        }
        let product = a * b;
        let sum = if round == Round::TowardNegative {
            -(-product - c)
        } else {
            product + c
        };
        let part = sum - product;
        self.encode(to_odd(sum, (product - (sum - part)) + (c - part)), round)
    }

    pub fn product(self, a: f64, b: f64, round: Round) -> u64 {
        // Adding this zero keeps the sign of a zero product.
        self.fused(
            a,
            b,
            if round == Round::TowardNegative {
                0.0
            } else {
                -0.0
            },
            round,
        )
    }

    pub fn quotient(self, a: f64, b: f64, round: Round) -> u64 {
        if self == Self::F64 && round != NEAREST {
            return double(a).div_r(double(b), round).value.to_bits() as u64;
        }
        self.encode(a / b, round)
    }

    pub fn root(self, a: f64, round: Round) -> u64 {
        let root = a.sqrt();
        if self != Self::F64 {
            return self.encode(root, round);
        }
        // Scaled so that the error of a tiny root's square does not underflow.
        let scale = two_to(if a < 1.0 { 200 } else { 0 });
        let excess = (root * scale).mul_add(root * scale, -a * scale * scale);
        match round {
            Round::TowardPositive if excess < 0.0 => root.next_up(),
            Round::TowardZero | Round::TowardNegative if excess > 0.0 => root.next_down(),
            _ => root,
        }
        .to_bits()
    }

    pub fn integer(self, value: i128, round: Round) -> u64 {
        if let Ok(small) = i32::try_from(value) {
            return self.encode(small.into(), round);
        }
        if self == Self::F64 {
            return Double::from_i128_r(value, round).value.to_bits() as u64;
        }
        let near = value as f64;
        self.encode(to_odd(near, (value - near as i128) as f64), round)
    }
}
