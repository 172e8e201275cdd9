//! The language's own features, steered by inputs that only the run knows.

use core::hint::black_box;
use core::num::NonZeroU32;
use core::pin::pin;
use core::task::{Context, Poll, Waker};

use differential::{digest, suite};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    Point,
    Circle(f32),
    Box { sides: [u8; 3], open: bool },
    Huge(u128),
    Tagged(Option<NonZeroU32>),
}

#[inline(never)]
fn shape(x: u64) -> Shape {
    match x % 5 {
        0 => Shape::Point,
        1 => Shape::Circle(x as f32),
        2 => Shape::Box {
            sides: [x as u8, 7, (x >> 8) as u8],
            open: x & 8 == 0,
        },
        3 => Shape::Huge(u128::from(x) << 60),
        _ => Shape::Tagged(NonZeroU32::new((x >> 3) as u32)),
    }
}

#[inline(never)]
fn measure(shape: Shape) -> Result<u128, u8> {
    Ok(match shape {
        Shape::Point => Err(1)?,
        Shape::Circle(radius) if radius > 1e9 => Err(2)?,
        Shape::Circle(radius) => (radius * radius) as u128,
        Shape::Box {
            sides: [a, .., c],
            open,
        } => u128::from(a) * u128::from(c) + u128::from(open),
        Shape::Huge(size) => size / 3,
        Shape::Tagged(tag) => tag.ok_or(3)?.get().into(),
    })
}

/// Dense enough for a jump table, and with more than a constant in each arm.
fn step(op: u64, x: u64) -> u64 {
    match op % 12 {
        0 => x / 3,
        1 => x.rotate_left(7),
        2 | 9 => !x,
        3 => x % 1000,
        4 => x.swap_bytes(),
        5 => x.count_ones().into(),
        6 => x.wrapping_mul(x),
        7 => x ^ op,
        8 => x.isqrt(),
        _ => x,
    }
}

suite!(enums(a: u64, b: u64) {
    measure(shape(a)).unwrap_or_else(u128::from);
    shape(a) == shape(b);
    shape(a).partial_cmp(&shape(b));
    step(a, b);
    match u128::from(a) << 64 | u128::from(b) { 0 => 1, 3 => 2, 0x1_0000_0000_0000_0002 => 3, _ => 4u8 };
});

suite!(iterators(a: u64) {
    (0..a % 40).filter(|i| i % 3 != 0).map(|i| i * i).sum::<u64>();
    digest((0..a % 50).rev().step_by(a as usize % 4 + 1).zip(a.to_le_bytes()).skip(1));
    digest(a.to_le_bytes().windows(3).flat_map(|it| it.iter().max().copied()));
    digest(a.to_le_bytes().chunks(a as usize % 3 + 1).map(|it| it.len()).chain(1..=3));
    digest(core::iter::successors(Some(a), |x| x.checked_mul(99)).take_while(|&x| x != 0));
    (0..64).position(|bit| a >> bit & 7 == 5);
    {
        let mut calls = 0;
        let mut count = |x: u64| { calls += x & 1; calls };
        (count(a), count(a >> 1))
    };
    {
        let mut values: [u64; 24] = core::array::from_fn(|i| step(i as u64, a));
        values.sort_unstable();
        (digest(values), values.binary_search(&a).is_ok())
    };
    {
        let twice = async |x: u64| x.rotate_left(2);
        let future = pin!(async { twice(a).await ^ twice(!a).await >> 1 });
        match future.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(value) => Some(value),
            Poll::Pending => None,
        }
    };
});

trait Term {
    fn value(&self, x: u64) -> u64;
}

impl Term for u64 {
    fn value(&self, x: u64) -> u64 {
        self ^ x
    }
}

impl Term for [&dyn Term; 2] {
    fn value(&self, x: u64) -> u64 {
        self[0].value(x).wrapping_mul(self[1].value(x >> 1) | 1)
    }
}

/// A term that is `depth` trait objects deep.
fn nested(inner: &dyn Term, depth: u64, x: u64) -> u64 {
    match depth {
        0 => inner.value(x),
        _ => nested(black_box(&[inner, &depth as &dyn Term]), depth - 1, x),
    }
}

