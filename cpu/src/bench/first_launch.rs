//! The time from a program's start to its first kernel's result, beside that to a bare context.
//!
//! Both times come from the same new process, since a context's creation varies by more than all
//! that follows it. The driver's cache of compiled PTX is off.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use warpsmith::timing::Timing;
use warpsmith::{Device, cust};

use super::{Cases, Outcome, Work};

const LEN: usize = 256;
const PROCESSES: usize = 5;

#[derive(clap::Args)]
pub struct Probe {
    /// Ignore the cubins, as a card or a driver that none of them fits does
    #[arg(long)]
    ptx: bool,
}

pub fn rows(cases: &mut Cases) {
    cases.add("first_launch", &[LEN], |_| race(&[]));
    cases.add("first_launch_from_ptx", &[LEN], |_| race(&["--ptx"]));
}

fn race(options: &[&str]) -> Result<Outcome> {
    let mut probe = Command::new(std::env::current_exe()?);
    probe
        .arg("first-launch")
        .args(options)
        .env("CUDA_CACHE_DISABLE", "1");
    let time = |_| -> Result<(f64, f64)> {
        let output = probe.output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    };
    let (bare, launched) = (0..PROCESSES)
        .map(time)
        .collect::<Result<(Vec<_>, Vec<_>)>>()?;
    Ok(Outcome {
        work: Work::Start,
        ours: Timing::of(launched),
        peer: Timing::of(bare),
        peer_name: "a bare context".into(),
        errors: None,
    })
}

impl Probe {
    /// Prints the seconds until there is a context, and until a launch's result is on the host.
    pub fn run(&self) -> Result<()> {
        let host = cpu::data::normal(1, LEN);
        let start = Instant::now();
        let _context = cust::quick_init()?;
        let bare = start.elapsed().as_secs_f64();

        let device = Device::open()?;
        let kernels = device.load(if self.ptx {
            cpu::IMAGE.ptx_only()
        } else {
            cpu::IMAGE
        })?;
        let (x, mut sum) = (device.upload(&host)?, device.zeroed(LEN)?);
        cpu::vector_add(&kernels, &x, &x, &mut sum)?;
        let (sum, launched) = (sum.to_vec()?, start.elapsed().as_secs_f64());

        cpu::check::sum(&host, &host, &sum)?;
        println!("[{bare}, {launched}]");
        Ok(())
    }
}
