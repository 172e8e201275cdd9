//! `cp.async`: each thread copies a few bytes from global to shared memory.

use super::groups::{Family, commit_or_wait};
use super::{Agent, bulk};
use crate::check::shadow::WRITE;
use crate::isa::memory::{cache_hints, cache_policy};
use crate::machine::{Cx, Intent, Places, Step, Stop, lanes};
use crate::program::{Decoded, Decoder, Space};
use crate::ptx::{Operand, Ty};

/// Up to 16 bytes on their way, and for each a flag that is 1 if something wrote it.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub data: [u8; 16],
    pub written: [u8; 16],
}

impl Piece {
    pub const ZEROS: Self = Self {
        data: [0; 16],
        written: [1; 16],
    };

    /// Takes the bytes of one lane's access as its own, from `at` on.
    ///
    /// # Safety
    /// `places` comes from an access of `size` bytes that had this lane.
    pub unsafe fn read(&mut self, at: usize, size: usize, places: &Places, lane: usize) {
        // SAFETY: the caller's promise, and there is a flag for each tracked byte.
        unsafe {
            places.data[lane].copy_to(self.data[at..][..size].as_mut_ptr(), size);
            if places.tracked >> lane & 1 != 0 {
                places.written[lane].copy_to(self.written[at..][..size].as_mut_ptr(), size);
            }
        }
    }

    /// The reverse of [`read`](Self::read).
    ///
    /// # Safety
    /// As for [`read`](Self::read).
    pub unsafe fn write(&self, at: usize, size: usize, places: &Places, lane: usize) {
        // SAFETY: the caller's promise, and there is a flag for each tracked byte.
        unsafe {
            places.data[lane].copy_from(self.data[at..][..size].as_ptr(), size);
            if places.tracked >> lane & 1 != 0 {
                places.written[lane].copy_from(self.written[at..][..size].as_ptr(), size);
            }
        }
    }
}

/// An access of `size` bytes that `agent` makes for the thread in lane `issuer`.
pub(super) fn by_agent(agent: Agent, issuer: usize, size: usize, flags: u8) -> Intent {
    Intent {
        agent: Some(agent.number()),
        issuer: Some(issuer),
        ..Intent::new(size, flags)
    }
}

/// Every instruction that begins with `cp`.
pub fn decode(d: &mut Decoder) -> Decoded {
    if d.has("reduce") {
        return crate::isa::lacking(d);
    }
    d.choose(&[("async", ())])?;
    if d.has("bulk") {
        return bulk::decode(d);
    }
    if d.has("mbarrier") {
        return arrive_after_copies(d);
    }
    if commit_or_wait(d, Family::Copies)? {
        return Ok(());
    }
    let has_policy = cache_hints(d);
    let (to, from) = (d.space(), d.space());
    let (to, from, size) = (d.address(to)?, d.address(from)?, d.literal()? as usize);
    if ![4, 8, 16].contains(&size) || to.space != Space::Shared {
        return Err("it copies 4, 8 or 16 bytes to shared memory".into());
    }
    // How many bytes to read, or a predicate that is true for none. The rest become zeros.
    let limit = match d.remaining() {
        [Operand::Name(name, 0), ..] if d.register(name, Ty::PRED).is_ok() => {
            Some((d.src(Ty::PRED)?, true))
        }
        rest if rest.len() > usize::from(has_policy) => Some((d.src(Ty::B32)?, false)),
        _ => None,
    };
    cache_policy(d, has_policy)?;
    d.run(move |cx| {
        let (to, from) = (to.get(cx), from.get(cx));
        if let Some(profile) = &cx.launch.profile {
            [&to, &from]
                .into_iter()
                .for_each(|it| cx.count_access(profile, it, cx.mask, size));
        }
        for lane in lanes(cx.mask) {
            let len = limit.map_or(size, |(src, ignores)| {
                match cx.read(src)[lane] & src.mask() {
                    flag if ignores => size * (1 - flag as usize),
                    len => size.min(len as usize),
                }
            });
            copy(cx, lane, to[lane], from[lane], size, len)?;
        }
        Ok(Step::Next)
    });
    Ok(())
}

fn copy(cx: &mut Cx, lane: usize, to: u64, from: u64, size: usize, len: usize) -> Result<(), Stop> {
    let (agent, mut piece) = (Agent::Copies(cx.thread(lane)), Piece::ZEROS);
    // A misaligned source is a fault even if only part of it is read.
    let step = if len == size || !from.is_multiple_of(size as u64) {
        size
    } else {
        1
    };
    for at in (0..len).step_by(step) {
        let places = cx.access(&[from + at as u64; 32], 1, by_agent(agent, lane, step, 0))?;
        // SAFETY: lane 0 made that access.
        unsafe { piece.read(at, step, &places, 0) };
    }
    let places = cx.access(&[to; 32], 1, by_agent(agent, lane, size, WRITE))?;
    // SAFETY: lane 0 made that access.
    unsafe { piece.write(0, size, &places, 0) };
    Ok(())
}

/// `cp.async.mbarrier.arrive`.
fn arrive_after_copies(d: &mut Decoder) -> Decoded {
    d.ignore(&["arrive", "b64"]);
    let (arrivals, space) = (i64::from(d.has("noinc")), d.space());
    let address = d.address(space)?;
    d.run(move |cx| {
        let (addresses, now) = (address.get(cx), cx.tick());
        for lane in lanes(cx.mask) {
            let done = cx.finished(Agent::Copies(cx.thread(lane)), now);
            cx.signal(lane, addresses[lane], arrivals, 0, &done)?;
        }
        Ok(Step::Next)
    });
    Ok(())
}
