//! The device's address space.
//!
//! Each device allocation sits in the middle of a slot of its own, far from any other and from every
//! host address, and slots are not reused. So a stray address still says which allocation it came
//! from, and whether that was freed. Memory that the host can touch has its host address.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use crate::device::MEMORY_BYTES;

/// The generic addresses of a state space: its own 32-bit addresses, plus one of these.
pub const SHARED_WINDOW: u64 = 0xff10 << 32;
pub const LOCAL_WINDOW: u64 = 0xff20 << 32;
pub const PARAM_WINDOW: u64 = 0xff30 << 32;
/// Function `n` of a module has the address `FUNCTION_WINDOW + 16 * n`.
pub const FUNCTION_WINDOW: u64 = 0xff40 << 32;

const SLOT_BITS: u32 = 37;
const SLOTS: std::ops::Range<u64> = 1 << (48 - SLOT_BITS)..1 << (63 - SLOT_BITS);
const HOST_ALIGNMENT: usize = 4096;

/// Where an allocation came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Device,
    /// `malloc` in a kernel.
    Heap,
    Global(String),
    Constant(String),
    Managed,
    Pinned,
    /// The program's own memory, made known by `cuMemHostRegister`.
    Registered,
}

impl Origin {
    fn is_host(&self) -> bool {
        matches!(self, Self::Managed | Self::Pinned | Self::Registered)
    }
}

/// Zeroed bytes from `calloc`, which cost nothing until they are touched.
struct Zeroed(NonNull<u8>);

impl Zeroed {
    fn new(len: usize) -> Option<Self> {
        // SAFETY: `calloc` takes any size.
        NonNull::new(unsafe { libc::calloc(len.max(1), 1) }.cast()).map(Self)
    }
}

impl Drop for Zeroed {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `calloc` and has one owner.
        unsafe { libc::free(self.0.as_ptr().cast()) }
    }
}

pub struct Allocation {
    pub base: u64,
    pub len: u64,
    pub origin: Origin,
    /// The context that frees it when destroyed.
    pub context: usize,
    pub data: *mut u8,
    pub freed: AtomicBool,
    /// Set once every byte counts as written, after which `written` is ignored.
    all_written: AtomicBool,
    /// One byte for each of `data`: 1 if something wrote it.
    written: Option<Zeroed>,
    _storage: Option<Zeroed>,
}

// SAFETY: the bytes are reached only through raw pointers, and ordering those accesses is up to the
// program that is simulated, as it is on a GPU.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// The flags that say which bytes were written, or `None` if all were.
    pub fn written(&self) -> Option<*mut u8> {
        let flags = self
            .written
            .as_ref()
            .filter(|_| !self.all_written.load(Relaxed));
        flags.map(|flags| flags.0.as_ptr())
    }

    pub fn set_all_written(&self) {
        if !self.all_written.load(Relaxed) {
            self.all_written.store(true, Relaxed);
        }
    }

    pub fn describe(&self) -> String {
        let len = self.len;
        match &self.origin {
            Origin::Device => format!("a device buffer of {len} bytes"),
            Origin::Heap => format!("a heap allocation of {len} bytes"),
            Origin::Global(name) => format!("the global `{name}` of {len} bytes"),
            Origin::Constant(name) => format!("the constant `{name}` of {len} bytes"),
            Origin::Managed => format!("a unified buffer of {len} bytes"),
            Origin::Pinned | Origin::Registered => format!("a mapped host buffer of {len} bytes"),
        }
    }
}

struct Space {
    live: BTreeMap<u64, Arc<Allocation>>,
    slots_taken: u64,
    used: u64,
    heap_used: u64,
}

static SPACE: RwLock<Space> = RwLock::new(Space {
    live: BTreeMap::new(),
    slots_taken: 0,
    used: 0,
    heap_used: 0,
});

fn slot_base(slot: u64) -> u64 {
    (2 * slot + 1) << (SLOT_BITS - 1)
}

