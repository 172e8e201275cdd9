//! The blocks that run together, which is one block unless the launch has clusters.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHasher};

use super::warp::{Frame, Group, State};
use super::watch::Watched;
use super::{Cx, Launch, Stop, Warp, first};
use crate::check::order::Published;
use crate::check::shadow::{PAGE, Page};
use crate::isa::barrier::Barrier;
use crate::isa::tensor::{cluster::ClusterBarrier, mbarrier::Mbarrier};
use crate::{Kind, Report};

/// How many rounds a cluster polls global memory before other clusters get to run.
const PATIENCE: u32 = 4;

#[derive(Default)]
pub struct Block {
    /// Its place in the grid, with x varying fastest.
    pub number: u32,
    pub index: [u32; 3],
    pub shared: Vec<u8>,
    /// One byte for each of `shared`: 1 if something wrote it. Empty without checks.
    pub written: Vec<u8>,
    pub pages: Vec<Page>,
    /// Whatever its threads did before this time has happened for all of them.
    pub floor: u32,
    pub barriers: Vec<Barrier>,
    pub exited: u32,
    /// The first thread that exited, and where.
    pub first_exit: Option<(u16, u32)>,
}

/// What the warps of a cluster have in common.
#[derive(Default)]
pub struct Common {
    pub time: u32,
    /// How many operations have run.
    pub executed: u64,
    /// How many operations have changed shared or global memory.
    pub changes: u64,
    /// Whether no other cluster is running. What other clusters could observe the order of, such as
    /// an atomic on global memory, waits for this, and so runs come out the same every time.
    pub has_turn: bool,
    /// A use of unwritten memory. The cluster runs on briefly, since if the write comes next, the
    /// race between the two is the better report.
    pub suspect: Option<Report>,
    pub barrier: ClusterBarrier,
    /// By canonical address.
    pub mbarriers: FxHashMap<u64, Mbarrier>,
    pub(super) awaits_turn: bool,
    pub(super) polled_global: bool,
    pub(super) published: FxHashMap<u64, Published>,
    /// The allocations that were used last.
    pub(super) recent: Vec<Arc<Watched>>,
}

#[derive(Default)]
pub struct Cluster {
    pub number: u64,
    pub common: Common,
    blocks: Vec<Block>,
    warps: Vec<Warp>,
}

/// Why a cluster stopped running.
#[derive(PartialEq)]
pub enum Pause {
    Finished,
    /// It needs its turn, or has it and spins on global memory.
    Waiting,
}

impl Cluster {
    /// Starts over as cluster `number` of the launch, keeping only buffers.
    pub fn reset(&mut self, launch: &Launch, number: u64) {
        let (kernel, shape) = (launch.kernel, &launch.shape);
        self.number = number;
        self.common = Common {
            time: 1,
            recent: std::mem::take(&mut self.common.recent),
            ..Common::default()
        };
        self.blocks
            .resize_with(shape.cluster_blocks(), Block::default);
        let bytes = (kernel.dynamic_offset + shape.dynamic_shared).next_multiple_of(4) as usize;
        for (rank, block) in self.blocks.iter_mut().enumerate() {
            let Block {
                mut shared,
                mut written,
                mut pages,
                ..
            } = std::mem::take(block);
            zero(&mut shared, bytes);
            zero(&mut written, if launch.checks { bytes } else { 0 });
            pages.iter_mut().for_each(Page::clear);
            pages.resize_with(bytes.div_ceil(PAGE), Page::default);
            let (number, index) = shape.block_of(number, rank);
            *block = Block {
                number,
                index,
                shared,
                written,
                pages,
                ..Block::default()
            };
        }

        let (threads, function) = (shape.threads(), kernel.function());
        let per_block = threads.div_ceil(32) as usize;
        let frame = Frame {
            function: kernel.index as u32,
            end: function.frame_size,
            ..Frame::default()
        };
        self.warps
            .resize_with(per_block * self.blocks.len(), Warp::default);
        for (at, warp) in self.warps.iter_mut().enumerate() {
            let Warp {
                mut registers,
                mut local,
                mut groups,
                ..
            } = std::mem::take(warp);
            let (rank, index) = (at / per_block, (at % per_block) as u16);
            let mask = u32::MAX >> (32 - (threads - 32 * u32::from(index)).min(32));
            let pc = function.entry.expect("a kernel is defined");
            registers.resize(0, [0; 32]);
            local.clear();
            groups.push(Group {
                mask,
                pc,
                state: State::Ready,
                frame,
                callers: Default::default(),
            });
            *warp = Warp {
                rank,
                index,
                present: mask,
                live: mask,
                registers,
                local,
                groups,
                ..Warp::default()
            };
            warp.reserve(&frame, function);
        }
    }

