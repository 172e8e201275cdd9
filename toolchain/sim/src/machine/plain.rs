//! The short way for the usual load: one region, every lane valid, every byte written.

use super::access::Region;
use super::{Cx, Intent, Mask, Reg, Row, Stop, first};
use crate::isa::lanes::{blend, vectorized};
use crate::program::Address;
use crate::ptx::Ty;

#[derive(Clone, Copy)]
enum Pattern {
    Same,
    Consecutive,
    Scattered,
}

impl Pattern {
    #[inline(always)]
    fn of(addresses: &Row, size: u64) -> Self {
        let (mut moved, mut strayed) = (0, 0);
        for (lane, address) in addresses.iter().enumerate() {
            moved |= address ^ addresses[0];
            strayed |= address.wrapping_sub(lane as u64 * size) ^ addresses[0];
        }
        match (moved, strayed) {
            (0, _) => Self::Same,
            (_, 0) => Self::Consecutive,
            _ => Self::Scattered,
        }
    }
}

impl Cx<'_> {
    /// Does a load that is neither atomic nor volatile, or returns `false` with nothing done.
    #[inline]
    pub fn load_plain(&mut self, address: &Address, ty: Ty, rows: &[Reg]) -> Result<bool, Stop> {
        match ty.bits {
            8 => vectorized(
                #[inline(always)]
                || self.load_as::<u8>(address, ty, rows),
            ),
            16 => vectorized(
                #[inline(always)]
                || self.load_as::<u16>(address, ty, rows),
            ),
            32 => vectorized(
                #[inline(always)]
                || self.load_as::<u32>(address, ty, rows),
            ),
            _ => vectorized(
                #[inline(always)]
                || self.load_as::<u64>(address, ty, rows),
            ),
        }
    }

    #[inline(always)]
    fn load_as<T: Into<u64>>(
        &mut self,
        address: &Address,
        ty: Ty,
        rows: &[Reg],
    ) -> Result<bool, Stop> {
        let (mask, mut addresses) = (self.mask, address.get_inline(self));
        let leader = addresses[first(mask)];
        if mask != Mask::MAX {
            // Idle lanes repeat an active one, so that all can be treated alike.
            blend(&mut addresses, &[leader; 32], !mask);
        }
        let intent = Intent::new(rows.len() * size_of::<T>(), 0);
        let Some(region) = self.region(leader, intent) else {
            return Ok(false);
        };
        let pattern = if region.stride == 0 {
            Pattern::of(&addresses, size_of::<T>() as u64)
        } else {
            Pattern::Scattered
        };
        let size = intent.size as u64;
        let is_valid = match pattern {
            Pattern::Same => region.holds(&[leader], size),
            Pattern::Consecutive => {
                region.holds(&[addresses[0], addresses[1], addresses[31]], size)
            }
            Pattern::Scattered => region.holds(&addresses, size),
        };
        if !is_valid {
            return Ok(false);
        }
        if let Some(written) = region.written {
            let mut all = u64::MAX;
            for row in 0..rows.len() {
                // SAFETY: the region holds each lane's access, and has a flag for each byte.
                let flags = unsafe { region.gather::<T>(written, &addresses, pattern, row) };
                all = flags.into_iter().fold(all, |all, flags| all & flags);
            }
            if all.count_ones() as usize != size_of::<T>() {
                return Ok(false);
            }
        }
        if self.launch.checks {
            self.record(&region, &addresses, mask, intent)?;
        }
        for (at, &dst) in rows.iter().enumerate() {
            let row = self.row(dst);
            // SAFETY: the region holds each lane's access.
            let mut values = unsafe { region.gather::<T>(region.data, &addresses, pattern, at) };
            if ty.is_signed() {
                values
                    .iter_mut()
                    .for_each(|value| *value = ty.extend(*value));
            }
            self.warp.poisons.clear(row, mask);
            blend(&mut self.warp.registers[row], &values, mask);
        }
        Ok(true)
    }
}

impl Region {
    /// Reads element `index` at each address, from the bytes or the flags that begin at `start`.
    #[inline(always)]
    unsafe fn gather<T: Into<u64>>(
        &self,
        start: *mut u8,
        addresses: &Row,
        pattern: Pattern,
        index: usize,
    ) -> Row {
        let origin = start
            .wrapping_add(index * size_of::<T>())
            .wrapping_sub(self.base as usize);
        let read = |offset: usize| {
            // SAFETY: the caller has checked that the region holds each lane's element.
            unsafe { origin.wrapping_add(offset).cast::<T>().read_unaligned() }.into()
        };
        let (leader, mut values) = (addresses[0] as usize, [0; 32]);
        match pattern {
            Pattern::Same => values = [read(leader); 32],
            Pattern::Consecutive => {
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = read(leader + lane * size_of::<T>());
                }
            }
            Pattern::Scattered => {
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = read(addresses[lane] as usize + lane * self.stride);
                }
            }
        }
        values
    }

    /// Whether every access is aligned and within the region.
    #[inline(always)]
    fn holds(&self, addresses: &[u64], size: u64) -> bool {
        // The top bit of `outside` is set by an offset that is negative, or past the last one.
        let (last, mut outside, mut low) = (self.len.wrapping_sub(size), 0, 0);
        for address in addresses {
            let offset = address.wrapping_sub(self.base);
            outside |= offset | last.wrapping_sub(offset);
            low |= address;
        }
        (outside | last) >> 63 == 0 && low & (size - 1) == 0
    }
}
