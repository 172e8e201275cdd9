//! The sum of two vectors.

use warpsmith::{Kernels, Launch, Slice, SliceMut};

use crate::{Result, expect_len};

/// In shorter vectors, wide loads save less than a launch for the ends would cost.
const MIN_WIDE: usize = 1 << 20;

/// Queues `sum[i] = a[i] + b[i]`.
pub fn vector_add<'a>(
    kernels: &Kernels,
    a: impl Into<Slice<'a, f32>>,
    b: impl Into<Slice<'a, f32>>,
    sum: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    let (a, b, sum) = (a.into(), b.into(), sum.into());
    expect_len("b", b.len(), &[a.len()])?;
    expect_len("sum", sum.len(), &[a.len()])?;
    let narrow = |a: Slice<f32>, b: Slice<f32>, sum: SliceMut<f32>| {
        Ok(kernels.launch(Launch::over(a.len()), gpu::vector_add(a, b, sum))?)
    };
    let phases = [a, b, sum.as_slice()].map(|vector| vector.address() % 16);
    if a.len() < MIN_WIDE || phases != [phases[0]; 3] {
        return narrow(a, b, sum);
    }
    let (a, b, sum) = (a.as_wide(), b.as_wide(), sum.as_wide());
    narrow(a.0, b.0, sum.0)?;
    kernels.launch(
        Launch::over(a.1.len()),
        gpu::vector_add_wide(a.1, b.1, sum.1),
    )?;
    narrow(a.2, b.2, sum.2)
}
