//! Happens-before: what each thread knows to have happened, and how synchronisation passes it on.
//!
//! A cluster has one clock, which stamps its accesses and ticks at every release. Barriers over a
//! whole block or warp only raise a floor below which everything in that block or warp is ordered.
//! All else travels in [`View`]s.

use super::view::{View, Who};
use crate::machine::{Cx, Mask, lanes};

/// Which threads a strong operation is atomic with, and synchronises with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Block,
    /// Also stands for a cluster.
    Device,
}

/// A view for threads of the same block, and the part of it that other blocks may have.
#[derive(Clone, Default)]
struct Scoped {
    near: View,
    far: View,
}

impl Scoped {
    fn learn(&mut self, other: &Self) {
        self.near.learn(&other.near);
        self.far.learn(&other.far);
    }

    fn of(view: View, scope: Scope) -> Self {
        Self {
            far: if scope == Scope::Block {
                View::default()
            } else {
                view.clone()
            },
            near: view,
        }
    }

    fn visible(&self, scope: Scope) -> View {
        if scope == Scope::Block {
            self.near.clone()
        } else {
            self.near.join(&self.far)
        }
    }
}

#[derive(Clone, Default)]
struct Thread {
    view: View,
    /// What its last fence released, which its strong writes publish.
    fenced: Scoped,
    /// What its relaxed reads saw, which its next fence acquires.
    seen: Scoped,
}

/// What the threads of one warp know.
#[derive(Default)]
pub struct Order {
    pub floor: u32,
    /// Empty until one of them learns something that floors cannot express.
    threads: Vec<Thread>,
}

impl Order {
    #[inline]
    pub fn view(&self, lane: usize) -> Option<&View> {
        self.threads.get(lane).map(|thread| &thread.view)
    }

    /// Whether floors express all that its threads know.
    #[inline]
    pub fn is_uniform(&self) -> bool {
        self.threads.is_empty()
    }

    fn thread(&mut self, lane: usize) -> &mut Thread {
        self.threads.resize_with(32, Thread::default);
        &mut self.threads[lane]
    }

    /// Everything that the lanes of `mask` have learnt.
    pub fn learnt(&self, mask: Mask) -> View {
        let (mut joined, mut last) = (View::default(), &View::default());
        let mask = if self.threads.is_empty() { 0 } else { mask };
        for view in lanes(mask).map(|lane| &self.threads[lane].view) {
            if !view.is(last) {
                joined.learn(view);
                last = view;
            }
        }
        joined
    }

    /// Orders everything in `view` before what the lanes of `mask` do next.
    pub fn acquire(&mut self, mask: Mask, view: &View) {
        if view.is_empty() {
            return;
        }
        // Lanes that share a view go on sharing one.
        let (mut before, mut after) = (View::default(), view.clone());
        for lane in lanes(mask) {
            let own = &mut self.thread(lane).view;
            if !own.is(&before) {
                (before, after) = (own.clone(), view.join(own));
            }
            *own = after.clone();
        }
    }
}

/// What the writes to one address have released.
#[derive(Clone, Default)]
pub struct Published {
    views: Scoped,
    /// The block and thread of the last write.
    writer: (u32, u16),
}

