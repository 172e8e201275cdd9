//! Vector clocks that stay cheap with millions of threads.

use std::sync::Arc;

/// Some threads of one block.
#[derive(Clone, Copy)]
pub enum Who {
    Block,
    Warp(u16),
    /// A thread, or from [`FIRST_AGENT`] on an asynchronous agent.
    Thread(u16),
}

/// Numbers from here on name agents that act beside a block's threads, such as a stream of
/// asynchronous copies. No barrier orders an agent's accesses: only a [`View::fact`] about it does.
pub const FIRST_AGENT: u16 = 1024;

/// A set of facts of the form "whatever `who` did before `time` has happened".
///
/// It is an immutable Patricia trie. Views that grew from one another share most of their nodes, so
/// a join costs as much as their difference.
#[derive(Clone, Default)]
pub struct View(Option<Arc<Node>>);

struct Node {
    /// The bits above `bit` that all keys below have, or a leaf's whole key.
    prefix: u64,
    /// The bit that tells the children apart, or 0 in a leaf.
    bit: u64,
    time: u32,
    children: [View; 2],
}

impl Node {
    fn covers(&self, key: u64) -> bool {
        (key ^ self.prefix) < (self.bit << 1).max(1)
    }

    fn side(&self, key: u64) -> usize {
        usize::from(key & self.bit != 0)
    }
}

fn key(block: u32, who: Who) -> u64 {
    let index = match who {
        Who::Block => 0,
        Who::Warp(warp) => 1 + u64::from(warp),
        Who::Thread(thread) => 64 + u64::from(thread),
    };
    u64::from(block) << 17 | index
}

impl View {
    pub fn fact(block: u32, who: Who, time: u32) -> Self {
        let leaf = || Node {
            prefix: key(block, who),
            bit: 0,
            time,
            children: Default::default(),
        };
        Self((time > 0).then(|| Arc::new(leaf())))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the two are one object, which is a quick way to know that they are equal.
    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    fn time(&self, key: u64) -> u32 {
        let mut view = self;
        while let Some(node) = view.0.as_deref().filter(|node| node.covers(key)) {
            if node.bit == 0 {
                return node.time;
            }
            view = &node.children[node.side(key)];
        }
        0
    }

    /// Whether what a thread did at `time` has happened.
    pub fn knows(&self, block: u32, thread: u16, time: u32) -> bool {
        let after = |who| time < self.time(key(block, who));
        !self.is_empty()
            && (thread < FIRST_AGENT && (after(Who::Block) || after(Who::Warp(thread / 32)))
                || after(Who::Thread(thread)))
    }

    /// Adds the facts of `other`.
    pub fn learn(&mut self, other: &Self) {
        if !other.is_empty() && !self.is(other) {
            *self = self.join(other);
        }
    }

    pub fn join(&self, other: &Self) -> Self {
        let (a, b) = match (&self.0, &other.0) {
            (Some(a), Some(b)) if !Arc::ptr_eq(a, b) => (a, b),
            (None, _) => return other.clone(),
            _ => return self.clone(),
        };
        if a.bit < b.bit {
            return other.join(self);
        }
        if !a.covers(b.prefix) {
            let bit = 1 << (a.prefix ^ b.prefix).ilog2();
            let [low, high] = if a.prefix & bit == 0 {
                [self, other]
            } else {
                [other, self]
            };
            return Self::branch(a.prefix & !(2 * bit - 1), bit, [low.clone(), high.clone()]);
        }
        if a.bit == 0 {
            return if a.time >= b.time { self } else { other }.clone();
        }
        let children = [0, 1].map(|side| match &a.children[side] {
            child if a.bit == b.bit => child.join(&b.children[side]),
            child if a.side(b.prefix) == side => child.join(other),
            child => child.clone(),
        });
        let same =
            |node: &Node| node.children[0].is(&children[0]) && node.children[1].is(&children[1]);
        if same(a) {
            self.clone()
        } else if same(b) {
            other.clone()
        } else {
            Self::branch(a.prefix, a.bit, children)
        }
    }

    fn branch(prefix: u64, bit: u64, children: [View; 2]) -> Self {
        Self(Some(Arc::new(Node {
            prefix,
            bit,
            time: 0,
            children,
        })))
    }
}
