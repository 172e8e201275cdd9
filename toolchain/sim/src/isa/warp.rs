//! Operations that the lanes of a warp do together.
//!
//! Each is two operations. In the first, lanes leave their operands. The second waits until every
//! lane of the member mask that has not exited has come to an instruction of the same kind.

use std::hash::{BuildHasher, Hash};

use super::atomic::OPERATIONS;
use crate::Kind;
use crate::check::poison::{Poison, Source};
use crate::machine::{Cx, Mask, Reg, Src, Step, first, lanes, lanes_where};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

/// Stands for the site of the meeting, in a poison that an [`Outcome`] makes.
const HERE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Lane {
    /// The kind of instruction, and its member mask.
    meeting: (u64, Mask),
    operands: [u64; 3],
    poison: Poison,
    result: (u64, bool, Poison),
}

#[derive(Default)]
pub struct Exchange {
    waiting: Mask,
    lanes: Box<[Lane; 32]>,
}

/// One lane's value, predicate and poison, from the lanes that met.
type Outcome = dyn Fn(&[Lane; 32], Mask, usize) -> (u64, bool, Poison) + Send + Sync;

/// Consumes the member mask and emits both operations. With no `outcome`, it is a barrier.
fn meet(
    d: &mut Decoder,
    kind: impl Hash,
    results: (Option<Reg>, Option<Reg>),
    sources: Vec<Src>,
    outcome: Option<Box<Outcome>>,
) -> Decoded {
    let (kind, members) = (
        rustc_hash::FxBuildHasher.hash_one((d.opcode, kind)),
        d.src(Ty::B32)?,
    );
    d.run(move |cx| {
        for lane in lanes(cx.mask) {
            let mask = cx.read(members)[lane] as Mask;
            if mask >> lane & 1 == 0 && cx.launch.checks {
                let what = format!("is not in the mask {mask:#010x}");
                return cx.fail(
                    Kind::Divergence,
                    "warp operation by a lane outside its mask",
                    lane,
                    &what,
                );
            }
            let operands = [0, 1, 2].map(|at| {
                sources
                    .get(at)
                    .map_or(0, |&src| cx.read(src)[lane] & src.mask())
            });
            let poison = sources.first().map_or_default(|&src| cx.poison(src, lane));
            let own = &mut cx.warp.exchange.lanes[lane];
            (own.meeting, own.operands, own.poison) = ((kind, mask | 1 << lane), operands, poison);
        }
        cx.warp.exchange.waiting |= cx.mask;
        Ok(Step::Next)
    });
    d.run(move |cx| {
        settle(cx, outcome.as_deref());
        let blocked = cx.mask & cx.warp.exchange.waiting;
        cx.mask &= !blocked;
        if let Some(dst) = results.0 {
            cx.write(
                dst,
                &std::array::from_fn(|lane| cx.warp.exchange.lanes[lane].result.0),
            );
            for lane in lanes(cx.mask) {
                cx.set_poison(dst, lane, cx.warp.exchange.lanes[lane].result.2);
            }
        }
        if let Some(dst) = results.1 {
            cx.write(
                dst,
                &std::array::from_fn(|lane| cx.warp.exchange.lanes[lane].result.1.into()),
            );
        }
        Ok(Step::Block(blocked))
    });
    Ok(())
}

/// Completes each meeting of the active lanes that all its members have come to.
fn settle(cx: &mut Cx, outcome: Option<&Outcome>) {
    let mut rest = cx.mask & cx.warp.exchange.waiting;
    while rest != 0 {
        let (site, live, exchange) = (cx.site(), cx.warp.live, &mut cx.warp.exchange);
        let meeting = exchange.lanes[first(rest)].meeting;
        let met = exchange.waiting & lanes_where(|lane| exchange.lanes[lane].meeting == meeting);
        rest &= !met;
        if met != meeting.1 & live {
            continue;
        }
        exchange.waiting &= !met;
        let Some(outcome) = outcome else {
            cx.synchronize_lanes(met);
            continue;
        };
        for lane in lanes(met) {
            let mut result = outcome(&exchange.lanes, met, lane);
            if result.2.site == HERE {
                result.2.site = site;
            }
            exchange.lanes[lane].result = result;
        }
    }
}

/// `bar.warp.sync`.
pub fn sync(d: &mut Decoder) -> Decoded {
    d.choose(&[("sync", ())])?;
    meet(d, (), (None, None), Vec::new(), None)
}

