//! The inputs: every edge case, and then seeded random values.

use fastrand::Rng;

/// A type whose values a suite is tried on.
pub trait Input: Copy {
    /// The values at which operations change their behaviour.
    fn edges() -> Vec<Self>;

    /// A value of any magnitude.
    fn random(rng: &mut Rng) -> Self;

    /// The edges, and as many random values again, or at least 96.
    fn samples() -> Vec<Self> {
        let (mut samples, mut rng) = (Self::edges(), Rng::with_seed(4));
        samples.extend((0..samples.len().clamp(96, 512)).map(|_| Self::random(&mut rng)));
        samples
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Input for $ty {
            fn edges() -> Vec<Self> {
                let (width, half) = (i128::from(Self::BITS), 1 << (Self::BITS - 1));
                let small = [0, 1, 2, 3, 10, -1, -2, -10, width - 1, width, width + 1];
                let limits = [half, half ^ 1, i128::wrapping_sub(half, 1)];
                // Where a narrower integer or a float runs out of bits.
                let steps = [24, 32, 53, 64].map(|bits| 1 << bits);
                let around = steps.into_iter().flat_map(|step| [step - 1, step, step + 1]);
                let all = small.into_iter().chain(limits).chain(around);
                let distinct: std::collections::BTreeSet<_> = all.map(|it| it as Self).collect();
                distinct.into_iter().collect()
            }

            fn random(rng: &mut Rng) -> Self {
                let shift = if rng.bool() { 0 } else { rng.u32(..Self::BITS) };
                rng.u128(..) as Self >> shift
            }
        }
    )*};
}

integers!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

macro_rules! floats {
    ($($ty:ident),*) => {$(
        impl Input for $ty {
            fn edges() -> Vec<Self> {
                let two: Self = 2.0;
                let (tiny, integers_only) = (Self::from_bits(1), 1.0 / Self::EPSILON);
                let signalling = Self::from_bits((Self::NAN.to_bits() + Self::INFINITY.to_bits()) / 2 + 1);
                let special = [0.0, tiny, Self::MIN_POSITIVE, Self::MAX, Self::INFINITY, Self::NAN, signalling];
                let halves = [$ty::next_down(0.5), 0.5, 1.5, 2.5, integers_only - 0.5, integers_only + 1.0];
                // The square of the first, less the second, is 0 in `f32` unless it is fused.
                let others = [1.0 + two.powi(-12), 1.0 + two.powi(-11), 1.0, 3.0, 300.0, 1e10];
                let powers = [31, 32, 63, 64, 127].map(|exponent| two.powi(exponent));
                let all = special.into_iter().chain(halves).chain(others).chain(powers);
                all.flat_map(|it| [it, -it]).collect()
            }

            fn random(rng: &mut Rng) -> Self {
                match rng.bool() {
                    true => Self::from_bits(rng.u64(..) as _),
                    false => (rng.$ty() - 0.5) * $ty::powi(2.0, rng.i32(-4..20)),
                }
            }
        }
    )*};
}

floats!(f32, f64);

impl Input for bool {
    fn edges() -> Vec<Self> {
        vec![false, true]
    }

    fn random(rng: &mut Rng) -> Self {
        rng.bool()
    }
}

impl Input for char {
    fn edges() -> Vec<Self> {
        "\0 7aZ\u{7f}\u{80}ßé\u{7ff}\u{800}\u{d7ff}\u{e000}\u{ffff}\u{10000}\u{10ffff}"
            .chars()
            .collect()
    }

    fn random(rng: &mut Rng) -> Self {
        rng.char(..)
    }
}

impl<A: Input> Input for (A,) {
    fn edges() -> Vec<Self> {
        A::edges().into_iter().map(|a| (a,)).collect()
    }

    fn random(rng: &mut Rng) -> Self {
        (A::random(rng),)
    }
}

impl<A: Input, B: Input> Input for (A, B) {
    fn edges() -> Vec<Self> {
        let pairs = |a| B::edges().into_iter().map(move |b| (a, b));
        A::edges().into_iter().flat_map(pairs).collect()
    }

    fn random(rng: &mut Rng) -> Self {
        (A::random(rng), B::random(rng))
    }
}
