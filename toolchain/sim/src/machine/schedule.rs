//! Which cluster runs when.
//!
//! Clusters run on all cores until they first need their turn, since nothing can tell in what order
//! they do that. From there on they run one at a time, in order. One that spins on global memory
//! stays resident and lets the next one in, up to as many as the device would hold.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::cluster::{Cluster, Pause, Stillness};
use super::{Launch, Stop};

/// How many clusters may wait for their turn, for each core.
const LOOKAHEAD: usize = 16;

impl Launch<'_> {
    pub(super) fn schedule(&self) -> Result<(), Stop> {
        let total = self.shape.clusters().into_iter().map(u64::from).product();
        let shared = u64::from(self.kernel.static_shared + self.shape.dynamic_shared);
        let blocks =
            self.device.occupancy(self.shape.threads(), shared) * self.device.multiprocessors;
        let capacity = (blocks as usize / self.shape.cluster_blocks()).max(1);

        let (next, spare) = (AtomicU64::new(0), Mutex::new(Vec::new()));
        let (mut waiting, mut resident) = (VecDeque::new(), Vec::new());
        loop {
            if resident.len() == capacity {
                self.run_until_one_finishes(&mut resident)?;
            } else if let Some(cluster) = waiting.pop_front() {
                let mut cluster: Cluster = cluster?;
                cluster.common.has_turn = true;
                match cluster.run(self)? {
                    Pause::Finished => spare.lock().unwrap().push(cluster),
                    Pause::Waiting => resident.push(cluster),
                }
            } else if next.load(Relaxed) < total {
                waiting = self.run_ahead(&next, total, &spare);
            } else if resident.is_empty() {
                return Ok(());
            } else {
                self.run_until_one_finishes(&mut resident)?;
            }
        }
    }

    /// Starts clusters on all cores, and returns in order those that need their turn or faulted.
    fn run_ahead(
        &self,
        next: &AtomicU64,
        total: u64,
        spare: &Mutex<Vec<Cluster>>,
    ) -> VecDeque<Result<Cluster, Stop>> {
        let paused = Mutex::new(Vec::new());
        let work = || {
            let mut own = None;
            while self.first_fault.load(Relaxed) == u64::MAX
                && (own.is_some() || paused.lock().unwrap().len() < LOOKAHEAD * self.threads)
                && let number = next.fetch_add(1, Relaxed)
                && number < total
            {
                let mut cluster = own
                    .take()
                    .or_else(|| spare.lock().unwrap().pop())
                    .unwrap_or_default();
                cluster.reset(self, number);
                match cluster.run(self) {
                    Ok(Pause::Finished) => own = Some(cluster),
                    Ok(Pause::Waiting) => paused.lock().unwrap().push((number, Ok(cluster))),
                    Err(stop) => {
                        self.first_fault.fetch_min(number, Relaxed);
                        paused.lock().unwrap().push((number, Err(stop)));
                    }
                }
            }
            spare.lock().unwrap().extend(own);
        };
        std::thread::scope(|scope| {
            for _ in 1..(total - next.load(Relaxed)).min(self.threads as u64) {
                scope.spawn(work);
            }
            work();
        });
        let mut paused = paused.into_inner().unwrap();
        paused.sort_by_key(|entry| entry.0);
        paused.into_iter().map(|entry| entry.1).collect()
    }

    fn run_until_one_finishes(&self, resident: &mut Vec<Cluster>) -> Result<(), Stop> {
        let executed = |all: &[Cluster]| {
            all.iter()
                .map(|cluster| cluster.common.executed)
                .sum::<u64>()
        };
        let (count, start, mut stillness) =
            (resident.len(), executed(resident), Stillness::default());
        loop {
            for mut cluster in std::mem::take(resident) {
                if cluster.run(self)? == Pause::Waiting {
                    resident.push(cluster);
                }
            }
            if resident.len() < count {
                return Ok(());
            }
            if stillness.is_stuck(|| {
                resident
                    .iter()
                    .map(Cluster::fingerprint)
                    .fold(0, u64::wrapping_add)
            }) {
                let blocks = count * self.shape.cluster_blocks();
                let note = format!(
                    "note: {blocks} of the grid's blocks are resident, and no other can start"
                );
                let report = resident[0].deadlock(self);
                return Err(if count > 1 {
                    report.note(&note)
                } else {
                    report
                }
                .into());
            }
            if executed(resident) - start > self.budget {
                return Err(resident[0].runaway(self).into());
            }
        }
    }
}
