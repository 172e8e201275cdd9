//! Vector add, beside cuBLAS's matrix add.

use anyhow::{Context, Result};
use cpu::{check, data};

use super::{Cases, Outcome, Rig, Work};

pub fn rows(cases: &mut Cases) {
    for len in [1 << 16, 1 << 20, 1001 * 2997, 1 << 26] {
        cases.add("vector_add", &[len], move |rig| vector_add(rig, len));
    }
}

fn vector_add(rig: &Rig, len: usize) -> Result<Outcome> {
    let device = &rig.device;
    let (host_a, host_b) = (data::normal(1, len), data::normal(2, len));
    let (a, b) = (device.upload(&host_a)?, device.upload(&host_b)?);
    let (mut sum, mut peer_sum) = (device.filled(f32::NAN, len)?, device.filled(f32::NAN, len)?);
    cpu::vector_add(&rig.kernels, &a, &b, &mut sum)?;
    check::sum(&host_a, &host_b, &sum.to_vec()?)?;

    let ours = || Ok(cpu::vector_add(&rig.kernels, &a, &b, &mut sum)?);
    let peers = rig.cublas()?.sums(&a, &b, &mut peer_sum)?;
    let outcome = rig.race(Work::Bytes(3 * len * size_of::<f32>()), ours, peers)?;
    check::sum(&host_a, &host_b, &peer_sum.to_vec()?).context("the peer failed its check")?;
    Ok(outcome)
}