    pub fn run(&mut self, launch: &Launch) -> Result<Pause, Stop> {
        match (self.run_rounds(launch), self.common.suspect.take()) {
            (Err(Stop::Fault(report)), _) if report.kind() == Kind::Race => {
                Err(Stop::Fault(report))
            }
            (outcome, None) | (outcome @ Err(Stop::Watch(_)), _) => outcome,
            (_, Some(suspect)) => Err(suspect.into()),
        }
    }

    /// Gives each warp a turn, again and again.
    fn run_rounds(&mut self, launch: &Launch) -> Result<Pause, Stop> {
        let (mut polls, mut stillness) = (0, Stillness::default());
        let budget = self.common.executed.saturating_add(launch.budget);
        self.common.awaits_turn = false;
        // A cluster after one that faulted no longer matters.
        while self.number <= launch.first_fault.load(Relaxed) {
            let (before, is_last) = (self.common.executed, self.common.suspect.is_some());
            for warp in self.warps.iter_mut().filter(|warp| !warp.groups.is_empty()) {
                warp.groups
                    .iter_mut()
                    .for_each(|group| group.state = State::Ready);
                let (common, blocks) = (&mut self.common, &mut self.blocks[..]);
                Cx {
                    launch,
                    common,
                    blocks,
                    warp,
                    frame: Frame::default(),
                    pc: 0,
                    mask: 0,
                }
                .take_turn()?;
                if self.common.awaits_turn {
                    return Ok(Pause::Waiting);
                }
            }
            if is_last || self.warps.iter().all(|warp| warp.groups.is_empty()) {
                break;
            }
            polls += u32::from(std::mem::take(&mut self.common.polled_global));
            if polls == PATIENCE {
                return Ok(Pause::Waiting);
            }
            if self.common.executed == before
                || polls == 0 && stillness.is_stuck(|| self.fingerprint())
            {
                return Err(self.deadlock(launch).into());
            }
            if self.common.executed > budget {
                return Err(self.runaway(launch).into());
            }
        }
        Ok(Pause::Finished)
    }

    /// A hash of all that decides what the cluster does next.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.common.changes.hash(&mut hasher);
        for warp in &self.warps {
            (&warp.groups, &*warp.registers, &warp.local, warp.carry).hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn deadlock(&self, launch: &Launch) -> Report {
        self.places(launch, launch.report(Kind::Deadlock, "deadlock"))
            .note("note: every thread that has not exited waits for another")
    }

    pub fn runaway(&self, launch: &Launch) -> Report {
        let note = format!(
            "note: no block finished within {} warp instructions",
            launch.budget
        );
        self.places(launch, launch.report(Kind::Runaway, "endless loop"))
            .note(&note)
            .note("help: if the kernel needs more, raise WARPSMITH_SIM_BUDGET")
    }

    /// Adds where the threads are, those that loop first.
    fn places(&self, launch: &Launch, report: Report) -> Report {
        let mut places = BTreeMap::new();
        for warp in &self.warps {
            for group in &warp.groups {
                let key = match group.state {
                    State::Yielded(site) => (false, site),
                    _ => (true, group.frame.site(&launch.kernel.module, group.pc)),
                };
                let example = (
                    self.blocks[warp.rank].number,
                    warp.index * 32 + first(group.mask) as u16,
                );
                places.entry(key).or_insert((example, 0)).1 += group.mask.count_ones();
            }
        }
        places.into_iter().take(4).fold(
            report,
            |report, ((blocked, site), ((block, thread), count))| {
                let (who, verb) = (
                    launch.describe(block, thread),
                    if blocked { "wait" } else { "loop" },
                );
                let label = match count {
                    1 => format!("{who} {verb}s here"),
                    _ => format!("{who} and {} more {verb} here", count - 1),
                };
                report.at(launch.locate(site), &label)
            },
        )
    }
}

fn zero(buffer: &mut Vec<u8>, len: usize) {
    buffer.clear();
    buffer.resize(len, 0);
}

/// Tells threads that spin for ever from those that are slow, by whether their state repeats.
#[derive(Default)]
pub struct Stillness {
    rounds: u64,
    fingerprint: u64,
}

impl Stillness {
    /// Called after each round. Since a fingerprint is costly, it looks ever more rarely.
    pub fn is_stuck(&mut self, fingerprint: impl FnOnce() -> u64) -> bool {
        // Any cycle of up to four rounds divides this.
        const SPAN: u64 = 12;
        self.rounds += 1;
        let is_look = |round: u64| round >= 64 && round.is_power_of_two();
        if is_look(self.rounds) {
            self.fingerprint = fingerprint();
            return false;
        }
        is_look(self.rounds.saturating_sub(SPAN)) && self.fingerprint == fingerprint()
    }
}
