//! What one launch knows about one allocation: its shadow pages, and how to undo its writes.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::{Cx, Stop};
use crate::check::shadow::{PAGE, Page};
use crate::memory::{self, Allocation, Found, Origin};

const UNTOUCHED: u8 = 0;
/// Read without a record, which is enough as long as nothing writes.
const ONLY_READ: u8 = 1;
const RECORDED: u8 = 2;

/// How many allocations a cluster finds without taking a lock.
const RECENT: usize = 16;

pub struct Watched {
    pub allocation: Arc<Allocation>,
    state: AtomicU8,
    pages: OnceLock<Box<[LazyPage]>>,
}

type LazyPage = OnceLock<Box<Mutex<Shadow>>>;

#[derive(Default)]
pub struct Shadow {
    pub page: Page,
    /// The page's bytes before the launch first wrote it, then their `written` flags if it has any.
    before: Vec<u8>,
}

impl Watched {
    /// Whether an access must be recorded. `is_plain_read` is false for writes and atomics.
    #[inline]
    pub fn needs_record(&self, is_plain_read: bool) -> Result<bool, Stop> {
        let mut state = self.state.load(SeqCst);
        if state == UNTOUCHED {
            let wanted = if is_plain_read { ONLY_READ } else { RECORDED };
            state = self
                .state
                .compare_exchange(UNTOUCHED, wanted, SeqCst, SeqCst)
                .err()
                .unwrap_or(wanted);
        }
        if state == ONLY_READ && !is_plain_read {
            Err(Stop::Watch(self.allocation.base))
        } else {
            Ok(state == RECORDED)
        }
    }

    /// Pages are aligned like addresses, so that an aligned access stays within one.
    #[inline]
    pub fn page_of(&self, address: u64) -> usize {
        (address / PAGE as u64 - self.allocation.base / PAGE as u64) as usize
    }

    /// The offsets in the allocation of a page's bytes.
    fn extent(&self, page: usize) -> std::ops::Range<usize> {
        let skew = self.allocation.base as usize % PAGE;
        (page * PAGE).saturating_sub(skew)
            ..((page + 1) * PAGE - skew).min(self.allocation.len as usize)
    }

    fn planes(&self) -> impl Iterator<Item = *mut u8> {
        [self.allocation.data]
            .into_iter()
            .chain(self.allocation.written())
    }

    pub fn lock(&self, page: usize, writes: bool) -> MutexGuard<'_, Shadow> {
        let count = self.page_of(self.allocation.base + self.allocation.len) + 1;
        let pages = self
            .pages
            .get_or_init(|| (0..count).map(|_| OnceLock::new()).collect());
        let mut shadow = pages[page].get_or_init(Box::default).lock().unwrap();
        if writes && shadow.before.is_empty() {
            let extent = self.extent(page);
            for plane in self.planes() {
                // SAFETY: the extent is within the allocation, and writers first take this lock.
                shadow.before.extend(unsafe {
                    std::slice::from_raw_parts(plane.add(extent.start), extent.len())
                });
            }
        }
        shadow
    }

    /// Restores the bytes that this launch wrote, and no others, which another launch may own.
    pub fn undo(&self) {
        let pages = self.pages.get().into_iter().flatten().enumerate();
        for (page, shadow) in
            pages.filter_map(|(page, shadow)| Some((page, shadow.get()?.lock().unwrap())))
        {
            let extent = self.extent(page);
            for (plane, before) in self.planes().zip(shadow.before.chunks(extent.len())) {
                for (offset, &byte) in extent.clone().zip(before) {
                    if shadow
                        .page
                        .was_written((self.allocation.base as usize + offset) % PAGE)
                    {
                        // SAFETY: the extent is within the allocation.
                        unsafe { plane.add(offset).write(byte) };
                    }
                }
            }
        }
    }
}

impl Cx<'_> {
    /// The place in `Common::recent` of the live allocation that holds `address`.
    #[inline]
    pub(super) fn find_recent(&mut self, address: u64) -> Option<usize> {
        let holds = |allocation: &Allocation| {
            address.wrapping_sub(allocation.base) < allocation.len && !allocation.freed.load(SeqCst)
        };
        let recent = &mut self.common.recent;
        if let Some(at) = recent.iter().position(|watched| holds(&watched.allocation)) {
            return Some(at);
        }
        let Found::Live(allocation) = memory::find(address) else {
            return None;
        };
        if !holds(&allocation) {
            return None;
        }
        let mut touched = self.launch.touched.lock().unwrap();
        let watched = touched.entry(allocation.base).or_insert_with(|| {
            let listed = self
                .launch
                .watch
                .as_ref()
                .is_none_or(|watch| watch.contains(&allocation.base));
            let recorded = listed && !matches!(allocation.origin, Origin::Constant(_));
            let state = if recorded { RECORDED } else { UNTOUCHED }.into();
            Arc::new(Watched {
                allocation,
                state,
                pages: OnceLock::new(),
            })
        });
        recent.truncate(RECENT - 1);
        recent.insert(0, watched.clone());
        Some(0)
    }
}