/// Allocates `len` bytes, or returns `None` if the device or the host lacks them.
pub fn allocate(len: u64, origin: Origin, context: usize) -> Option<Arc<Allocation>> {
    if len > MEMORY_BYTES - used() {
        return None;
    }
    let align = if origin.is_host() { HOST_ALIGNMENT } else { 16 };
    let storage = Zeroed::new(len as usize + align + 4)?;
    let start = storage.0.as_ptr();
    let data = start.wrapping_add(start.align_offset(align));
    let tracked = matches!(origin, Origin::Device | Origin::Heap);
    let written = if tracked {
        Some(Zeroed::new(len as usize + 4)?)
    } else {
        None
    };
    Some(insert(data, len, origin, context, written, Some(storage)))
}

/// Lets kernels reach host memory that the program owns.
///
/// # Safety
/// `data` must stay valid for `len` bytes until it is freed here.
pub unsafe fn register(data: *mut u8, len: u64, context: usize) {
    insert(data, len, Origin::Registered, context, None, None);
}

fn insert(
    data: *mut u8,
    len: u64,
    origin: Origin,
    context: usize,
    written: Option<Zeroed>,
    _storage: Option<Zeroed>,
) -> Arc<Allocation> {
    let mut space = SPACE.write().unwrap();
    let mut base = data as u64;
    while !origin.is_host() && (base == data as u64 || space.live.contains_key(&base)) {
        base = slot_base(SLOTS.start + space.slots_taken % (SLOTS.end - SLOTS.start));
        space.slots_taken += 1;
    }
    space.used += len;
    space.heap_used += if origin == Origin::Heap { len } else { 0 };
    let (freed, all_written) = Default::default();
    let allocation = Arc::new(Allocation {
        base,
        len,
        origin,
        context,
        data,
        freed,
        all_written,
        written,
        _storage,
    });
    space.live.insert(base, allocation.clone());
    allocation
}

/// Frees the allocation that starts at `base`, if there is one and `allowed` accepts its origin.
pub fn free(base: u64, allowed: impl FnOnce(&Origin) -> bool) -> bool {
    let mut space = SPACE.write().unwrap();
    let Some(allocation) = space
        .live
        .get(&base)
        .filter(|found| allowed(&found.origin))
        .cloned()
    else {
        return false;
    };
    space.live.remove(&base);
    space.used -= allocation.len;
    space.heap_used -= if allocation.origin == Origin::Heap {
        allocation.len
    } else {
        0
    };
    allocation.freed.store(true, Relaxed);
    true
}

pub fn free_context(context: usize) {
    let space = SPACE.read().unwrap();
    let owned = space
        .live
        .values()
        .filter(|allocation| allocation.context == context);
    let bases: Vec<u64> = owned.map(|allocation| allocation.base).collect();
    drop(space);
    for base in bases {
        free(base, |_| true);
    }
}

pub fn used() -> u64 {
    SPACE.read().unwrap().used.min(MEMORY_BYTES)
}

pub fn heap_used() -> u64 {
    SPACE.read().unwrap().heap_used
}

/// What an address points at or near.
pub enum Found {
    /// The allocation that it belongs to. It may still be out of bounds.
    Live(Arc<Allocation>),
    Freed,
    Unknown,
}

pub fn find(address: u64) -> Found {
    let space = SPACE.read().unwrap();
    let slot = address >> SLOT_BITS;
    if SLOTS.contains(&slot) {
        return match space.live.get(&slot_base(slot)) {
            Some(allocation) => Found::Live(allocation.clone()),
            None if slot - SLOTS.start < space.slots_taken => Found::Freed,
            None => Found::Unknown,
        };
    }
    // The bytes just past a host allocation count as near it.
    match space.live.range(..=address).next_back() {
        Some((base, found)) if address - base <= found.len => Found::Live(found.clone()),
        _ => Found::Unknown,
    }
}
