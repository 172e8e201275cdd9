//! Applies a function of one lane's values to a warp.

use crate::machine::{Mask, Reg, Row, Src, lanes};

/// How undefined bits of the sources reach the result.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    /// Bits are moved or combined one by one.
    Bits,
    /// A bit affects those above it.
    Carries,
    /// A bit affects all.
    All,
}

#[derive(Clone, Copy)]
pub struct Operands {
    pub dst: Reg,
    pub src: [Src; 4],
}

pub struct Alu {
    pub kernel: Box<dyn Lanes>,
    pub operands: Operands,
    pub flow: Flow,
}

pub trait Lanes: Send + Sync {
    fn run(&self, registers: &mut [Row], constants: &[Row], operands: &Operands, mask: Mask);
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// Runs `f`, which should be `#[inline(always)]`, with the vector instructions that this CPU has.
#[inline(always)]
pub fn vectorized<T>(f: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<T>(f: impl FnOnce() -> T) -> T {
            f()
        }
        // SAFETY: the CPU has both features.
        return unsafe { with_avx2(f) };
    }
    f()
}

#[inline(always)]
pub fn blend(register: &mut Row, values: &Row, mask: Mask) {
    if mask == Mask::MAX {
        *register = *values;
    } else {
        blend_some(register, values, mask);
    }
}

#[inline(never)]
fn blend_some(register: &mut Row, values: &Row, mask: Mask) {
    vectorized(
        #[inline(always)]
        || {
            for lane in 0..32 {
                let take = (u64::from(mask) >> lane & 1).wrapping_neg();
                register[lane] = values[lane] & take | register[lane] & !take;
            }
        },
    );
}

struct Vector<F>(F);

impl<F: Fn([u64; 4]) -> u64> Vector<F> {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    unsafe fn all_lanes(
        &self,
        registers: &mut [Row],
        constants: &[Row],
        operands: &Operands,
        mask: Mask,
    ) {
        let [a, b, c, d] = &operands.src;
        let (a, b) = (a.of(registers, constants), b.of(registers, constants));
        let (c, d) = (c.of(registers, constants), d.of(registers, constants));
        let mut values = [0; 32];
        for lane in 0..32 {
            values[lane] = self.0([a[lane], b[lane], c[lane], d[lane]]);
        }
        blend(&mut registers[operands.dst.0 as usize], &values, mask);
    }
}

impl<F: Fn([u64; 4]) -> u64 + Send + Sync> Lanes for Vector<F> {
    fn run(&self, registers: &mut [Row], constants: &[Row], operands: &Operands, mask: Mask) {
        // SAFETY: `vector` makes this only on a CPU with the features.
        unsafe { self.all_lanes(registers, constants, operands, mask) }
    }
}

struct Scalar(Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>);

impl Lanes for Scalar {
    fn run(&self, registers: &mut [Row], constants: &[Row], operands: &Operands, mask: Mask) {
        for lane in lanes(mask) {
            let values = operands
                .src
                .map(|src| src.of(registers, constants)[lane] & src.mask());
            registers[operands.dst.0 as usize][lane] = self.0(values);
        }
    }
}

/// For a short function without branches. It gets arbitrary upper bits, and inactive lanes too.
pub fn vector(f: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Box<dyn Lanes> {
    #[cfg(target_arch = "x86_64")]
    if !has_avx2() {
        return scalar(f);
    }
    Box::new(Vector(f))
}

/// For any other function. It gets active lanes only, with values cut to their types' widths.
pub fn scalar(f: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Box<dyn Lanes> {
    Box::new(Scalar(Box::new(f)))
}

/// Applies `f` to both halves of values of `bits` bits if they are `paired`.
pub fn elementwise(
    paired: bool,
    bits: u32,
    f: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
) -> Box<dyn Lanes> {
    let (half, mask) = (bits / 2, u64::MAX >> (64 - (bits / 2).clamp(1, 64)));
    let f: Box<dyn Fn([u64; 4]) -> u64 + Send + Sync> = Box::new(f);
    if !paired {
        return Box::new(Scalar(f));
    }
    scalar(move |values| {
        f(values.map(|value| value & mask)) & mask | f(values.map(|value| value >> half)) << half
    })
}
