//! Division by a number that the host knows, in three instructions rather than twenty.

use cuda_std::Plain;

/// A number from 1 to 2^31, with its reciprocal rounded up to 32 significant bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(C)]
pub(super) struct Divisor {
    value: u32,
    reciprocal: u32,
    shift: u32,
}

impl Divisor {
    /// 0 counts as 1.
    pub fn new(value: u32) -> Self {
        let value = value.max(1);
        let shift = value.next_power_of_two().ilog2();
        Self {
            value,
            reciprocal: (1u64 << (31 + shift)).div_ceil(value.into()) as u32,
            shift,
        }
    }

    #[inline(always)]
    pub fn get(self) -> u32 {
        self.value
    }

    /// The quotient and the remainder of a number below 2^31. For those, the reciprocal's error adds
    /// less than `1 / value`, which never reaches the next integer.
    #[inline(always)]
    pub fn divide(self, number: u32) -> (u32, u32) {
        let (_, high) = (2 * number).carrying_mul(self.reciprocal, 0);
        let quotient = high >> self.shift;
        (quotient, number - quotient * self.value)
    }
}

#[cfg(test)]
mod tests {
    use super::Divisor;

    #[test]
    fn it_is_exact_on_both_sides_of_a_multiple() {
        const LIMIT: u32 = 1 << 31;
        let near_powers =
            (1..32).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << (bits - 1)) + 1]);
        for value in (1..5000).chain(near_powers) {
            let last = (LIMIT - 1) / value * value;
            for number in [0, value - 1, value, last.max(1) - 1, last, LIMIT - 1] {
                let (number, divisor) = (number.min(LIMIT - 1), Divisor::new(value));
                assert_eq!(divisor.divide(number), (number / value, number % value));
            }
        }
    }
}
