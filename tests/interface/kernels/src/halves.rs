use core::ops::Div;

use cuda_std::prelude::*;
use cuda_std::{HalfFloat, Pair, bf16};

/// Every operation on three 16-bit floats and an `f32`.
#[inline(always)]
pub fn every_operation<T: HalfFloat + Div<Output = T>>([a, b, c]: [T; 3], wide: f32) -> [f32; 22] {
    let (x, y, z) = (Pair([a, b]), Pair([b, c]), Pair([c, a]));
    let pairs = [
        x + y,
        x - y,
        x * y,
        -x,
        x.mul_add(y, z),
        Pair::from_f32(wide, -wide / 3.0),
    ];
    let singles = [
        a,
        a + b,
        a - b,
        a * b,
        a / b,
        -a,
        a * b + c,
        a.mul_add(b, c),
        T::from_f32(wide),
    ];
    let comparisons = [a == b, a != b, a < b, a <= b, a > b, a >= b];
    let mut results = [0.0; 22];
    results[..12].copy_from_slice(pairs.map(Pair::to_f32).as_flattened());
    results[12..21].copy_from_slice(&singles.map(T::to_f32));
    results[21] = comparisons
        .iter()
        .fold(0, |bits, &holds| 2 * bits + u8::from(holds))
        .into();
    results
}

#[kernel(instances(arithmetic_f16 = <f16>, arithmetic_bf16 = <bf16>))]
pub fn arithmetic<T: HalfFloat + Div<Output = T>>(
    inputs: &[([T; 3], f32)],
    results: Each<[f32; 22]>,
) {
    for (i, result) in results {
        *result = every_operation(inputs[i].0, inputs[i].1);
    }
}

#[kernel]
pub fn widen(values: Each<(f16, bf16, [f32; 2], [f64; 2])>) {
    for (_, (half, brain, singles, doubles)) in values {
        *singles = [half.to_f32(), brain.to_f32()];
        *doubles = [half.to_f64(), brain.to_f64()];
    }
}

#[kernel(instances(sum_f16 = <f16>, sum_bf16 = <bf16>))]
pub fn sum<T: HalfFloat>(step: T, scale: f32, values: Each<T>) {
    for (_, value) in values {
        *value = *value + step * T::from_f32(scale);
    }
}
