//! Loads and stores.

use smallvec::SmallVec;

use crate::check::order::Scope;
use crate::check::poison::{Poison, Source};
use crate::check::shadow::{BLOCK_SCOPE, STRONG, UNFENCED, WRITE};
use crate::machine::{
    Cx, Intent, Mask, Places, Reg, Row, Src, Step, Stop, is_global, lanes, lanes_where,
};
use crate::memory::{self, Found, Origin};
use crate::program::{Decoded, Decoder};
use crate::ptx::{Operand, Ty};

/// How an access is ordered with those of other threads.
#[derive(Clone, Copy)]
pub struct Ordering {
    pub scope: Scope,
    pub acquires: bool,
    pub releases: bool,
    /// Whether the instruction names its ordering. CUDA C++ writes flags with `volatile` and bare
    /// atomics, and fences on the writer's side only. So such a read counts as an acquire.
    pub is_stated: bool,
}

impl Ordering {
    pub fn take(d: &mut Decoder) -> Self {
        let stated = d.pick(&[
            ("relaxed", (false, false)),
            ("acquire", (true, false)),
            ("release", (false, true)),
            ("acq_rel", (true, true)),
            ("sc", (true, true)),
        ]);
        let scope = d.pick(&[
            ("cta", Scope::Block),
            ("cluster", Scope::Device),
            ("gpu", Scope::Device),
            ("gl", Scope::Device),
            ("sys", Scope::Device),
        ]);
        let (acquires, releases) = stated.unwrap_or((true, false));
        Self {
            scope: scope.unwrap_or(Scope::Device),
            acquires,
            releases,
            is_stated: stated.is_some(),
        }
    }

    pub fn flags(&self) -> u8 {
        if self.scope == Scope::Block {
            STRONG | BLOCK_SCOPE
        } else {
            STRONG
        }
    }

    pub fn acquire(&self) -> Option<Scope> {
        self.acquires.then_some(self.scope)
    }

    pub fn release(&self) -> Option<Scope> {
        self.releases.then_some(self.scope)
    }
}

/// Consumes the hints about caches, and says whether a cache policy is the last operand.
pub fn cache_hints(d: &mut Decoder) -> bool {
    d.ignore(&[
        "weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "mmio",
    ]);
    let has_policy = d.has("L2::cache_hint");
    while d
        .take(|modifier| {
            (modifier.starts_with("L1::") || modifier.starts_with("L2::")).then_some(())
        })
        .is_some()
    {}
    has_policy
}

/// Consumes the cache policy, if [`cache_hints`] found that there is one.
pub fn cache_policy(d: &mut Decoder, has_policy: bool) -> Decoded {
    if has_policy {
        d.data(Ty::B64)?;
    }
    Ok(())
}

/// Consumes `.v2`, `.v4` or `.v8`.
pub fn vector_len(d: &mut Decoder) -> usize {
    d.pick(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1)
}

/// The rows of a vector of results: two for each 128-bit element.
pub fn results<'a>(
    d: &mut Decoder<'_, 'a>,
    list: &'a [Operand<'a>],
    ty: Ty,
) -> Decoded<SmallVec<Reg, 4>> {
    let mut rows = SmallVec::new();
    for operand in list {
        let Reg(first) = d.dst_of(operand, ty)?;
        rows.extend((0..ty.bits.div_ceil(64)).map(|row| Reg(first + row)));
    }
    Ok(rows)
}

/// Like [`results`], for values that are moved.
pub fn values<'a>(
    d: &mut Decoder<'_, 'a>,
    list: &'a [Operand<'a>],
    ty: Ty,
) -> Decoded<SmallVec<Src, 4>> {
    let mut rows = SmallVec::new();
    for operand in list {
        let src = d.data_of(operand, ty)?;
        rows.extend(
            [src, src.high()]
                .into_iter()
                .take(ty.bits.div_ceil(64) as usize),
        );
    }
    Ok(rows)
}

/// Reads `size` bytes, of 1, 2, 4 or 8, at `offset` from each pointer of `mask`.
///
/// # Safety
/// Those bytes must be within an access that was just checked.
#[inline]
pub unsafe fn gather(pointers: &[*mut u8; 32], mask: Mask, offset: usize, size: usize) -> Row {
    #[inline(always)]
    unsafe fn of<T: Into<u64>>(pointers: &[*mut u8; 32], mask: Mask, offset: usize) -> Row {
        // SAFETY: the caller's promise.
        let read = |lane: usize| unsafe {
            pointers[lane]
                .add(offset)
                .cast::<T>()
                .read_unaligned()
                .into()
        };
        if mask == Mask::MAX {
            return std::array::from_fn(read);
        }
        let mut row = [0; 32];
        lanes(mask).for_each(|lane| row[lane] = read(lane));
        row
    }
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            1 => of::<u8>(pointers, mask, offset),
            2 => of::<u16>(pointers, mask, offset),
            4 => of::<u32>(pointers, mask, offset),
            _ => of::<u64>(pointers, mask, offset),
        }
    }
}

