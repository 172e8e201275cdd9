//! `cp.async.bulk`: one thread has a run of bytes, or a box of a tensor, copied.

use super::copy::{Piece, by_agent};
use super::groups::{Family, commit_or_wait};
use super::{Agent, swizzled};
use crate::Kind;
use crate::check::shadow::WRITE;
use crate::isa::memory::{cache_hints, cache_policy, hint};
use crate::isa::number::{Format, NEAREST};
use crate::machine::{Cx, Intent, Places, Src, Step, Stop, lanes, lanes_where};
use crate::program::{Address, Decoded, Decoder, Space};
use crate::ptx::{Class, Operand, Ty};
use crate::tensor_map::TensorMap;

/// The end of a copy that is in global memory.
enum Global {
    Bytes(Address),
    Box(Address, Vec<Src>),
}

/// One copy, cut into pieces of 16 bytes.
struct Plan {
    /// For each piece in turn: its global address, and how many of its bytes are inside the tensor.
    pieces: Vec<(u64, usize)>,
    /// The alignment that the shared end needs, and the width of its swizzle.
    alignment: u64,
    swizzle: u64,
    rounds_to_tf32: bool,
}

pub(super) fn decode(d: &mut Decoder) -> Decoded {
    if d.has("prefetch") {
        return hint(d);
    }
    if commit_or_wait(d, Family::Bulk)? {
        return Ok(());
    }
    let (is_tensor, has_policy) = (d.has("tensor"), cache_hints(d));
    d.ignore(&["1d", "2d", "3d", "4d", "5d", "tile"]);
    let loads = d.choose(&[
        ("mbarrier::complete_tx::bytes", true),
        ("bulk_group", false),
    ])?;
    let (multicasts, spaces) = (d.has("multicast::cluster"), [d.space(), d.space()]);
    if spaces == [Space::Shared; 2] {
        return crate::isa::lacking(d);
    }
    let (shared, global) = if loads {
        (d.address(Space::Shared)?, global(d, is_tensor)?)
    } else {
        let global = global(d, is_tensor)?;
        (d.address(Space::Shared)?, global)
    };
    let size = d.src_if(!is_tensor, Ty::B32)?;
    let barrier = loads.then(|| d.address(Space::Shared)).transpose()?;
    let targets = d.src_if(multicasts, Ty::new(Class::Bits, 16))?;
    cache_policy(d, has_policy)?;

    d.run(move |cx| {
        for lane in lanes(cx.mask) {
            let (plan, start) = (plan(cx, lane, &global, size)?, shared.get(cx)[lane]);
            if !start.is_multiple_of(plan.alignment) {
                let what = format!("needs shared memory aligned to {} bytes", plan.alignment);
                return cx.fail(Kind::Misaligned, "misaligned bulk copy", lane, &what);
            }
            let Some(barrier) = barrier.map(|barrier| barrier.get(cx)[lane]) else {
                store(cx, lane, &plan, start)?;
                continue;
            };
            let Some(targets) = targets else {
                load(cx, lane, &plan, start, barrier)?;
                continue;
            };
            for rank in lanes(cx.read(targets)[lane] as u16 as u32) {
                let [start, barrier] = [start, barrier].map(|it| Cx::in_block(it, rank as u64));
                load(cx, lane, &plan, start, barrier)?;
            }
        }
        Ok(Step::Next)
    });
    Ok(())
}

fn global(d: &mut Decoder, is_tensor: bool) -> Decoded<Global> {
    if !is_tensor {
        return d.address(Space::Generic).map(Global::Bytes);
    }
    if let Operand::Address(inside) = d.operand()?
        && let [map, Operand::List(corner)] = &inside[..]
    {
        let map = d.address_of(map, Space::Generic)?;
        let corner = corner.iter().map(|it| d.src_of(it, Ty::B32));
        return Ok(Global::Box(map, corner.collect::<Decoded<_>>()?));
    }
    Err("it needs `[map, {coordinates}]`".into())
}

fn plan(cx: &mut Cx, lane: usize, global: &Global, size: Option<Src>) -> Result<Plan, Stop> {
    let refuse =
        |cx: &Cx, what: &str| cx.fault(Kind::IllegalInstruction, "bad bulk copy", lane, what);
    let (map, corner) = match global {
        Global::Box(map, corner) => (map.get(cx), corner),
        Global::Bytes(start) => {
            let start = start.get(cx)[lane];
            let size = size.map_or(0, |size| cx.read(size)[lane] & size.mask());
            if !size.is_multiple_of(16) || size >= 1 << 20 {
                let what = format!("copies {size} bytes, which is no multiple of 16 below 2^20");
                return Err(refuse(cx, &what).into());
            }
            let pieces = (0..size)
                .step_by(16)
                .map(|at| (start.wrapping_add(at), 16))
                .collect();
            return Ok(Plan {
                pieces,
                alignment: 16,
                swizzle: 16,
                rounds_to_tf32: false,
            });
        }
    };

    let halves = std::array::from_fn(|half| map[lane].wrapping_add(64 * half as u64));
    let places = cx.access(
        &halves,
        0b11,
        Intent {
            issuer: Some(lane),
            ..Intent::new(64, 0)
        },
    )?;
    // SAFETY: lanes 0 and 1 made that access.
    let bytes = [0, 1].map(|half| unsafe { places.data[half].cast::<[u8; 64]>().read() });
    let map = TensorMap::from_bytes(bytes.as_flattened());
    let map = map.ok_or_else(|| refuse(cx, "names something that is no tensor map"))?;
    let corner = Vec::from_iter(
        corner
            .iter()
            .map(|&src| i64::from(cx.read(src)[lane] as i32)),
    );
    Ok(Plan {
        pieces: map.pieces(&corner).map_err(|why| refuse(cx, why))?,
        alignment: 128,
        swizzle: map.swizzle.into(),
        rounds_to_tf32: map.rounds_to_tf32(),
    })
}

