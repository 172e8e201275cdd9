//! The interpreter's loop, and how a warp's lanes diverge and come together again.
//!
//! Lanes at one place form a group. The group that is furthest behind runs first, which brings
//! groups together where their paths meet. A group that blocks or spins lets the others run.

use smallvec::SmallVec;

use super::{Cx, Mask, Rows, Step, Stop, first, lanes, lanes_where};
use crate::Kind;
use crate::check::order::Order;
use crate::check::poison::Poisons;
use crate::isa::tensor::groups::Groups;
use crate::isa::warp::Exchange;
use crate::program::{Action, Module};

/// How many operations a warp runs before a loop lets the next warp run.
const TIME_SLICE: u64 = 1 << 16;

/// One call of a function.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub struct Frame {
    pub function: u32,
    pub first_row: u32,
    /// Its extent in local memory.
    pub start: u32,
    pub end: u32,
    /// The operation that called it.
    pub call: u32,
    /// The innermost call that has a source line.
    pub caller_site: Option<u32>,
}

impl Frame {
    #[inline]
    pub fn located_site(&self, module: &Module, pc: u32) -> Option<u32> {
        if module.sources[pc as usize].loc.is_some() {
            Some(pc)
        } else {
            self.caller_site
        }
    }

    #[inline]
    pub fn site(&self, module: &Module, pc: u32) -> u32 {
        self.located_site(module, pc).unwrap_or(pc)
    }
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum State {
    Ready,
    Blocked,
    /// In a loop, and giving way until the warp's next turn. It has the site to blame for that.
    Yielded(u32),
}

#[derive(Clone, Hash)]
pub struct Group {
    pub mask: Mask,
    pub pc: u32,
    pub state: State,
    pub frame: Frame,
    pub callers: SmallVec<Frame, 2>,
}

impl Group {
    fn position(&self) -> impl Iterator<Item = u32> {
        self.callers
            .iter()
            .chain([&self.frame])
            .map(|frame| frame.call)
            .chain([self.pc])
    }

    fn shares_calls(&self, other: &Self) -> bool {
        self.frame == other.frame && self.callers == other.callers
    }
}

#[derive(Default)]
pub struct Warp {
    /// Its block's rank in the cluster.
    pub rank: usize,
    /// Its number in that block.
    pub index: u16,
    /// The lanes that the block's size gives it.
    pub present: Mask,
    /// Those of them that have not exited.
    pub live: Mask,
    pub registers: Rows,
    /// Each lane's local memory, one after another.
    pub local: Vec<u8>,
    pub groups: Vec<Group>,
    /// The lanes that have polled since they last yielded.
    pub polling: Mask,
    /// Where the last poll was.
    pub poll_site: u32,
    /// Each lane's carry flag.
    pub carry: Mask,
    pub exchange: Exchange,
    pub commits: Groups,
    pub order: Order,
    pub poisons: Poisons,
}

impl Cx<'_> {
    /// Runs the warp until each of its groups has ended, blocked or yielded.
    pub(super) fn take_turn(&mut self) -> Result<(), Stop> {
        let deadline = self.common.executed + TIME_SLICE;
        while let Some(mut group) = self.next_group() {
            let others = self
                .warp
                .groups
                .iter()
                .filter(|other| other.pc > group.pc && other.shares_calls(&group));
            let meeting = others.map(|other| other.pc).min().unwrap_or(u32::MAX);
            self.run_group(&mut group, meeting, deadline)?;
            if group.mask != 0 {
                self.warp.groups.push(group);
            }
            if self.common.awaits_turn {
                return Ok(());
            }
        }
        Ok(())
    }

    /// Takes out the ready group that is furthest behind, merged with all others at its place.
    fn next_group(&mut self) -> Option<Group> {
        let groups = &mut self.warp.groups;
        let ready = (0..groups.len()).filter(|&at| groups[at].state == State::Ready);
        let mut group = groups
            .swap_remove(ready.min_by(|&a, &b| groups[a].position().cmp(groups[b].position()))?);
        groups.retain(|other| {
            let meets = other.pc == group.pc && other.shares_calls(&group);
            group.mask |= if meets { other.mask } else { 0 };
            !meets
        });
        Some(group)
    }

