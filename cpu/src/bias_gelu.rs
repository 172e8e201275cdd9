//! The host's side of [`gpu::bias_gelu`].

use cuda_std::Pair;
use gpu::bias_gelu::{Shared, THREADS};
use half::bf16;
use warpsmith::{Kernels, Launch, Slice, SliceMut, TensorMap};

use crate::{Result, expect_len};

/// Queues `y = gelu(x·weightsᵀ + bias)` on a device of sm_90, where `x` is `m` × `k` and the weights
/// are `n` × `k`. `n` and `k` are multiples of 8, and `k` is not 0.
pub fn bias_gelu<'a>(
    kernels: &Kernels,
    [m, n, k]: [usize; 3],
    x: impl Into<Slice<'a, bf16>>,
    weights: impl Into<Slice<'a, bf16>>,
    bias: impl Into<Slice<'a, Pair<bf16>>>,
    y: impl Into<SliceMut<'a, bf16>>,
) -> Result<()> {
    let (x, weights, bias, y) = (x.into(), weights.into(), bias.into(), y.into());
    expect_len("x", x.len(), &[m, k])?;
    expect_len("weights", weights.len(), &[n, k])?;
    expect_len("bias", bias.len(), &[n.div_ceil(2)])?;
    expect_len("y", y.len(), &[m, n])?;
    if y.is_empty() {
        return Ok(());
    }
    let device = kernels.device();
    let x = TensorMap::new(device, x, [m, k])?;
    let weights = TensorMap::new(device, weights, [n, k])?;
    let y = TensorMap::new(device, y, [m, n])?;
    let blocks = device.properties().multiprocessors.next_multiple_of(2);
    let launch = Launch::new(blocks, THREADS).shared_bytes(size_of::<Shared>());
    let sides = [m, n, k].map(|side| side as u32);
    // SAFETY: the launch and the sizes are as the kernel asks, and the maps bound each side.
    let call = unsafe { gpu::bias_gelu::bias_gelu(x, weights, bias, y, sides) };
    Ok(kernels.launch(launch, call)?)
}