impl Plan {
    /// The pieces, 32 at a time, each batch with the shared address of each of its pieces.
    fn batches(&self, start: u64) -> impl Iterator<Item = (&[(u64, usize)], [u64; 32], u32)> {
        self.pieces
            .chunks(32)
            .zip((start..).step_by(32 * 16))
            .map(|(pieces, start)| {
                let shared =
                    std::array::from_fn(|at| swizzled(start + 16 * at as u64, self.swizzle));
                (pieces, shared, u32::MAX >> (32 - pieces.len()))
            })
    }
}

/// Accesses the parts of `pieces` that are inside their tensor, and gives `each` every access made.
fn access_global(
    cx: &mut Cx,
    pieces: &[(u64, usize)],
    intent: Intent,
    mut each: impl FnMut(usize, usize, usize, &Places, usize),
) -> Result<(), Stop> {
    let piece = |at: usize| pieces.get(at).copied().unwrap_or_default();
    let whole = lanes_where(|at| piece(at).1 == 16);
    let places = cx.access(&std::array::from_fn(|at| piece(at).0), whole, intent)?;
    lanes(whole).for_each(|at| each(at, 0, 16, &places, at));
    for (at, &(address, len)) in pieces
        .iter()
        .enumerate()
        .filter(|(_, it)| matches!(it.1, 1..16))
    {
        let bytes = std::array::from_fn(|byte| address + byte as u64);
        let places = cx.access(&bytes, (1 << len) - 1, Intent { size: 1, ..intent })?;
        (0..len).for_each(|byte| each(at, byte, 1, &places, byte));
    }
    Ok(())
}

fn load(cx: &mut Cx, lane: usize, plan: &Plan, start: u64, barrier: u64) -> Result<(), Stop> {
    let agent = Agent::Loads(cx.shared_owner(barrier).1);
    for (pieces, shared, mask) in plan.batches(start) {
        let mut data = [Piece::ZEROS; 32];
        access_global(
            cx,
            pieces,
            by_agent(agent, lane, 16, 0),
            |at, byte, size, places, lane| {
                // SAFETY: that lane made an access of that size.
                unsafe { data[at].read(byte, size, places, lane) }
            },
        )?;
        let places = cx.access(&shared, mask, by_agent(agent, lane, 16, WRITE))?;
        for (at, piece) in data.iter_mut().enumerate().take(pieces.len()) {
            for word in piece
                .data
                .as_chunks_mut()
                .0
                .iter_mut()
                .filter(|_| plan.rounds_to_tf32)
            {
                let rounded = Format::TF32.encode(f32::from_le_bytes(*word).into(), NEAREST);
                *word = (rounded as u32).to_le_bytes();
            }
            // SAFETY: that lane made the access.
            unsafe { piece.write(0, 16, &places, at) };
        }
    }
    let now = cx.tick();
    cx.signal(
        lane,
        barrier,
        0,
        -16 * plan.pieces.len() as i64,
        &cx.finished(agent, now),
    )
    .map(drop)
}

fn store(cx: &mut Cx, lane: usize, plan: &Plan, start: u64) -> Result<(), Stop> {
    let reader = by_agent(Agent::BulkReads(cx.thread(lane)), lane, 16, 0);
    let writer = by_agent(Agent::BulkWrites(cx.thread(lane)), lane, 16, WRITE);
    for (pieces, shared, mask) in plan.batches(start) {
        let (places, mut data) = (cx.access(&shared, mask, reader)?, [Piece::ZEROS; 32]);
        // SAFETY: those lanes made the access.
        lanes(mask).for_each(|at| unsafe { data[at].read(0, 16, &places, at) });
        // Like a GPU, this cuts a line at the tensor's edge only between pieces.
        let whole = Vec::from_iter(
            pieces
                .iter()
                .map(|&(at, len)| (at, len.next_multiple_of(16))),
        );
        access_global(cx, &whole, writer, |at, byte, size, places, lane| {
            // SAFETY: that lane made an access of that size.
            unsafe { data[at].write(byte, size, places, lane) }
        })?;
    }
    Ok(())
}
