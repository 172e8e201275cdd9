//! Sizes that do not fit each other.

use cpu::primitives::{self, Filter};
use cpu::{Error, Result};

use crate::{bits, open};

#[test]
fn a_wrong_length_is_named_before_any_launch() -> Result<()> {
    let k = &open()?;
    let device = k.device();
    let (input, mut output) = (device.zeroed::<f32>(7)?, device.filled(9f32, 7)?);
    let [two, three, six, seven] = [2, 3, 6, 7].map(|len| input.slice(..len));
    let (mut indices, mut counts) = (device.zeroed::<usize>(2)?, device.zeroed::<u64>(255)?);
    let (out, shape, all) = (
        &mut output,
        [2, 3],
        Filter {
            low: 0.0,
            high: 0.0,
            inside: true,
        },
    );
    let cases = [
        ("result", primitives::sum(k, six, out.slice_mut(..0))),
        ("result", primitives::min(k, six, out.slice_mut(..2))),
        ("result", primitives::max(k, six, out.slice_mut(..2))),
        ("result", primitives::argmax(k, six, &mut indices)),
        ("output", primitives::inclusive_scan(k, six, &mut *out)),
        (
            "output",
            primitives::exclusive_scan(k, seven, out.slice_mut(..6)),
        ),
        (
            "output",
            primitives::select(k, seven, all, out.slice_mut(..6), indices.slice_mut(..1)),
        ),
        (
            "count",
            primitives::select(k, seven, all, &mut *out, &mut indices),
        ),
        (
            "counts",
            primitives::histogram(k, &device.zeroed(9)?, &mut counts),
        ),
        (
            "input",
            primitives::transpose(k, shape, seven, out.slice_mut(..6)),
        ),
        (
            "input",
            primitives::transpose(k, [1 << 63, 2], input.slice(..0), out.slice_mut(..0)),
        ),
        ("output", primitives::transpose(k, shape, six, &mut *out)),
        (
            "a",
            primitives::gemv(k, shape, seven, three, out.slice_mut(..2)),
        ),
        (
            "x",
            primitives::gemv(k, shape, six, two, out.slice_mut(..2)),
        ),
        (
            "y",
            primitives::gemv(k, shape, six, three, out.slice_mut(..3)),
        ),
        (
            "a",
            primitives::gemv_transposed(k, shape, seven, two, out.slice_mut(..3)),
        ),
        (
            "x",
            primitives::gemv_transposed(k, shape, six, three, out.slice_mut(..3)),
        ),
        (
            "y",
            primitives::gemv_transposed(k, shape, six, two, out.slice_mut(..2)),
        ),
        (
            "input",
            primitives::softmax(k, shape, seven, out.slice_mut(..6)),
        ),
        ("output", primitives::softmax(k, shape, six, &mut *out)),
        (
            "weight",
            primitives::layer_norm(k, shape, six, two, three, 0.0, out.slice_mut(..6)),
        ),
        (
            "bias",
            primitives::layer_norm(k, shape, six, three, two, 0.0, out.slice_mut(..6)),
        ),
    ];
    for (case, (name, result)) in cases.into_iter().enumerate() {
        let is_named = matches!(result, Err(Error::Length { operand, .. }) if operand == name);
        assert!(is_named, "case {case}: {result:?}");
    }
    assert_eq!(bits(&output.to_vec()?), bits(&[9f32; 7]));
    Ok(())
}
