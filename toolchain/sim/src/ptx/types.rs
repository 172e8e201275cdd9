//! PTX's fundamental types.

use crate::isa::number::Format;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Bits,
    Unsigned,
    Signed,
    Float(Format),
    Predicate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ty {
    pub class: Class,
    /// The width of the whole value.
    pub bits: u32,
    /// Whether it packs two elements, as `f16x2` does.
    pub paired: bool,
}

impl Ty {
    pub const PRED: Ty = Ty::new(Class::Predicate, 1);
    pub const B32: Ty = Ty::new(Class::Bits, 32);
    pub const B64: Ty = Ty::new(Class::Bits, 64);

    pub const fn new(class: Class, bits: u32) -> Self {
        Self {
            class,
            bits,
            paired: false,
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let element = name.trim_suffix("x2");
        let float = |format, bits| Self::new(Class::Float(format), bits);
        let ty = match element {
            "pred" => Self::PRED,
            "e4m3" => float(Format::E4M3, 8),
            "e5m2" => float(Format::E5M2, 8),
            "f16" => float(Format::F16, 16),
            "bf16" => float(Format::BF16, 16),
            "tf32" => float(Format::TF32, 32),
            "f32" => float(Format::F32, 32),
            "f64" => float(Format::F64, 64),
            "b128" => Self::new(Class::Bits, 128),
            _ => match element.split_at_checked(1)? {
                (letter @ ("b" | "u" | "s"), bits @ ("8" | "16" | "32" | "64")) => {
                    let class = match letter {
                        "b" => Class::Bits,
                        "u" => Class::Unsigned,
                        _ => Class::Signed,
                    };
                    Self::new(class, bits.parse().ok()?)
                }
                _ => return None,
            },
        };
        if element.len() == name.len() {
            return Some(ty);
        }
        (8..=32).contains(&ty.bits).then_some(Self {
            bits: 2 * ty.bits,
            paired: true,
            ..ty
        })
    }

    /// The type of each half of a pair, or this type.
    pub fn element(self) -> Self {
        Self::new(self.class, self.bits >> u32::from(self.paired))
    }

    pub fn bytes(self) -> u32 {
        self.bits.div_ceil(8)
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    pub fn format(self) -> Option<Format> {
        match self.class {
            Class::Float(format) => Some(format),
            _ => None,
        }
    }

    /// The bits of a register that hold the value. The others are arbitrary.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> 64u32.saturating_sub(self.bits)
    }

    /// The value in a register, extended to 64 bits as its signedness says.
    #[inline]
    pub fn extend(self, value: u64) -> u64 {
        let sign = u64::from(self.is_signed()) << (self.bits.min(64) - 1);
        ((value & self.mask()) ^ sign).wrapping_sub(sign)
    }

    /// The integer in a register.
    pub fn integer(self, value: u64) -> i128 {
        let value = self.extend(value);
        if self.is_signed() {
            (value as i64).into()
        } else {
            value.into()
        }
    }

    /// The nearest integer that this type holds.
    pub fn saturate(self, value: i128) -> u64 {
        let max = i128::from(self.mask() >> u32::from(self.is_signed()));
        value.clamp(if self.is_signed() { -max - 1 } else { 0 }, max) as u64
    }
}
