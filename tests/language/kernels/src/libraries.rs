//! `core`'s text and memory functions, and `alloc`.

extern crate alloc;

use alloc::collections::BTreeMap;
use core::hint::black_box;

use cuda_std::prelude::{Box, Rc, Vec, format};
use differential::{Bits, Digest, digest, suite};

macro_rules! text {
    ($($format:tt)*) => { Digest::of(format_args!($($format)*)) };
}

#[derive(Debug)]
#[expect(dead_code, reason = "only `Debug` reads the fields")]
struct Reading {
    at: (i16, Option<char>),
    values: [f32; 2],
}

suite!(formatting(x: f64) {
    text!("{x} {x:e} {x:?}");
    text!("{:10.3} {:+.20e}", x % 1e6, x as f32);
    text!("{0} {0:#x} {0:>24b} {1}", x as i64, x as u128);
    text!("{:#?}", Reading { at: (x as i16, char::from_u32(x as u32)), values: [x as f32, 0.1] });
    text!("{:*^width$} 100%", "é", width = x as usize % 9);
});

/// 40 bytes that depend on `a`.
fn bytes(a: u64) -> [u8; 40] {
    core::array::from_fn(|i| (a >> (i * 7 % 64)) as u8 & 3)
}

/// Fills, moves and copies arrays that are too long for NVPTX to expand, whole and in part.
fn long_copies<T: Copy + From<u8> + Bits>(a: u64) -> u128 {
    let mut whole = black_box([T::from(0); 67]);
    whole[a as usize % 67] = T::from(a as u8 | 1);
    let mut copy = black_box(whole);
    let len = a as usize % 30;
    copy[30..30 + len].copy_from_slice(&whole[7..7 + len]);
    // SAFETY: the elements are in bounds, and any bytes are a number.
    unsafe {
        copy.as_mut_ptr()
            .cast::<u8>()
            .write_bytes((a >> 1) as u8, len)
    };
    digest(black_box(copy))
}

suite!(copies(a: u64) {
    long_copies::<u16>(a); long_copies::<u32>(a); long_copies::<f64>(a); long_copies::<u128>(a);
});

const WORDS: [&str; 6] = ["12", "-7.5e3", "größe", "", "1e-320", "99999999999"];

suite!(slices_and_strings(a: u64) {
    bytes(a)[..a as usize % 20].cmp(&bytes(a >> 9)[..7]);
    bytes(a)[a as usize % 9..][..3] == bytes(a)[20..23];
    bytes(a) == bytes(a & 0xffff_ffff);
    {
        let (mut data, at) = (bytes(a), a as usize % 13);
        data.copy_within(at..at + 20, 6);
        data[at..2 * at].fill(9);
        data[25..25 + at].copy_from_slice(&bytes(!a)[..at]);
        data.rotate_left(at);
        data
    };
    u64::from_le_bytes(*bytes(a)[a as usize % 30..].first_chunk().unwrap());
    WORDS[a as usize % 6].parse::<i32>().ok();
    WORDS[a as usize % 6].parse::<f64>().ok();
    digest(WORDS[a as usize % 6].char_indices().rev());
    WORDS[a as usize % 6].find("e3");
    str::from_utf8(&a.to_le_bytes()).is_ok();
});

suite!(collections(a: u64) {
    {
        let mut values: Vec<u64> = (0..a % 40).map(|i| a.rotate_left(i as u32) % 9).collect();
        values.sort();
        values.dedup();
        digest(values)
    };
    digest(format!("{a:x}").replace('f', "eff").to_uppercase().bytes());
    {
        let map: BTreeMap<_, _> = a.to_le_bytes().into_iter().zip(0u32..).collect();
        digest(map.range(2..).map(|(&key, &value)| (key, value)))
    };
    {
        let shared = Rc::new(a);
        let held = Rc::clone(&shared);
        let boxed: Box<dyn FnOnce() -> u64> = black_box(Box::new(move || *held >> 1));
        [Rc::strong_count(&shared) as u64, boxed(), Rc::strong_count(&shared) as u64]
    };
});
