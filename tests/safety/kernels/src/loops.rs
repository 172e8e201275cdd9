//! Code that the optimiser rewrites.

use cuda_std::prelude::*;

/// A walk over a slice.
#[derive(Clone, Copy, Debug, Plain)]
pub struct Walk {
    /// Which loop of [`Walk::digest`] runs.
    pub form: u32,
    /// The first index.
    pub first: usize,
    /// What is added to it in each round, wrapping.
    pub step: usize,
    /// The number of rounds.
    pub rounds: usize,
}

impl Walk {
    /// The number of forms.
    pub const FORMS: u32 = 6;

    /// Mixes the values that the walk visits. It also runs on the host.
    pub fn digest(self, values: &[u32]) -> u32 {
        let Self {
            first,
            step,
            rounds,
            ..
        } = self;
        let mut digest = 1u32;
        let mut mix = |value: u32| digest = digest.wrapping_mul(31).wrapping_add(value);
        let at = |i: usize| first.wrapping_add(i.wrapping_mul(step));
        match self.form {
            0 => (0..rounds).for_each(|i| mix(values[at(i)])),
            1 => {
                for i in (0..rounds).rev().step_by(3) {
                    mix(values[at(i)]);
                }
            }
            // The index wraps at 8 bits.
            2 => {
                for i in 0..rounds as u32 {
                    mix(values
                        [(first as u8).wrapping_add((i as u8).wrapping_mul(step as u8)) as usize]);
                }
            }
            // The loop may end before an index is out of bounds.
            3 => {
                for i in 0..rounds {
                    if values[at(i)].is_multiple_of(7) {
                        break;
                    }
                    mix(i as u32);
                }
            }
            // Not every round makes the check.
            4 => {
                for i in 0..rounds {
                    if i > 1 {
                        mix(values[at(i)] ^ values[first]);
                    }
                }
            }
            _ => {
                for (i, value) in values.iter().take(rounds).enumerate() {
                    mix(value ^ values[at(i)]);
                }
            }
        }
        digest
    }
}

/// The digest of each walk.
#[kernel]
pub fn digest(values: &[u32], walks: &[Walk], digests: Each<u32>) {
    for (i, out) in digests {
        *out = walks[i].digest(values);
    }
}

/// Inverse roots of any number, of one that is never tiny, and of one that only looks so.
pub fn roots_of(x: f32) -> [f32; 3] {
    let square = x * x;
    [
        1.0 / x.sqrt(),
        1.0 / (square + 0.01).sqrt(),
        1.0 / (square + 1e-40).sqrt(),
    ]
}

/// [`roots_of`] each value.
#[kernel]
pub fn inverse_roots(values: &[f32], roots: Each<[f32; 3]>) {
    for (i, roots) in roots {
        *roots = roots_of(values[i]);
    }
}

/// Counts the floats whose inverse root differs from its two steps taken apart.
#[kernel]
pub fn count_wrong_inverse_roots(wrong: Cells<u32>) {
    for bits in (thread::rank()..1 << 32).step_by(thread::count()) {
        let x = f32::from_bits(bits as u32);
        let root = core::hint::black_box(core::hint::black_box(x).sqrt());
        let (joined, apart) = (1.0 / x.sqrt(), 1.0 / root);
        if joined.to_bits() != apart.to_bits() && !(joined.is_nan() && apart.is_nan()) {
            wrong[0].fetch_add(1);
        }
    }
}