/// The reverse of [`gather`].
///
/// # Safety
/// As for [`gather`].
pub unsafe fn scatter(pointers: &[*mut u8; 32], mask: Mask, offset: usize, size: usize, row: &Row) {
    for lane in lanes(mask) {
        // SAFETY: the caller's promise.
        unsafe {
            let (place, value) = (pointers[lane].add(offset), row[lane]);
            match size {
                1 => place.write(value as u8),
                2 => place.cast::<u16>().write_unaligned(value as u16),
                4 => place.cast::<u32>().write_unaligned(value as u32),
                _ => place.cast::<u64>().write_unaligned(value),
            }
        }
    }
}

/// The `written` flags of eight bytes that were all written.
pub const WRITTEN: u64 = u64::from_ne_bytes([1; 8]);

impl Cx<'_> {
    /// Loads one element of at most 64 bits into `dst`, with the poison of its unwritten bytes.
    ///
    /// # Safety
    /// The element must be within the access, by the active lanes, that gave `places`.
    #[inline]
    unsafe fn load_element(
        &mut self,
        dst: Reg,
        ty: Ty,
        places: &Places,
        offset: usize,
        addresses: &Row,
    ) {
        let size = ty.bytes().min(8) as usize;
        // SAFETY: the caller's promise.
        let mut row = unsafe { gather(&places.data, self.mask, offset, size) };
        if ty.is_signed() {
            row = row.map(|value| ty.extend(value));
        }
        self.write(dst, &row);
        if places.tracked == 0 {
            return;
        }
        // SAFETY: the caller's promise, and there is a flag for each byte.
        let flags = unsafe { gather(&places.written, places.tracked, offset, size) };
        let all = WRITTEN & ty.mask();
        let unwritten = super::lanes::vectorized(
            #[inline(always)]
            || lanes_where(|lane| flags[lane] != all),
        );
        for lane in lanes(places.tracked & unwritten) {
            let bits = ty.extend((flags[lane] ^ all) * 0xff);
            let poison = Poison::new(bits, self.site(), Source::at(addresses[lane]));
            self.set_poison(dst, lane, poison);
        }
    }

    /// Stores one element of at most 64 bits. Its poisoned bytes count as unwritten.
    ///
    /// # Safety
    /// As for [`load_element`](Self::load_element).
    unsafe fn store_element(&mut self, src: Src, size: usize, places: &Places, offset: usize) {
        let mut flags = [WRITTEN; 32];
        for lane in lanes(self.poisoned(src)) {
            flags[lane] = u64::from_le_bytes(
                self.poison(src, lane)
                    .bits
                    .to_le_bytes()
                    .map(|byte| (byte == 0).into()),
            );
        }
        // SAFETY: the caller's promise, and there is a flag for each byte.
        unsafe {
            scatter(&places.data, self.mask, offset, size, self.read(src));
            scatter(&places.written, places.tracked, offset, size, &flags);
        }
    }
}

/// What `ld` and `st` have in common.
#[derive(Clone, Copy)]
struct Transfer {
    ty: Ty,
    len: usize,
    /// Set if the access is strong, or volatile.
    ordering: Option<Ordering>,
    has_policy: bool,
}

impl Transfer {
    fn take(d: &mut Decoder) -> Decoded<Self> {
        let (is_volatile, ordering) = (d.has("volatile"), Ordering::take(d));
        let ordering = (is_volatile || ordering.is_stated).then_some(ordering);
        let transfer = Self {
            ty: d.ty()?,
            len: vector_len(d),
            ordering,
            has_policy: cache_hints(d),
        };
        if transfer.ty.bits < 8 {
            Err("it cannot move a predicate".into())
        } else {
            Ok(transfer)
        }
    }

    fn list<'a>(&self, d: &mut Decoder<'_, 'a>) -> Decoded<&'a [Operand<'a>]> {
        let list = d.list()?;
        if list.len() == self.len {
            Ok(list)
        } else {
            Err(format!("it needs {} elements", self.len))
        }
    }