/// `shfl.sync`.
pub fn shuffle(d: &mut Decoder) -> Decoded {
    d.choose(&[("sync", ())])?;
    d.ty()?;
    let mode = d.choose(&[("up", 'u'), ("down", 'd'), ("bfly", 'b'), ("idx", 'i')])?;
    let (dst, flag) = d.dst_pair(Ty::B32)?;
    let sources = vec![d.data(Ty::B32)?, d.src(Ty::B32)?, d.src(Ty::B32)?];
    let outcome = move |all: &[Lane; 32], met: Mask, lane: usize| {
        let ([_, b, c], own) = (all[lane].operands.map(|value| value as i32), lane as i32);
        let (b, segment) = (b & 31, c >> 8 & 31);
        let bound = own & segment | c & 31 & !segment;
        let other = match mode {
            'u' => own - b,
            'd' => own + b,
            'b' => own ^ b,
            _ => own & segment | b & !segment,
        };
        let valid = if mode == 'u' {
            other >= bound
        } else {
            other <= bound
        };
        let other = if valid { other as usize } else { lane };
        if met >> other & 1 == 0 {
            return (0, valid, Poison::new(u64::MAX, HERE, Source::Lane));
        }
        (all[other].operands[0], valid, all[other].poison)
    };
    meet(d, mode, (Some(dst), flag), sources, Some(Box::new(outcome)))
}

fn equal_to(all: &[Lane; 32], met: Mask, value: u64) -> Mask {
    met & lanes_where(|lane| all[lane].operands[0] == value)
}

/// `vote.sync`, `match.sync`, `redux.sync` and `elect.sync`.
pub fn combine(d: &mut Decoder) -> Decoded {
    d.choose(&[("sync", ())])?;
    let (ty, mode) = match d.opcode {
        "elect" => (Ty::B32, "elect"),
        _ => (d.ty()?, d.take(Some).ok_or("it needs a mode")?),
    };
    let (result, source) = if d.opcode == "vote" {
        (ty, Ty::PRED)
    } else {
        (Ty::B32, ty)
    };
    let (dst, flag) = d.dst_pair(result)?;
    let sources = if mode == "elect" {
        Vec::new()
    } else {
        vec![d.src(source)?]
    };
    fn with(
        f: impl Fn(&[Lane; 32], Mask, usize) -> (Mask, bool) + Send + Sync + 'static,
    ) -> Box<Outcome> {
        Box::new(move |all, met, lane| {
            let (value, flag) = f(all, met, lane);
            (value.into(), flag, Poison::default())
        })
    }
    let outcome = match (
        d.opcode,
        mode,
        OPERATIONS[..6].iter().find(|operation| operation.0 == mode),
    ) {
        ("vote", "ballot", _) => with(|all, met, _| (equal_to(all, met, 1), false)),
        ("vote", "all", _) => with(|all, met, _| ((equal_to(all, met, 0) == 0).into(), false)),
        ("vote", "any", _) => with(|all, met, _| ((equal_to(all, met, 1) != 0).into(), false)),
        ("vote", "uni", _) => {
            with(|all, met, _| ([0, met].contains(&equal_to(all, met, 1)).into(), false))
        }
        ("match", "any", _) => {
            with(|all, met, lane| (equal_to(all, met, all[lane].operands[0]), false))
        }
        ("match", "all", _) => {
            with(
                |all, met, lane| match equal_to(all, met, all[lane].operands[0]) == met {
                    true => (met, true),
                    false => (0, false),
                },
            )
        }
        ("elect", ..) => with(|_, met, lane| (first(met) as u32, lane == first(met))),
        ("redux", _, Some(&(_, operation))) => with(move |all, met, _| {
            let values = lanes(met).map(|lane| all[lane].operands[0]);
            (
                values
                    .reduce(|a, b| operation.apply(ty, a, b, false))
                    .unwrap_or(0) as u32,
                false,
            )
        }),
        _ => return Err(format!("`.{mode}` is no mode of it")),
    };
    meet(d, mode, (Some(dst), flag), sources, Some(outcome))
}

/// `activemask`.
pub fn active_mask(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    let (dst, mask) = (d.dst(ty)?, d.uniform(|cx| cx.mask.into()));
    super::moves::copy(d, dst, mask);
    Ok(())
}
