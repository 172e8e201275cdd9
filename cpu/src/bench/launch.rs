//! The host's cost of a typed launch, beside the driver's own function with its arguments ready.

use std::ffi::c_void;
use std::ptr;

use anyhow::{Context, Result, ensure};
use cpu::check;
use warpsmith::Launch;
use warpsmith::cust::sys::{CUfunction, CUstream};

use super::{Cases, Outcome, Peer, Rig, Work};

const THREADS: u32 = 256;

#[rustfmt::skip]
type LaunchKernel = unsafe extern "C" fn(
    CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, *const *const u8, *const c_void,
) -> u32;

pub fn rows(cases: &mut Cases) {
    cases.add("launch", &[THREADS as usize], launch);
}

fn launch(rig: &Rig) -> Result<Outcome> {
    let (device, kernels) = (&rig.device, &rig.kernels);
    let host = cpu::data::normal(1, THREADS as usize);
    let (a, b) = (device.upload(&host)?, device.upload(&host)?);
    let (mut sum, mut peer_sum) = (
        device.filled(f32::NAN, a.len())?,
        device.filled(f32::NAN, a.len())?,
    );

    let mut call = gpu::vector_add(&a, &b, &mut peer_sum);
    let (function, stream) = (
        kernels.raw_function(&call)?,
        device.stream().as_cust().as_inner(),
    );
    let parameters = call.parameters();
    let address = warpsmith::driver::function("cuLaunchKernel")?;
    // SAFETY: the driver's function has this signature.
    let launch_kernel = unsafe { std::mem::transmute::<*const c_void, LaunchKernel>(address) };
    let bare = Peer::new("cuLaunchKernel", || {
        let parameters = parameters.as_ptr();
        // SAFETY: these are the kernel's parameters, and the stream is that of its buffers.
        let code = unsafe {
            launch_kernel(
                function,
                1,
                1,
                1,
                THREADS,
                1,
                1,
                0,
                stream,
                parameters,
                ptr::null(),
            )
        };
        ensure!(code == 0, "cuLaunchKernel failed with code {code}");
        Ok(())
    });

    let typed = || Ok(kernels.launch(Launch::over(a.len()), gpu::vector_add(&a, &b, &mut sum))?);
    let outcome = rig.race(Work::Call, typed, vec![bare])?;
    drop(call);
    check::sum(&host, &host, &sum.to_vec()?)?;
    check::sum(&host, &host, &peer_sum.to_vec()?).context("the peer failed its check")?;
    Ok(outcome)
}