fn fibonacci(n: u64) -> u64 {
    if n < 2 {
        n
    } else {
        fibonacci(n - 1) + fibonacci(n - 2)
    }
}

/// Recursion through two functions, whose frames must outlive the calls below them.
#[inline(never)]
fn down(depth: u64, above: &[u64; 4]) -> u64 {
    let frame = above.map(|it| it.rotate_left(9) ^ depth);
    if depth == 0 {
        frame[0]
    } else {
        across(depth - 1, &frame) ^ frame[depth as usize % 4]
    }
}

#[inline(never)]
fn across(depth: u64, above: &[u64; 4]) -> u64 {
    down(depth, black_box(above)).wrapping_add(above[1])
}

/// The low bits of the addresses of over-aligned variables in `depth` nested frames.
#[inline(never)]
fn misalignment(depth: u64) -> usize {
    #[repr(align(128))]
    struct Aligned;
    let variable = (Aligned, depth);
    let below = if depth == 0 {
        0
    } else {
        misalignment(depth - 1)
    };
    below | (black_box(&raw const variable).addr() % 128)
}

/// Counts its drop.
struct Guard<'a>(&'a core::cell::Cell<u64>, u64);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.update(|log| log * 10 + self.1);
    }
}

suite!(calls(a: u64) {
    nested(&a, a % 12, a);
    black_box::<[&dyn Fn(u64) -> u64; 2]>([&|x| x ^ a, &u64::reverse_bits])[a as usize % 2](5);
    black_box::<[fn(u64, u64) -> u64; 3]>([step, u64::min, |x, y| x | y])[a as usize % 3](a, 77);
    black_box::<fn(u64) -> Shape>(shape)(a) == Shape::Point;
    black_box::<fn(Shape) -> Result<u128, u8>>(measure)(shape(a)).ok();
    black_box::<&dyn core::any::Any>(if a % 3 == 0 { &a } else { &1u8 }).downcast_ref::<u64>().copied();
    fibonacci(a % 12);
    misalignment(a % 4);
    down(a % 61, &[a, 1, 2, 3]);
    {
        let log = core::cell::Cell::new(0);
        let (first, second) = (Guard(&log, 1), Guard(&log, 2));
        drop(if a % 3 == 0 { [first, second] } else { [second, first] });
        log.get()
    };
});

/// Rust passes a small array as one integer of its width, such as 24 or 56 bits.
#[inline(never)]
fn reversed<const N: usize>(mut bytes: [u8; N]) -> [u8; N] {
    bytes.reverse();
    bytes
}

/// The first `N` bytes of `a`, after a direct call and one through a pointer.
fn passed<const N: usize>(a: u128) -> u128 {
    let mut bytes = reversed::<N>(core::array::from_fn(|i| a.to_le_bytes()[i]));
    bytes[0] ^= 1;
    digest(black_box::<fn([u8; N]) -> [u8; N]>(reversed)(bytes))
}

#[inline(never)]
fn mixed(a: i8, b: u128, c: bool, d: (i16, f32)) -> (i128, i8) {
    (
        b as i128 ^ i128::from(a) ^ i128::from(d.0),
        if c { a } else { d.1 as i8 },
    )
}

suite!(odd_widths(a: u128) {
    passed::<1>(a); passed::<3>(a); passed::<5>(a); passed::<6>(a); passed::<7>(a);
    passed::<9>(a); passed::<12>(a); passed::<15>(a); passed::<16>(a);
    mixed(a as i8, a, a & 256 == 0, (a as i16, a as f32));
    black_box::<fn(_, _, _, _) -> _>(mixed)(a as i8, !a, a & 2 == 0, (-3, 1.5));
    // LLVM sums these in closed form, with 33 and 65 bits.
    (0..a as u32 & 0xfff).fold(a as u32, u32::wrapping_add);
    (0..a as u64 & 0x3ff).fold(0u64, |sum, i| sum.wrapping_add(i * i));
});
