//! Statics that are large, or hold pointers.

use core::hint::black_box;

use differential::suite;

/// 128 KiB, which is more than constant memory has.
static TABLE: [u32; 1 << 15] = {
    let (mut table, mut i) = ([1u32; 1 << 15], 1);
    while i < table.len() {
        table[i] = table[i - 1].wrapping_mul(0x9e37_79b9) ^ i as u32;
        i += 1;
    }
    table
};

static ZEROS: [u64; 1 << 14] = [0; 1 << 14];
static NOTHING: [u8; 0] = [];
static WIDE: [(u8, u128, f64); 2] = [(1, u128::MAX - 1, -0.0), (2, 1 << 100, 0.1)];
static NANS: [f32; 2] = [f32::from_bits(0x7fa0_0001), f32::from_bits(0xffc1_2345)];
static OPERATIONS: [fn(u64) -> u64; 3] = [u64::swap_bytes, u64::isqrt, |x| x >> 3];
static PARTS: [&[u32]; 2] = [TABLE.split_at(1000).1, &[4, 5, 6]];

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Packed(u8, &'static u32, fn(u64) -> u64);

static UNALIGNED: [Packed; 2] = [
    Packed(1, &TABLE[9], u64::isqrt),
    Packed(2, &7, u64::reverse_bits),
];

#[repr(align(256))]
struct Aligned(u8);

static ALIGNED: Aligned = Aligned(3);

suite!(tables(a: u64) {
    TABLE[a as usize % TABLE.len()];
    black_box(&ZEROS)[a as usize % ZEROS.len()];
    black_box(&NOTHING[..]).len();
    (WIDE[a as usize % 2].1, WIDE[a as usize % 2].2);
    NANS[a as usize % 2].to_bits();
    (black_box(&raw const ALIGNED).addr() % 256, black_box(&ALIGNED).0);
});

suite!(pointers(a: u64) {
    OPERATIONS[a as usize % 3](a);
    PARTS[a as usize % 2][a as usize % 3];
    {
        let Packed(tag, number, operation) = black_box(&UNALIGNED)[a as usize % 2];
        [tag.into(), (*number).into(), operation(a)]
    };
});
