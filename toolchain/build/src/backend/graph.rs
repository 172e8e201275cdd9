//! Walks over the graphs of a module: of blocks, of calls, or of values and their users.

use std::collections::HashSet;
use std::hash::Hash;

/// The `starts`, and all that `next` leads to from them.
pub(super) fn closure<T: Copy + Eq + Hash>(
    starts: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> Vec<T>,
) -> HashSet<T> {
    let (mut pending, mut known) = (Vec::from_iter(starts), HashSet::new());
    while let Some(item) = pending.pop() {
        if known.insert(item) {
            pending.extend(next(item));
        }
    }
    known
}
