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
    content: Content,
}

enum Content {
    /// The times of up to 32 neighbours, such as a warp's threads.
    Leaf(Box<[u32; 32]>),
    Branch([View; 2]),
}

impl Node {
    fn covers(&self, key: u64) -> bool {
        (key ^ self.prefix) < (self.bit << 1).max(1)
    }

    fn side(&self, key: u64) -> usize {
        usize::from(key & self.bit != 0)
    }
}

/// The key of a leaf, and the place in it.
fn key(block: u32, who: Who) -> (u64, usize) {
    let index = match who {
        Who::Block => 32,
        Who::Warp(warp) => warp.into(),
        Who::Thread(thread) => 64 + usize::from(thread),
    };
    ((u64::from(block) << 12) + index as u64 / 32, index % 32)
}

impl View {
    fn new(prefix: u64, bit: u64, content: Content) -> Self {
        Self(Some(Arc::new(Node {
            prefix,
            bit,
            content,
        })))
    }

    pub fn fact(block: u32, who: Who, time: u32) -> Self {
        let ((key, at), mut times) = (key(block, who), [0; 32]);
        times[at] = time;
        if time == 0 {
            Self::default()
        } else {
            Self::new(key, 0, Content::Leaf(times.into()))
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the two are one object, which is a quick way to know that they are equal.
    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    fn time(&self, (key, at): (u64, usize)) -> u32 {
        let mut view = self;
        while let Some(node) = view.0.as_deref().filter(|node| node.covers(key)) {
            match &node.content {
                Content::Leaf(times) => return times[at],
                Content::Branch(children) => view = &children[node.side(key)],
            }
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
            return Self::new(
                a.prefix & !(2 * bit - 1),
                bit,
                Content::Branch([low.clone(), high.clone()]),
            );
        }
        let content = match (&a.content, &b.content) {
            (Content::Leaf(ours), Content::Leaf(theirs)) => {
                Content::Leaf(Box::new(std::array::from_fn(|at| ours[at].max(theirs[at]))))
            }
            (Content::Branch(ours), Content::Branch(theirs)) if a.bit == b.bit => {
                Content::Branch([ours[0].join(&theirs[0]), ours[1].join(&theirs[1])])
            }
            (Content::Branch([low, high]), _) if a.side(b.prefix) == 0 => {
                Content::Branch([low.join(other), high.clone()])
            }
            (Content::Branch([low, high]), _) => Content::Branch([low.clone(), high.join(other)]),
            (Content::Leaf(_), Content::Branch(_)) => unreachable!("`a` is the higher node"),
        };
        let same = |node: &Node| match (&node.content, &content) {
            (Content::Leaf(old), Content::Leaf(new)) => old == new,
            (Content::Branch(old), Content::Branch(new)) => {
                old[0].is(&new[0]) && old[1].is(&new[1])
            }
            _ => false,
        };
        if same(a) {
            self.clone()
        } else if same(b) {
            other.clone()
        } else {
            Self::new(a.prefix, a.bit, content)
        }
    }
}
