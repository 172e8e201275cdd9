//! Kernels that panic.

#![no_std]

use core::cell::RefCell;
use core::fmt;

use cuda_std::prelude::*;

/// Defines functions of four numbers and an index, each of which panics when the index is 9, and a
/// kernel for each in which only the thread of rank `culprit` gets that index.
macro_rules! panicking {
    ($($name:ident: |$x:ident, $i:ident| $body:expr;)*) => {$(
        /// Evaluates one expression, in one thread.
        #[kernel]
        pub fn $name(x: &[u32], index: usize, culprit: usize, results: Each<u32>) {
            for (rank, result) in results {
                if rank == culprit {
                    *result = native::$name(x, index);
                }
            }
        })*

        /// The same functions, for the host to panic in as well.
        pub mod native {
            use super::*;
            $(
                /// The same expression, on the host.
                pub fn $name($x: &[u32], $i: usize) -> u32 {
                    $body
                }
            )*
        }
    };
}

panicking! {
    index: |x, i| x[i];
    range_start: |x, i| x[i..].len() as u32;
    range_end: |x, i| x[..=i].len() as u32;
    range_order: |x, i| x[i / 3..1].len() as u32;
    copy_lengths: |x, i| {
        let mut copy = [0; 16];
        copy[..i].copy_from_slice(x);
        copy[0]
    };
    unwrap: |x, i| *x.get(i).unwrap();
    expect: |x, i| *x.get(i).expect("an element {} at 100%");
    division: |x, i| x[0] / (i as u32 - 9);
    remainder_overflow: |x, i| (i32::MIN % (i as i32 - 9 - x[0] as i32)) as u32;
    assertion: |x, i| {
        assert!(i < x.len());
        1
    };
    integers: |x, i| panic!("{i} of {} or {:?}; again {i}", x.len(), -(i as i8));
    floats: |x, i| panic!("{} {:?} {} {:?}", i as f32, i as f32, 0.1 * f64::from(x[0]), i as f64 * 1e20);
    equality: |x, i| {
        assert_eq!(x[0] as i16 - 3, i as i16);
        1
    };
    clamp: |x, i| 1f32.clamp(i as f32, x[1] as f32) as u32;
    formatted: |x, i| panic!("{{}} {x:?} {:>6.2} {i:#x} é", i as f32 / 7.0);
    inequality: |x, i| {
        assert_ne!(x, &x[..i - 5], "with a note of {i}");
        1
    };
    error: |x, i| u8::try_from(i * 100 + x.len()).unwrap().into();
    borrowed: |x, i| {
        let cell = RefCell::new(x[0]);
        let _held = (i == 9).then(|| cell.borrow());
        *cell.borrow_mut()
    };
    char_boundary: |x, i| "größengrößen"[..i - 2 - x.len()].len() as u32;
}

/// Every thread reads out of bounds, at an index of its own.
#[kernel]
pub fn everyone(x: &[u32], results: Each<u32>) {
    for (rank, result) in results {
        *result = x[x.len() + rank];
    }
}

/// Thread 37 reads at `index` while the others wait for it at a barrier.
#[kernel]
pub fn before_barrier(x: &[u32], index: usize, results: Each<u32>) {
    let value = x[if thread::rank() == 37 { index } else { 0 }];
    thread::sync_threads();
    results.into_iter().for_each(|(_, result)| *result = value);
}

/// A check whose result nothing uses.
#[kernel]
pub fn unused(x: &[u32], index: usize) {
    let _ = x.get(index).unwrap();
}

struct PanicsWhenShown(usize);

impl fmt::Display for PanicsWhenShown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", ["a", "b"][self.0])
    }
}

/// Panics again while its message is being formatted.
#[kernel]
pub fn twice(index: usize) {
    panic!("the first, {}", PanicsWhenShown(index))
}

/// Panics with a message of `width` characters.
#[kernel]
pub fn long_message(width: usize) {
    panic!("{:-<width$}", "")
}
