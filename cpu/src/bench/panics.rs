//! What reporting a panic costs a kernel that does not panic: the peer's checks end in a bare trap.

use anyhow::{Context, Result, ensure};
use cpu::data;
use cuda_std::launch::Call;
use warpsmith::{Buffer, Kernels, Launch};

use super::{Cases, Outcome, Peer, Rig, Work};

const SIDE: usize = 4096;

pub fn rows(cases: &mut Cases) {
    cases.add("panic_report_vector_add", &[SIDE * SIDE], |rig| {
        let launch = Launch::over(SIDE * SIDE);
        race(rig, "vector_add", launch, |x, out| {
            gpu::vector_add(x, x, out)
        })
    });
    cases.add("panic_report_stencil", &[SIDE, SIDE], |rig| {
        let (launch, shape) = (Launch::over([SIDE, SIDE]), [SIDE, SIDE]);
        race(rig, "stencil", launch, |x, out| {
            gpu::stencil((x, shape), (out, shape))
        })
    });
}

fn race(
    rig: &Rig,
    kernel: &str,
    launch: Launch,
    call: impl for<'a> Fn(&'a Buffer<f32>, &'a mut Buffer<f32>) -> Call<'a>,
) -> Result<Outcome> {
    let (device, len) = (&rig.device, SIDE * SIDE);
    let parts = cpu::IMAGE.code_for(device.properties().architecture)?;
    let reporting = parts
        .iter()
        .find(|part| part.has(kernel))
        .context("no such kernel")?
        .ptx;
    let trapping = with_bare_trap(reporting).context("the PTX reports no panic")?;
    // SAFETY: both hold the kernel that `call` was compiled against.
    let (reporting, trapping) =
        unsafe { (device.load_ptx(reporting)?, device.load_ptx(&trapping)?) };

    let input = device.upload(&data::normal(1, len))?;
    let (mut ours, mut theirs) = (device.filled(f32::NAN, len)?, device.filled(f32::NAN, len)?);
    let run = |kernels: &Kernels, out: &mut _| Ok(kernels.launch(launch, call(&input, out))?);
    let peer = Peer::new("bare trap", || run(&trapping, &mut theirs));
    let work = Work::Bytes(2 * len * size_of::<f32>());
    let outcome = rig.race(work, || run(&reporting, &mut ours), vec![peer])?;
    ensure!(ours.to_vec()? == theirs.to_vec()?, "the results differ");
    Ok(outcome)
}

/// `ptx` with a trap for the body of the function that reports panics.
fn with_bare_trap(ptx: &str) -> Option<String> {
    let heading = ptx.rfind(".func __warpsmith_report")?;
    let start = heading + ptx[heading..].find("\n{\n")?;
    let end = start + ptx[start..].find("\n}\n")?;
    Some(format!("{}\n{{\n\ttrap;{}", &ptx[..start], &ptx[end..]))
}
