//! More than 2^32 elements. These tests take turns, and need 35 GiB of device memory.

use std::sync::{Mutex, MutexGuard, PoisonError};

use approx::assert_relative_eq;
use cpu::Result;
use cpu::primitives::{self, Filter};
use half::bf16;
use warpsmith::{Buffer, Plain};

use crate::open;

const SHAPE: [usize; 2] = [(1 << 19) + 3, 8193];
const LEN: usize = SHAPE[0] * SHAPE[1];

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn at<T: Plain>(buffer: &Buffer<T>, index: usize) -> Result<T> {
    Ok(buffer.slice(index..=index).to_vec()?[0])
}

/// `LEN` copies of `usual`, of which the last but one is `odd` instead.
fn all_but_one<T: Plain>(device: &warpsmith::Device, usual: T, odd: T) -> Result<Buffer<T>> {
    let mut buffer = device.filled(usual, LEN)?;
    buffer.slice_mut(LEN - 2..LEN - 1).write(&[odd])?;
    Ok(buffer)
}

#[test]
#[ignore = "needs a GPU"]
fn vectors() -> Result<()> {
    let (_turn, kernels) = (take_turn(), &open()?);
    let device = kernels.device();
    let mut counts = device.zeroed(256)?;
    primitives::histogram(kernels, &all_but_one(device, 1, 2)?, &mut counts)?;
    assert_eq!(counts.to_vec()?[..4], [0, LEN as u64 - 1, 1, 0]);

    let (input, mut output) = (all_but_one(device, 3u32, 10)?, device.zeroed(LEN)?);
    let (total, mut index) = ((3 * LEN + 7) as u32, device.zeroed(1)?);
    primitives::sum(kernels, &input, output.slice_mut(..1))?;
    primitives::argmax(kernels, &input, &mut index)?;
    assert_eq!((at(&output, 0)?, at(&index, 0)?), (total, LEN - 2));

    primitives::inclusive_scan(kernels, &input, &mut output)?;
    assert_eq!(
        output.slice(LEN - 3..).to_vec()?,
        [total - 13, total - 3, total]
    );

    let filter = Filter {
        low: 3,
        high: 3,
        inside: true,
    };
    primitives::select(kernels, &input, filter, &mut output, &mut index)?;
    assert_eq!(at(&index, 0)?, LEN - 1);
    assert_eq!(output.slice(LEN - 3..).to_vec()?, [3, 3, total]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn matrices() -> Result<()> {
    let (_turn, kernels) = (take_turn(), &open()?);
    let (device, [rows, columns]) = (kernels.device(), SHAPE);
    let (a, mut output) = (all_but_one(device, 1.0, 6.0)?, device.zeroed(LEN)?);
    primitives::transpose(kernels, SHAPE, &a, &mut output)?;
    assert_relative_eq!(at(&output, LEN - rows - 1)?, 6.0);
    assert_relative_eq!(at(&output, LEN - 1)?, 1.0);

    primitives::gemv(
        kernels,
        SHAPE,
        &a,
        a.slice(..columns),
        output.slice_mut(..rows),
    )?;
    assert_relative_eq!(at(&output, rows - 1)?, columns as f32 + 5.0);
    primitives::gemv_transposed(
        kernels,
        SHAPE,
        &a,
        a.slice(..rows),
        output.slice_mut(..columns),
    )?;
    assert_relative_eq!(at(&output, columns - 2)?, rows as f32 + 5.0);

    output.as_mut_slice().zero()?;
    output.slice_mut(LEN - 2..).fill(1.0)?;
    let mut dot = device.zeroed(1)?;
    primitives::gemv(kernels, [1, LEN], &a, &output, &mut dot)?;
    assert_relative_eq!(at(&dot, 0)?, 7.0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn rows() -> Result<()> {
    let (_turn, kernels) = (take_turn(), &open()?);
    let device = kernels.device();
    let input = all_but_one(device, bf16::ONE, bf16::from_f32(4.0))?;
    let (ones, mut output) = (device.filled(bf16::ONE, LEN)?, device.zeroed(LEN)?);
    for shape @ [_, columns] in [SHAPE, [1, LEN]] {
        let (others, ones) = ((columns - 1) as f32, ones.slice(..columns));
        primitives::softmax(kernels, shape, &input, &mut output)?;
        let expected = 3f32.exp() / (3f32.exp() + others);
        assert_relative_eq!(
            at(&output, LEN - 2)?.to_f32() / expected,
            1.0,
            epsilon = 0.01
        );

        primitives::layer_norm(kernels, shape, &input, ones, ones, 0.0, &mut output)?;
        assert_relative_eq!(
            at(&output, LEN - 2)?.to_f32(),
            others.sqrt() + 1.0,
            max_relative = 0.01
        );
    }
    Ok(())
}
