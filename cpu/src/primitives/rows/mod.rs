//! Softmax and layer norm over the rows of a matrix.

mod instances;
mod plan;

use gpu::primitives::rows as kernel;
use warpsmith::{Kernels, Slice, SliceMut};

use self::instances::Instances;
use self::plan::Plan;
use crate::{Result, expect_len};

/// `f32` or `bf16`: the elements of [`softmax`] and [`layer_norm`], which compute in `f32`.
pub trait Real: kernel::Real + Instances {}

/// Queues `exp(x) / sum(exp(x))` along each row of an `input` of this shape.
///
/// Large values do not overflow, and −∞ gives 0. A row that holds a NaN or +∞, or nothing but −∞,
/// becomes all NaN.
pub fn softmax<'a, T: Real>(
    kernels: &Kernels,
    shape: [usize; 2],
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (input, output) = (input.into(), output.into());
    match Plan::new(kernels, shape, &[input], &output)? {
        Some(plan) => T::softmax(kernels, plan, input, shape[1], output),
        None => Ok(()),
    }
}

/// Queues `(x - mean) / sqrt(variance + epsilon) * weight + bias` along each row of an `input` of
/// this shape. `weight` and `bias` have an element for each column.
///
/// The variance is the mean square distance from the mean, and a large mean does not spoil it. A row
/// that holds a NaN or an infinity becomes all NaN.
pub fn layer_norm<'a, T: Real>(
    kernels: &Kernels,
    shape: [usize; 2],
    input: impl Into<Slice<'a, T>>,
    weight: impl Into<Slice<'a, T>>,
    bias: impl Into<Slice<'a, T>>,
    epsilon: f32,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (input, weight, bias, output) = (input.into(), weight.into(), bias.into(), output.into());
    expect_len("weight", weight.len(), &[shape[1]])?;
    expect_len("bias", bias.len(), &[shape[1]])?;
    match Plan::new(kernels, shape, &[input, weight, bias], &output)? {
        Some(plan) => T::layer_norm(kernels, plan, [input, weight, bias], epsilon, output),
        None => Ok(()),
    }
}
