//! Copies of whole tiles by the tensor memory accelerator: `cp.async.bulk.tensor`.

use core::marker::PhantomData;

use super::{Barrier, Element, Layout, Tile, address_of, cluster};
use crate::abi::{Parameter, Shape};
use crate::hint::{unroll, unroll_by};
use crate::{GridConstant, Plain};

/// What the driver makes of a matrix's description. Only the runtime and the hardware read it.
#[doc(hidden)]
#[repr(C, align(64))]
#[derive(Clone, Copy)]
pub struct EncodedMap(pub [u64; 16]);

// SAFETY: it is only numbers.
unsafe impl Plain for EncodedMap {}

macro_rules! maps {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy)]
        pub struct $name<'a, T, const LINES: usize = 64>(GridConstant<'a, EncodedMap>, PhantomData<T>);

        // SAFETY: it is a `GridConstant`.
        unsafe impl<T, const LINES: usize> Parameter for $name<'_, T, LINES> {
            const SHAPE: Shape = GridConstant::<EncodedMap>::SHAPE;
        }

        impl<T, const LINES: usize> $name<'_, T, LINES> {
            /// Starts to fetch the map itself, so that the first copy starts sooner.
            #[inline(always)]
            pub fn prefetch(self) {
                // SAFETY: the address is a map's.
                unsafe { ptx!("prefetch.tensormap [{}];", in(reg64) &raw const *self.0) }
            }
        }
    )*};
}

maps! {
    /// A kernel parameter: a batch of matrices in global memory, from which tiles are loaded.
    ///
    /// The launcher takes a `warpsmith::TensorMap`. A map describes lines, and a tile's layout says
    /// whether they are rows or columns. One instruction moves 128 bytes of each of `LINES` lines.
    TensorMap
    /// A kernel parameter like [`TensorMap`], to which tiles are stored.
    TensorMapMut
}

/// Where a tile's first element is in a batch of matrices. Each number is below 2^31, and the place
/// in its line is a multiple of 16 bytes.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// Which matrix.
    pub batch: u32,
    /// Its row.
    pub row: u32,
    /// Its column.
    pub column: u32,
}

/// The blocks of a cluster that [load a tile together](Tile::load_together).
#[derive(Clone, Copy, Debug)]
pub struct Readers {
    ranks: u16,
    /// For the L2 cache.
    policy: u64,
}

impl Readers {
    /// The blocks whose [ranks](cluster::rank) are the bits set in `ranks`.
    #[inline(always)]
    pub fn new(ranks: u16) -> Self {
        Self {
            ranks,
            policy: keep_policy(),
        }
    }

    /// Says that no others will read the tile, so that the cache evicts it before other data.
    #[inline(always)]
    pub fn only(self) -> Self {
        Self {
            policy: evict_policy(),
            ..self
        }
    }
}

/// What a load without a policy gets. `evict_normal` is something else, and can halve the speed.
#[inline(always)]
fn keep_policy() -> u64 {
    special_register!(reg64 "createpolicy.fractional.L2::evict_unchanged.b64 {};", pure)
}

