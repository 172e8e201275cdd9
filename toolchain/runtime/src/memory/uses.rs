//! Which streams may still be using an allocation.
//!
//! The borrow checker orders conflicting uses of a buffer on the host: one is queued before the
//! next begins. This record carries that order over to the device.

use std::ops::Range;
use std::sync::{Arc, Weak};

use cuda_std::launch::Region;

/// How many uses are told apart before each stream's are merged into one.
const LIMIT: usize = 32;

/// Addresses that some work reads or writes.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) addresses: Range<u64>,
    pub(crate) writes: bool,
}

impl Span {
    pub(crate) fn of(region: &Region<'_>, writes: bool) -> Self {
        let addresses = region.address..region.address + region.bytes as u64;
        Self { addresses, writes }
    }

    fn conflicts(&self, other: &Self) -> bool {
        let (a, b) = (&self.addresses, &other.addresses);
        (self.writes || other.writes) && a.start < b.end && b.start < a.end
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        let (a, b) = (&self.addresses, &other.addresses);
        (self.writes || !other.writes) && a.start <= b.start && b.end <= a.end
    }
}

struct Use<Q> {
    queue: Weak<Q>,
    span: Span,
    /// No other queue has had a conflicting use since.
    latest: bool,
}

impl<Q> Use<Q> {
    fn is_on(&self, queue: &Arc<Q>) -> bool {
        self.queue.as_ptr() == Arc::as_ptr(queue)
    }
}

/// The uses of one allocation by queues of type `Q`. A queue that is gone has finished its work.
pub(crate) struct Uses<Q> {
    list: Vec<Use<Q>>,
    /// A write to all of the allocation.
    pub(super) whole: Span,
}

impl<Q> Uses<Q> {
    pub(crate) fn new(addresses: Range<u64>) -> Self {
        Self {
            list: Vec::new(),
            whole: Span {
                addresses,
                writes: true,
            },
        }
    }

    /// Whether `queue` can use `span` with no waiting and no new record.
    pub(super) fn allows(&self, queue: &Arc<Q>, span: &Span) -> bool {
        self.list
            .iter()
            .any(|old| old.latest && old.is_on(queue) && old.span.covers(span))
    }

    /// The other queues that `queue` must wait for before it uses `span`.
    pub(crate) fn blockers(&self, queue: &Arc<Q>, span: &Span) -> Vec<Arc<Q>> {
        self.queues_where(|old| !old.is_on(queue) && old.span.conflicts(span))
    }

    /// The queues that the host must wait for before it uses `span`.
    pub(super) fn conflicting(&self, span: &Span) -> Vec<Arc<Q>> {
        self.queues_where(|old| old.span.conflicts(span))
    }

    /// Records a use by a queue that now waits for its blockers.
    pub(crate) fn record(&mut self, queue: &Arc<Q>, span: Span) {
        self.list.retain_mut(|old| {
            let waited = !old.is_on(queue) && old.span.conflicts(&span);
            old.latest &= !waited;
            let replaced = (waited || old.is_on(queue)) && span.covers(&old.span);
            !replaced && old.queue.strong_count() > 0
        });
        if self.list.len() >= LIMIT {
            let merged = |queue| Use {
                queue,
                span: self.whole.clone(),
                latest: false,
            };
            self.list = self
                .queues()
                .iter()
                .map(Arc::downgrade)
                .map(merged)
                .collect();
        }
        self.list.push(Use {
            queue: Arc::downgrade(queue),
            span,
            latest: true,
        });
    }

    /// Every queue that may still be using the allocation.
    pub(super) fn queues(&self) -> Vec<Arc<Q>> {
        self.queues_where(|_| true)
    }

    fn queues_where(&self, wanted: impl Fn(&Use<Q>) -> bool) -> Vec<Arc<Q>> {
        let uses = self.list.iter().filter(|old| wanted(old));
        let mut queues: Vec<_> = uses.filter_map(|old| old.queue.upgrade()).collect();
        queues.sort_by_key(Arc::as_ptr);
        queues.dedup_by_key(|queue| Arc::as_ptr(queue));
        queues
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Uses a span as an allocation does, and returns the numbers of the queues waited for.
    fn enqueue(uses: &mut Uses<usize>, queue: &Arc<usize>, span: Span) -> Vec<usize> {
        if uses.allows(queue, &span) {
            return Vec::new();
        }
        let blockers = uses.blockers(queue, &span);
        uses.record(queue, span);
        blockers.iter().map(|queue| **queue).collect()
    }

    #[test]
    fn readers_and_disjoint_writers_do_not_wait_for_each_other() {
        let [first, second, third] = [0, 1, 2].map(Arc::new);
        let span = |addresses, writes| Span { addresses, writes };
        let uses = &mut Uses::new(0..8);
        assert_eq!(enqueue(uses, &first, span(0..8, true)), []);
        assert_eq!(enqueue(uses, &second, span(0..8, false)), [0]);
        assert_eq!(enqueue(uses, &third, span(0..8, false)), [0]);
        assert_eq!(enqueue(uses, &second, span(0..8, false)), []);
        assert_eq!(enqueue(uses, &first, span(0..8, true)).len(), 2);
        assert_eq!(enqueue(uses, &second, span(0..4, true)), [0]);
        assert_eq!(enqueue(uses, &third, span(4..8, true)), [0]);
    }

    #[test]
    fn every_use_runs_after_all_that_conflict_with_it() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let queues = [0, 1, 2, 3].map(Arc::new);
            let longest = random.u64(1..64);
            let mut uses = Uses::new(0..128);
            // `after[q][p]` counts the steps up to which queue `q` runs after queue `p`.
            let mut after = [[0; 4]; 4];
            let mut history: Vec<(usize, Span)> = Vec::new();
            for step in 1..=300 {
                let (queue, start) = (random.usize(..4), random.u64(..64));
                let addresses = start..start + random.u64(1..=longest);
                let span = Span {
                    addresses,
                    writes: random.bool(),
                };
                for blocker in enqueue(&mut uses, &queues[queue], span.clone()) {
                    after[queue] = std::array::from_fn(|p| after[queue][p].max(after[blocker][p]));
                }
                after[queue][queue] = step;
                for (index, (other, old)) in history.iter().enumerate() {
                    assert!(
                        !old.conflicts(&span) || after[queue][*other] > index,
                        "seed {seed}"
                    );
                }
                history.push((queue, span));
                assert!(uses.list.len() <= LIMIT);
            }
        }
    }
}
