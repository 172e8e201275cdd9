//! The collectives and the building blocks, against plain Rust, on whichever device the machine has.

mod collectives;
mod huge;
mod matrices;
mod rows;
mod sizes;
mod vectors;

use std::fmt::Debug;

use bytemuck::Pod;
use cpu::Result;
use fastrand::Rng;
use warpsmith::{Buffer, Device, Kernels, Plain, Slice, SliceMut};

fn open() -> Result<Kernels> {
    Ok(cpu::load(&Device::open()?)?)
}

/// Elements that start at a random alignment, between guards that nothing may change.
struct Placed<T> {
    buffer: Buffer<T>,
    start: usize,
    len: usize,
}

impl<T: Plain + Pod + Debug> Placed<T> {
    const GUARD: usize = 5;

    /// All bits set, which is a NaN in every float.
    fn poison() -> T {
        bytemuck::pod_read_unaligned(&vec![0xff; size_of::<T>()])
    }

    fn input(kernels: &Kernels, random: &mut Rng, elements: &[T]) -> Result<Self> {
        let start = if random.bool() { 0 } else { random.usize(..16) };
        Self::at(kernels, start, elements)
    }

    fn at(kernels: &Kernels, start: usize, elements: &[T]) -> Result<Self> {
        let guard = |len| vec![Self::poison(); len];
        let all = [&guard(start), elements, &guard(Self::GUARD)].concat();
        let (buffer, len) = (kernels.device().upload(&all)?, elements.len());
        Ok(Self { buffer, start, len })
    }

    fn output(kernels: &Kernels, random: &mut Rng, len: usize) -> Result<Self> {
        Self::input(kernels, random, &vec![Self::poison(); len])
    }

    fn get(&self) -> Slice<'_, T> {
        self.buffer.slice(self.start..self.start + self.len)
    }

    fn get_mut(&mut self) -> SliceMut<'_, T> {
        self.buffer.slice_mut(self.start..self.start + self.len)
    }

    fn read(&self) -> Result<Vec<T>> {
        let mut guards = self.buffer.to_vec()?;
        let elements = guards.drain(self.start..self.start + self.len).collect();
        assert!(
            bits(&guards).iter().all(|&byte| byte == 0xff),
            "written out of bounds: {guards:?}"
        );
        Ok(elements)
    }
}

fn bits<T: Pod>(elements: &[T]) -> &[u8] {
    bytemuck::cast_slice(elements)
}

/// Like `assert_eq!`, but shows only the first difference.
#[track_caller]
fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T], case: impl Debug) {
    assert_eq!(found.len(), expected.len(), "the length, for {case:?}");
    if let Some(i) = (0..found.len()).find(|&i| found[i] != expected[i]) {
        assert_eq!(found[i], expected[i], "element {i}, for {case:?}");
    }
}

/// The results of combining each prefix of `input`, from the empty one to the whole.
fn prefixes<T: Copy>(input: &[T], identity: T, op: impl Fn(T, T) -> T) -> Vec<T> {
    let mut results = vec![identity];
    for (i, &element) in input.iter().enumerate() {
        results.push(op(results[i], element));
    }
    results
}

/// A size up to `most`, as likely to be small as large.
fn size(random: &mut Rng, most: usize) -> usize {
    (most as f64).powf(random.f64()) as usize
}