#[inline(always)]
fn evict_policy() -> u64 {
    special_register!(reg64 "createpolicy.fractional.L2::evict_first.b64 {};", pure)
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize, L: Layout> Tile<T, ROWS, COLUMNS, L> {
    /// The number of instructions that move the tile.
    const fn boxes<const LINES: usize>() -> u32 {
        assert!(
            Self::SWIZZLE == 128 && Self::LINES.is_multiple_of(LINES),
            "a tile must be made of its map's boxes: `LINES` lines of 128 bytes"
        );
        (size_of::<Self>() / (128 * LINES)) as u32
    }

    /// One box's address in shared memory, and its place and line in the matrix.
    #[inline(always)]
    fn locate<const LINES: usize>(&self, index: u32, origin: Origin) -> [u32; 3] {
        let per_panel = (Self::LINES / LINES) as u32;
        let (line, place) = L::orient(origin.row, origin.column);
        [
            address_of(self) + index * 128 * LINES as u32,
            place + index / per_panel * (128 / size_of::<T>() as u32),
            line + index % per_panel * LINES as u32,
        ]
    }

    /// Starts to fill the tile, with zeros where it sticks out of the matrix. One thread calls it.
    /// All of the tile's bytes count at `full`.
    ///
    /// # Safety
    ///
    /// Nothing else uses the tile until the current phase of `full` has ended, and that phase
    /// [expects](Barrier::arrive_expecting) these bytes.
    #[inline(always)]
    pub unsafe fn load<const LINES: usize>(
        &self,
        map: TensorMap<T, LINES>,
        origin: Origin,
        full: &Barrier,
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.load_together(map, origin, full, Readers::new(1)) }
    }

    /// Like [`load`](Self::load), for a tile that all its `readers` want. Each reads its share from
    /// memory, and sends it to all.
    ///
    /// # Safety
    ///
    /// This block is among the readers, unless there is only one: that is this block, whatever its
    /// rank. One thread of each makes the same call, and what `load` asks holds in all of them.
    #[inline(always)]
    pub unsafe fn load_together<const LINES: usize>(
        &self,
        map: TensorMap<T, LINES>,
        origin: Origin,
        full: &Barrier,
        Readers { ranks, policy }: Readers,
    ) {
        let (boxes, map) = (const { Self::boxes::<LINES>() }, &raw const *map.0);
        if ranks.count_ones() == 1 {
            for index in 0..boxes {
                unroll();
                let [target, place, line] = self.locate::<LINES>(index, origin);
                // SAFETY: the caller's promise.
                unsafe {
                    ptx!(
                        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes\
                         .L2::cache_hint [{}], [{}, {{{}, {}, {}}}], [{}], {};",
                        in(reg32) target, in(reg64) map,
                        in(reg32) place, in(reg32) line, in(reg32) origin.batch,
                        in(reg32) full.address(), in(reg64) policy
                    )
                }
            }
            return;
        }
        let mut index = (ranks & ((1 << cluster::rank()) - 1)).count_ones();
        while index < boxes {
            unroll_by::<1>();
            let [target, place, line] = self.locate::<LINES>(index, origin);
            // SAFETY: the caller's promise.
            unsafe {
                ptx!(
                    "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes\
                     .multicast::cluster.L2::cache_hint [{}], [{}, {{{}, {}, {}}}], [{}], {}, {};",
                    in(reg32) target, in(reg64) map,
                    in(reg32) place, in(reg32) line, in(reg32) origin.batch,
                    in(reg32) full.address(), in(reg16) ranks, in(reg64) policy
                )
            }
            index += ranks.count_ones();
        }
    }

    /// Starts to store the part of the tile that lies in the matrix. One thread calls it.
    ///
    /// # Safety
    ///
    /// The tile's writers called [`fence_async`] and then passed a barrier. The tile does not
    /// change, and the block does not end, until this thread has [waited](wait_for_stores). Nothing
    /// else in the launch uses that part of the matrix.
    #[inline(always)]
    pub unsafe fn store<const LINES: usize>(&self, map: TensorMapMut<T, LINES>, origin: Origin) {
        for index in 0..const { Self::boxes::<LINES>() } {
            unroll();
            let [source, place, line] = self.locate::<LINES>(index, origin);
            // SAFETY: the caller's promise.
            unsafe {
                ptx!(
                    "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group \
                     [{}, {{{}, {}, {}}}], [{}];",
                    in(reg64) &raw const *map.0,
                    in(reg32) place, in(reg32) line, in(reg32) origin.batch, in(reg32) source
                )
            }
        }
        // SAFETY: only groups the copies.
        unsafe { ptx!("cp.async.bulk.commit_group;") }
    }
}

/// Waits until this thread's [`Tile::store`]s have read their tiles, except the newest `PENDING`.
#[inline(always)]
pub fn wait_for_stores<const PENDING: u32>() {
    // SAFETY: only waits.
    unsafe { ptx!("cp.async.bulk.wait_group.read {};", const PENDING) }
}

/// Shows this thread's writes in shared memory to [`Tile::store`] and to a warpgroup's products,
/// which read it by another path than threads do.
#[inline(always)]
pub fn fence_async() {
    // SAFETY: only orders accesses.
    unsafe { ptx!("fence.proxy.async.shared::cta;") }
}