    /// Moves some of a group's lanes to a new group, which it returns.
    pub(super) fn split(&mut self, group: &mut Group, mask: Mask, pc: u32) -> &mut Group {
        group.mask &= !mask;
        self.warp.groups.push_mut(Group {
            mask,
            pc,
            ..group.clone()
        })
    }

    /// Runs a group until it reaches `meeting`, or until another group may be the one behind.
    fn run_group(&mut self, group: &mut Group, meeting: u32, deadline: u64) -> Result<(), Stop> {
        let code = &self.launch.kernel.module.code[..];
        self.frame = group.frame;
        while group.pc != meeting {
            let op = &code[group.pc as usize];
            (self.pc, self.mask) = (group.pc, group.mask);
            if let Some((predicate, negated)) = op.guard {
                if self.warp.poisons.any() {
                    self.require_defined(predicate.with_width(1), "decides a branch");
                }
                self.mask = self.test(predicate) ^ if negated { group.mask } else { 0 };
                if let (Some(profile), Action::Branch(_)) = (&self.launch.profile, &op.action) {
                    self.count_branch(profile, group.mask);
                }
            }
            group.pc += 1;
            self.common.executed += 1;
            let (pc, mask) = (self.pc, self.mask);
            match &op.action {
                _ if mask == 0 => {}
                Action::Alu(alu) if self.warp.poisons.any() => self.run_poisoned(alu),
                Action::Alu(alu) => self.run_alu(alu),
                Action::Run { run, uses } => {
                    if self.warp.poisons.any() {
                        for &src in uses {
                            self.require_defined(src, "is an address or an operand");
                        }
                    }
                    match run(self)? {
                        Step::Next | Step::Block(0) => {}
                        Step::Block(blocked) => {
                            self.common.executed -= u64::from(blocked == group.mask);
                            self.split(group, blocked, pc).state = State::Blocked;
                            return Ok(());
                        }
                        Step::AwaitTurn => {
                            (group.pc, self.common.awaits_turn) = (pc, true);
                            return Ok(());
                        }
                    }
                }
                &Action::Branch(target) => {
                    let state = self.state_after_branch(mask, target, deadline);
                    if mask == group.mask && state == State::Ready && self.warp.groups.is_empty() {
                        group.pc = target;
                        continue;
                    }
                    self.split(group, mask, target).state = state;
                    return Ok(());
                }
                Action::Switch { index, targets } => {
                    self.require_defined(*index, "decides a branch");
                    for (index, mask) in self.by_value(*index) {
                        let Some(&target) = targets.get(index as usize) else {
                            let what = format!("takes target {index} of {}", targets.len());
                            return self.fail(
                                Kind::IllegalInstruction,
                                "branch out of its table",
                                first(mask),
                                &what,
                            );
                        };
                        self.split(group, mask, target).state =
                            self.state_after_branch(mask, target, deadline);
                    }
                    return Ok(());
                }
                Action::Call(call) => return self.call(group, call, deadline),
                Action::Return => return self.return_from(group),
                Action::Exit => {
                    group.mask &= !mask;
                    self.warp.live &= !mask;
                    let exit = (self.thread(first(mask)), self.site());
                    let block = self.block_mut();
                    block.exited += mask.count_ones();
                    block.first_exit.get_or_insert(exit);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn state_after_branch(&mut self, mask: Mask, target: u32, deadline: u64) -> State {
        if target > self.pc || self.warp.polling & mask == 0 && self.common.executed < deadline {
            return State::Ready;
        }
        let polled = self.warp.polling & mask != 0;
        self.warp.polling &= !mask;
        State::Yielded(if polled {
            self.warp.poll_site
        } else {
            self.site()
        })
    }

    /// The distinct values of `src` in the active lanes, each with its lanes.
    pub fn by_value(&self, src: super::Src) -> SmallVec<(u64, Mask), 2> {
        let (row, mut rest, mut found) = (self.read(src), self.mask, SmallVec::new());
        while let Some(lane) = lanes(rest).next() {
            let value = row[lane] & src.mask();
            let same = rest & lanes_where(|lane| row[lane] & src.mask() == value);
            found.push((value, same));
            rest &= !same;
        }
        found
    }
}
