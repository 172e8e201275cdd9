//! The rows whose input is a matrix, beside cuBLAS and PyTorch.

use std::any::type_name;

use anyhow::{Context, Result, ensure};
use cpu::check::Product;
use cpu::data::{self, Float};
use cpu::primitives::reference::{self, widen};
use cpu::primitives::{self, Real};
use rayon::prelude::*;
use warpsmith::Buffer;

use super::Peers;
use crate::bench::{Outcome, Rig, Work};

/// PyTorch's default.
const EPSILON: f32 = 1e-5;

pub fn transpose(rig: &Rig, peers: &Peers, shape @ [rows, columns]: [usize; 2]) -> Result<Outcome> {
    let (device, len) = (&rig.device, rows * columns);
    let host = data::normal::<f32>(1, len);
    let (input, mut output) = (device.upload(&host)?, device.filled(f32::NAN, len)?);
    let mut peer_output = device.filled(f32::NAN, len)?;
    let check = |output: &Buffer<f32>| {
        let is_right =
            |(i, x): (usize, &f32)| x.to_bits() == host[i % rows * columns + i / rows].to_bits();
        ensure!(
            output.to_vec()?.par_iter().enumerate().all(is_right),
            "wrong result"
        );
        Ok(())
    };
    primitives::transpose(&rig.kernels, shape, &input, &mut output)?;
    check(&output)?;

    let ours = || {
        Ok(primitives::transpose(
            &rig.kernels,
            shape,
            &input,
            &mut output,
        )?)
    };
    let peer = rig.cublas()?.transpose(shape, &input, &mut peer_output)?;
    let mut outcome = rig.race(Work::Bytes(2 * size_of_val(&host[..])), ours, vec![peer])?;
    check(&peer_output).context("the peer failed its check")?;
    let (name, timing) = peers
        .torch()?
        .borrow_mut()
        .time("transpose", "f32", shape)?;
    if timing.median < outcome.peer.median {
        (outcome.peer_name, outcome.peer) = (name, timing);
    }
    Ok(outcome)
}

pub fn gemv<const TRANSPOSED: bool>(rig: &Rig, _: &Peers, shape: [usize; 2]) -> Result<Outcome> {
    let [m, k] = if TRANSPOSED {
        [shape[1], shape[0]]
    } else {
        shape
    };
    let product = Product {
        a_transposed: TRANSPOSED,
        ..Product::new(m, 1, k)
    };
    let outcome = rig.race_product::<f32>(product, |a, x, y| match TRANSPOSED {
        true => primitives::gemv_transposed(&rig.kernels, shape, a, x, y),
        false => primitives::gemv(&rig.kernels, shape, a, x, y),
    })?;
    let work = Work::Bytes((m * k + m + k) * size_of::<f32>());
    Ok(Outcome { work, ..outcome })
}

pub fn softmax<T: Real + Float>(rig: &Rig, peers: &Peers, shape: [usize; 2]) -> Result<Outcome> {
    let ours = |x: &Buffer<T>, y: &mut Buffer<T>| primitives::softmax(&rig.kernels, shape, x, y);
    by_row(rig, peers, "softmax", shape, ours, reference::softmax)
}

pub fn layer_norm<T: Real + Float>(rig: &Rig, peers: &Peers, shape: [usize; 2]) -> Result<Outcome> {
    let [weight, bias] = [2, 3].map(|seed| data::normal::<T>(seed, shape[1]));
    let (w, b) = (rig.device.upload(&weight)?, rig.device.upload(&bias)?);
    let (weight, bias) = (widen(&weight), widen(&bias));
    let ours = |x: &Buffer<T>, y: &mut Buffer<T>| {
        primitives::layer_norm(&rig.kernels, shape, x, &w, &b, EPSILON, y)
    };
    let exact = |row: &[f64]| reference::layer_norm(row, &weight, &bias, EPSILON.into());
    by_row(rig, peers, "layer_norm", shape, ours, exact)
}

/// Checks every row of `ours(input, output)`, and times it and then PyTorch's `operation`.
fn by_row<T: Float>(
    rig: &Rig,
    peers: &Peers,
    operation: &str,
    shape @ [rows, columns]: [usize; 2],
    ours: impl Fn(&Buffer<T>, &mut Buffer<T>) -> cpu::Result<()>,
    exact: impl Fn(&[f64]) -> Vec<f64> + Sync,
) -> Result<Outcome> {
    let host = data::normal::<T>(1, rows * columns);
    let (input, mut output) = (
        rig.device.upload(&host)?,
        rig.device.filled(T::NAN, host.len())?,
    );
    ours(&input, &mut output)?;
    let tolerance = f64::max(T::EPSILON.into(), 1e-5);
    let is_right = |(input, found): (&[T], &[T])| {
        let exact = exact(&widen(input));
        let error: f64 = exact
            .iter()
            .zip(found)
            .map(|(x, &y)| (x - y.into()).powi(2))
            .sum();
        error <= tolerance.powi(2) * exact.iter().map(|x| x * x).sum::<f64>()
    };
    let found = output.to_vec()?;
    ensure!(
        host.par_chunks(columns)
            .zip(found.par_chunks(columns))
            .all(is_right),
        "wrong result"
    );

    let element = type_name::<T>().rsplit(':').next().unwrap_or_default();
    let (peer_name, peer) = peers
        .torch()?
        .borrow_mut()
        .time(operation, element, shape)?;
    let work = Work::Bytes(2 * size_of_val(&host[..]));
    let ours = rig.time(work, 1, |_| Ok(ours(&input, &mut output)?))?[0];
    Ok(Outcome {
        work,
        ours,
        peer,
        peer_name,
        errors: None,
    })
}
