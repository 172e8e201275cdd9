//! `commit_group` and `wait_group`, for each kind of asynchronous operation.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Agent, together};
use crate::machine::{Cx, Step, lanes};
use crate::program::{Decoded, Decoder};

/// For each agent of a warp, when each of its latest groups was committed.
#[derive(Default)]
pub struct Groups(FxHashMap<u16, VecDeque<u32>>);

#[derive(Clone, Copy)]
pub enum Family {
    Copies,
    Bulk,
    Products,
}

impl Cx<'_> {
    fn commit(&mut self, agent: Agent) {
        let now = self.tick();
        self.warp
            .commits
            .0
            .entry(agent.number())
            .or_default()
            .push_back(now);
    }

    /// Lets the lanes of `mask` know that all but the last `pending` groups are done, and returns
    /// when the latest of those was committed.
    fn wait(&mut self, mask: u32, agent: Agent, pending: usize) -> Option<u32> {
        let groups = self.warp.commits.0.get_mut(&agent.number())?;
        let time = groups
            .drain(..groups.len().checked_sub(pending)?)
            .next_back()?;
        let done = self.finished(agent, time);
        self.warp.order.acquire(mask, &done);
        Some(time)
    }
}

/// Decodes the instruction if it commits or waits, and says whether it did.
pub fn commit_or_wait(d: &mut Decoder, family: Family) -> Decoded<bool> {
    let choices = [
        ("commit_group", (true, false)),
        ("wait_group", (false, true)),
        ("wait_all", (true, true)),
    ];
    let Some((commits, waits)) = d.pick(&choices) else {
        return Ok(false);
    };
    let pending = if commits { 0 } else { d.literal()? as usize };
    let agents: &[fn(u16) -> Agent] = match family {
        Family::Copies => &[Agent::Copies],
        Family::Bulk if d.has("read") => &[Agent::BulkReads],
        Family::Bulk => &[Agent::BulkReads, Agent::BulkWrites],
        Family::Products => {
            together(d, move |cx| {
                let agent = Agent::Products(cx.warp.index);
                if commits {
                    cx.commit(agent);
                } else if let Some(time) = cx.wait(cx.mask, agent, pending) {
                    cx.warp.poisons.deliver_products(time);
                }
                Ok(())
            });
            return Ok(true);
        }
    };
    d.run(move |cx| {
        for (lane, agent) in lanes(cx.mask).flat_map(|lane| agents.iter().map(move |it| (lane, it)))
        {
            let agent = agent(cx.thread(lane));
            if commits {
                cx.commit(agent);
            }
            if waits {
                cx.wait(1 << lane, agent, pending);
            }
        }
        Ok(Step::Next)
    });
    Ok(true)
}