    /// Checks the access. Returns the lanes whose access is strong too, or `None` to await its turn.
    #[inline]
    fn access(
        &self,
        cx: &mut Cx,
        addresses: &Row,
        write: u8,
    ) -> Result<Option<(Places, Mask)>, Stop> {
        let size = self.len * self.ty.bytes() as usize;
        let Some(ordering) = self.ordering else {
            return Ok(Some((
                cx.access(addresses, cx.mask, Intent::new(size, write))?,
                0,
            )));
        };
        let global = cx.mask & lanes_where(|lane| is_global(addresses[lane]));
        if global != 0 && !cx.common.has_turn {
            return Ok(None);
        }
        // In shared memory, `volatile` makes nothing atomic.
        let strong = if ordering.is_stated { cx.mask } else { global };
        let unfenced = if ordering.is_stated || write == 0 {
            0
        } else {
            global & lanes_where(|lane| !cx.has_fenced(lane))
        };
        let flags = write | ordering.flags();
        let mut places = cx.access(addresses, cx.mask & !strong, Intent::new(size, write))?;
        cx.access_into(
            &mut places,
            addresses,
            strong & !unfenced,
            Intent::new(size, flags),
        )?;
        cx.access_into(
            &mut places,
            addresses,
            unfenced,
            Intent::new(size, flags | UNFENCED),
        )?;
        if write == 0 {
            cx.poll(cx.mask, global != 0);
        } else {
            cx.common.changes += 1;
        }
        Ok(Some((places, if cx.launch.checks { strong } else { 0 })))
    }
}

/// `ld` and `ldu`.
pub fn load(d: &mut Decoder) -> Decoded {
    let (transfer, space) = (Transfer::take(d)?, d.space());
    let list = transfer.list(d)?;
    let (rows, address) = (results(d, list, transfer.ty)?, d.address(space)?);
    cache_policy(d, transfer.has_policy)?;
    let size = transfer.ty.bytes().min(8) as usize;
    d.run(move |cx| {
        let is_plain = transfer.ordering.is_none() && cx.launch.profile.is_none();
        if is_plain && cx.load_plain(&address, transfer.ty, &rows)? {
            return Ok(Step::Next);
        }
        let addresses = address.get(cx);
        let Some((places, strong)) = &mut transfer.access(cx, &addresses, 0)? else {
            return Ok(Step::AwaitTurn);
        };
        let tracked = *strong & places.tracked;
        let is_atomic = transfer.ordering.is_some_and(|ordering| ordering.is_stated);
        if is_atomic && tracked != 0 && size == 4 && rows.len() == 1 {
            // An atomic on a byte starts by loading its word, of which the rest may be unwritten.
            // SAFETY: there is a flag for each byte of the access.
            let flags = unsafe { gather(&places.written, tracked, 0, size) };
            places.tracked &= !(tracked & lanes_where(|lane| flags[lane] != 0));
        }
        for (at, &dst) in rows.iter().enumerate() {
            // SAFETY: the rows make up the access.
            unsafe { cx.load_element(dst, transfer.ty, places, at * size, &addresses) };
        }
        for lane in lanes(*strong) {
            cx.observe(
                lane,
                cx.canonical(addresses[lane]),
                transfer.ordering.and_then(|ordering| ordering.acquire()),
            );
        }
        Ok(Step::Next)
    });
    Ok(())
}

/// Growing a `Vec` copies its spare capacity too.
fn is_heap(address: u64) -> bool {
    matches!(memory::find(address), Found::Live(it) if it.origin == Origin::Heap)
}

/// `st`.
pub fn store(d: &mut Decoder) -> Decoded {
    let (transfer, space) = (Transfer::take(d)?, d.space());
    let size = transfer.ty.bytes().min(8) as usize;
    let may_be_padding = transfer.len > 1 || d.stores_beside(size as i64);
    let (address, list) = (d.address(space)?, transfer.list(d)?);
    let rows = values(d, list, transfer.ty)?;
    cache_policy(d, transfer.has_policy)?;
    d.run(move |cx| {
        let addresses = address.get(cx);
        let Some((places, strong)) = &transfer.access(cx, &addresses, WRITE)? else {
            return Ok(Step::AwaitTurn);
        };
        for (at, &src) in rows.iter().enumerate() {
            cx.require_delivered(src);
            for lane in lanes(cx.poisoned(src)).filter(|&lane| is_global(addresses[lane])) {
                // Copying part of a struct is no use of it, but storing a result is.
                let poison = cx.poison(src, lane);
                if poison.bits != 0 && poison.computed
                    || poison.bits == src.mask() && !may_be_padding && !is_heap(addresses[lane])
                {
                    cx.use_poison(poison, lane, "is stored to global memory");
                }
            }
            // SAFETY: the rows make up the access.
            unsafe { cx.store_element(src, size, places, at * size) };
        }
        for lane in lanes(*strong) {
            let release = transfer.ordering.and_then(|ordering| ordering.release());
            cx.publish(lane, cx.canonical(addresses[lane]), release, false);
        }
        Ok(Step::Next)
    });
    Ok(())
}

/// Instructions that affect only speed.
pub fn hint(d: &mut Decoder) -> Decoded {
    d.rest();
    Ok(())
}