impl Cx<'_> {
    /// Advances the cluster's clock, and returns a time later than every access so far.
    pub fn tick(&mut self) -> u32 {
        self.common.time = self.common.time.saturating_add(1);
        self.common.time
    }

    /// Everything that has happened as far as the lanes of `mask` know, their own accesses included.
    pub fn release(&mut self, mask: Mask) -> View {
        if !self.launch.checks {
            return View::default();
        }
        let (now, block, warp) = (self.tick(), self.block().number, Who::Warp(self.warp.index));
        let mut own = View::fact(block, Who::Block, self.block().floor);
        if mask == self.warp.present {
            own.learn(&View::fact(block, warp, now));
        } else {
            own.learn(&View::fact(block, warp, self.warp.order.floor));
            for lane in lanes(mask) {
                own.learn(&View::fact(block, Who::Thread(self.thread(lane)), now));
            }
        }
        self.warp.order.learnt(mask).join(&own)
    }

    /// Orders what the lanes of `mask` did before what any of them does next.
    pub fn synchronize_lanes(&mut self, mask: Mask) {
        let view = if mask == self.warp.present {
            self.warp.order.floor = self.tick();
            self.warp.order.learnt(mask)
        } else {
            self.release(mask)
        };
        self.warp.order.acquire(mask, &view);
    }

    pub fn fence(&mut self, scope: Scope, acquires: bool, releases: bool) {
        for lane in lanes(if self.launch.checks { self.mask } else { 0 }) {
            if acquires {
                let thread = self.warp.order.thread(lane);
                thread.view.learn(&thread.seen.visible(scope));
            }
            if releases {
                let released = Scoped::of(self.release(1 << lane), scope);
                let fenced = &mut self.warp.order.thread(lane).fenced;
                fenced.near = released.near;
                if scope != Scope::Block {
                    fenced.far = released.far;
                }
            }
        }
    }

    /// What the running lanes released to other blocks at their last fences.
    pub fn fenced(&self) -> View {
        let mut view = View::default();
        for thread in lanes(self.mask).filter_map(|lane| self.warp.order.threads.get(lane)) {
            view.learn(&thread.fenced.far);
        }
        view
    }

    pub fn has_fenced(&self, lane: usize) -> bool {
        self.warp
            .order
            .threads
            .get(lane)
            .is_some_and(|thread| !thread.fenced.near.is_empty())
    }

    /// A strong read of a generic address, which may also acquire.
    pub fn observe(&mut self, lane: usize, address: u64, acquire: Option<Scope>) {
        let block = self.block().number;
        let seen = self.with_published(address, |all| {
            let Published { views, writer } = all.get(&address)?;
            let near = if writer.0 == block {
                views.near.clone()
            } else {
                View::default()
            };
            Some(Scoped {
                near,
                far: views.far.clone(),
            })
        });
        let Some(seen) = seen else { return };
        let thread = self.warp.order.thread(lane);
        if let Some(scope) = acquire {
            thread.view.learn(&seen.visible(scope));
        }
        if acquire.is_none_or(|scope| scope == Scope::Block) {
            thread.seen.learn(&seen);
        }
    }

    /// An addition to the grid barrier's counter. What it releases is held back until the addition
    /// that `completes` the round, or a block that is slow to leave one barrier would also be ordered
    /// after all that a quick block does before the next.
    pub fn arrive_at_grid_barrier(
        &mut self,
        lane: usize,
        counter: u64,
        release: Option<Scope>,
        completes: bool,
    ) {
        let held_back = counter + 1;
        self.publish(lane, held_back, release, true);
        if completes {
            self.with_published(counter, |all| {
                all.extend(all.get(&held_back).map(|round| (counter, round.clone())));
            });
        }
    }

    /// A strong write to a generic address, which may also release. A read-modify-write
    /// (`continues`) passes on what earlier writes released, as does the same thread's next write.
    pub fn publish(&mut self, lane: usize, address: u64, release: Option<Scope>, continues: bool) {
        let writer = (self.block().number, self.thread(lane));
        let thread = self.warp.order.threads.get(lane);
        let mut views = thread.map_or_default(|thread| thread.fenced.clone());
        if let Some(scope) = release {
            views.learn(&Scoped::of(self.release(1 << lane), scope));
        }
        self.with_published(address, |all| {
            if let Some(earlier) = all
                .remove(&address)
                .filter(|earlier| continues || earlier.writer == writer)
            {
                views.far.learn(&earlier.views.far);
                if earlier.writer.0 == writer.0 {
                    views.near.learn(&earlier.views.near);
                }
            }
            if !(views.near.is_empty() && views.far.is_empty()) {
                all.insert(address, Published { views, writer });
            }
        });
    }
}
