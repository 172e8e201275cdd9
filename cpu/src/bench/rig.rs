//! What every row is given: the device, the kernels, the peers' libraries and the timer.

use std::cell::{OnceCell, RefCell};
use std::time::Duration;

use anyhow::{Context, Result};
use warpsmith::timing::{Timer, Timing};
use warpsmith::{Device, Kernels};

use super::cublas::Cublas;
use super::{Outcome, Work, once};

pub struct Rig {
    pub device: Device,
    pub kernels: Kernels,
    /// The bytes that a large copy on the device reads and writes in a second.
    pub copy_rate: f64,
    timer: RefCell<Timer>,
    cublas: OnceCell<Result<Cublas>>,
}

/// Another implementation of a row's work, which queues it on the rig's stream.
pub struct Peer<'a> {
    name: String,
    run: Box<dyn FnMut() -> Result<()> + 'a>,
}

impl<'a> Peer<'a> {
    pub fn new(name: impl Into<String>, run: impl FnMut() -> Result<()> + 'a) -> Self {
        Self {
            name: name.into(),
            run: Box::new(run),
        }
    }

    pub fn run(&mut self) -> Result<()> {
        (self.run)()
    }
}

impl Rig {
    /// Each measurement takes about `budget`.
    pub fn new(budget: Duration) -> Result<Self> {
        let device = Device::open()?;
        let mut timer = Timer::new(&device)?.budget(budget);
        Ok(Self {
            copy_rate: copy_rate(&device, &mut timer)?,
            timer: RefCell::new(timer),
            kernels: cpu::load(&device)?,
            cublas: OnceCell::new(),
            device,
        })
    }

    /// cuBLAS, opened when a row first needs it.
    pub fn cublas(&self) -> Result<&Cublas> {
        once(&self.cublas, || Cublas::open(&self.device))
    }

    /// Finds the fastest of the peers, then times `ours` in turn with that one, which runs last.
    pub fn race(
        &self,
        work: Work,
        mut ours: impl FnMut() -> Result<()>,
        mut peers: Vec<Peer<'_>>,
    ) -> Result<Outcome> {
        let mut best = 0;
        if peers.len() > 1 {
            let heats = self.time(work, peers.len(), |peer| peers[peer].run())?;
            let faster = |&a: &usize, &b: &usize| heats[a].median.total_cmp(&heats[b].median);
            best = (0..peers.len()).min_by(faster).unwrap_or(best);
        }
        let peer = peers.get_mut(best).context("the row has no peer")?;
        let times = self.time(work, 2, |turn| if turn == 0 { ours() } else { peer.run() })?;
        peer.run()?;
        let peer_name = peer.name.clone();
        Ok(Outcome {
            work,
            ours: times[0],
            peer: times[1],
            peer_name,
            errors: None,
        })
    }

    /// Times some contestants in turn.
    pub fn time(
        &self,
        work: Work,
        contestants: usize,
        run: impl FnMut(usize) -> Result<()>,
    ) -> Result<Vec<Timing>> {
        match work {
            Work::Call => self.timer.borrow_mut().measure_on_host(contestants, run),
            _ => self.timer.borrow_mut().measure(contestants, run),
        }
    }
}

fn copy_rate(device: &Device, timer: &mut Timer) -> Result<f64> {
    const BYTES: usize = 1 << 30;
    let mut random = fastrand::Rng::with_seed(1);
    let block: [u8; 256] = std::array::from_fn(|_| random.u8(..));
    let source = device.filled(block, BYTES / block.len())?;
    let mut target = device.filled(block, source.len())?;
    let seconds = timer.measure(1, |_| target.copy_from(&source))?[0].median;
    Ok((2 * source.len() * block.len()) as f64 / seconds)
}
