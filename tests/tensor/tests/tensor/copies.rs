//! Tensor maps, the ring, the outbox and asynchronous copies.

use cuda_std::tensor::Staging;
use cuda_std::{bf16, f16};
use tensor_kernels::copies as device;
use warpsmith::{Launch, Result, TensorMap};

use crate::open;

#[test]
fn a_cluster_shares_loads_and_pads_them_with_zeros() -> Result<()> {
    let (gpu, kernels) = open()?;
    let value = |row: usize, column: usize| bf16::from_bits((1 + row * 128 + column) as u16);
    let source = Vec::from_iter((0..70 * 104).map(|at| value(at / 104, at % 104)));
    let (source, mut target) = (gpu.upload(&source)?, gpu.filled(bf16::MAX, 2 * 80 * 128)?);
    let from = TensorMap::strided(&gpu, &source, [1, 70, 99], [0, 104])?;
    let to = TensorMap::strided(&gpu, &mut target, [2, 75, 120], [80 * 128, 128])?;
    let launch = Launch::new(2, 64).shared_bytes(size_of::<device::Relay>());
    // SAFETY: the launch is as the kernel describes.
    kernels.launch(launch, unsafe { device::broadcast(from, to, 5) })?;

    let expected = (0..2 * 80 * 128).map(|at| match (at / 128 % 80, at % 128) {
        (row @ ..70, column @ ..99) => value(row, column),
        (..75, ..120) => bf16::ZERO,
        _ => bf16::MAX,
    });
    assert_eq!(target.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn an_outbox_stores_all_that_lies_in_the_matrix() -> Result<()> {
    let (gpu, kernels) = open()?;
    let mut target = gpu.filled(f16::NAN, 41 * 136)?;
    let map = TensorMap::new(&gpu, &mut target, [41, 136])?;
    let launch = Launch::new(1, 32).shared_bytes(size_of::<Staging<f16>>());
    // SAFETY: the launch is as the kernel describes.
    kernels.launch(launch, unsafe { device::post_differences(map) })?;
    let expected = (0..41 * 136).map(|at| f16::from_f32((at % 136 - at / 136) as f32));
    assert_eq!(target.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn a_tensor_map_must_be_aligned_and_inside_its_memory() -> Result<()> {
    let (gpu, _) = open()?;
    let buffer = gpu.zeroed::<bf16>(64)?;
    for (start, extents, strides, problem) in [
        (0, [1, 8, 9], [0, 8], "reach beyond"),
        (0, [2, 4, 8], [40, 8], "reach beyond"),
        (0, [1, 4, 9], [0, 9], "aligned to 16"),
        (1, [1, 4, 8], [0, 8], "aligned to 16"),
        (0, [1, 0, 8], [0, 8], "from 1 to"),
        (0, [1, 2, 8], [0, usize::MAX - 7], "below 2^40"),
    ] {
        let map = TensorMap::<_>::strided(&gpu, buffer.slice(start..), extents, strides);
        let message = map.expect_err(problem).to_string();
        assert!(message.contains(problem), "{message}");
    }
    let mut buffer = buffer;
    let ragged = TensorMap::<_>::strided(&gpu, &mut buffer, [1, 4, 7], [0, 8]);
    assert!(
        ragged
            .expect_err("a store")
            .to_string()
            .contains("whole chunks")
    );
    Ok(())
}

#[test]
fn a_partial_copy_reads_only_its_elements() -> Result<()> {
    let (gpu, kernels) = open()?;
    // The simulator checks each byte. compute-sanitizer counts a partial copy as a whole one.
    let room = if gpu.is_simulator() { 101 } else { 104 };
    let input = gpu.upload(&Vec::from_iter((1..=room).map(|it| it as f32)))?;
    let mut output = gpu.filled(f32::NAN, 128)?;
    // SAFETY: the launch is as the kernel describes.
    let call = unsafe { device::reverse_padded(input.slice(..101), &mut output) };
    kernels.launch(Launch::new(1, 32), call)?;
    let expected = (1..=128)
        .rev()
        .map(|it| if it > 101 { 0.0 } else { it as f32 });
    assert_eq!(output.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn a_grid_constant_is_indexed_in_place() -> Result<()> {
    let (gpu, kernels) = open()?;
    let table: [u8; 256] = std::array::from_fn(|index| (index * 7) as u8);
    let mut bytes = gpu.upload(&[0u8, 3, 255])?;
    kernels.launch(Launch::over(3), device::translate((), table, &mut bytes))?;
    assert_eq!(bytes.to_vec()?, [0, 21, 249]);
    Ok(())
}
