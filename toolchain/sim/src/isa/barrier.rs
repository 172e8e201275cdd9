//! A block's barriers. `bar.sync` is two operations: one arrives, the next waits.

use crate::Kind;
use crate::check::view::View;
use crate::machine::{Cx, Mask, Src, Step, Stop, first};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

#[derive(Clone, Default)]
pub struct Barrier {
    arrived: u32,
    /// How many threads it waits for, or `None` for the whole block.
    expected: Option<u32>,
    /// For each warp, the lanes that wait, and where the last of them arrived.
    waiting: [(Mask, u32); 32],
    /// How many threads brought a true predicate, and how many a false one.
    votes: [u32; 2],
    view: View,
    /// `votes` and `view` as they were when it last opened.
    opened: ([u32; 2], View),
}

fn barrier_of<'a>(cx: &'a mut Cx, id: Src) -> &'a mut Barrier {
    let id = cx.read(id)[first(cx.mask)] as usize % 16;
    let barriers = &mut cx.block_mut().barriers;
    if barriers.len() <= id {
        barriers.resize(id + 1, Barrier::default());
    }
    &mut barriers[id]
}

/// Opens the barrier if all have arrived.
fn settle(cx: &mut Cx, id: Src) -> Result<(), Stop> {
    let (threads, exited, first_exit) = (
        cx.launch.shape.threads(),
        cx.block().exited,
        cx.block().first_exit,
    );
    let &mut Barrier {
        arrived, expected, ..
    } = barrier_of(cx, id);
    if arrived == 0 || arrived < expected.unwrap_or(threads - exited) {
        return Ok(());
    }
    if expected.is_none() {
        if let Some((thread, site)) = first_exit.filter(|_| cx.launch.checks) {
            let waits = format!("waits here, as {arrived} of the block's {threads} threads do");
            let exits = format!(
                "{} exits without reaching it",
                cx.launch.describe(cx.block().number, thread)
            );
            let report = cx.fault(
                Kind::Divergence,
                "barrier that some threads miss",
                first(cx.mask),
                &waits,
            );
            return Err(report.at(cx.launch.locate(site), &exits).into());
        }
        cx.block_mut().floor = cx.tick();
    }
    let barrier = barrier_of(cx, id);
    *barrier = Barrier {
        opened: (barrier.votes, std::mem::take(&mut barrier.view)),
        ..Barrier::default()
    };
    // Those who wait have yet to notice, so the cluster is not stuck.
    cx.common.executed += 1;
    Ok(())
}

/// `bar` and `barrier`.
pub fn barrier(d: &mut Decoder) -> Decoded {
    d.ignore(&["cta"]);
    let aligned = d.has("aligned") || d.opcode == "bar";
    let (waits, reduces) = d.choose(&[
        ("sync", (true, false)),
        ("arrive", (false, false)),
        ("red", (true, true)),
    ])?;
    let mut reduction = None;
    if reduces {
        let reduce = d.choose::<fn([u32; 2]) -> u32>(&[
            ("popc", |[yes, _]| yes),
            ("and", |[_, no]| (no == 0).into()),
            ("or", |[yes, _]| (yes > 0).into()),
        ])?;
        let ty = d.ty()?;
        reduction = Some((d.dst(ty)?, reduce));
    }
    let id = d.src(Ty::B32)?;
    let count = d.src_if(d.remaining().len() > usize::from(reduces), Ty::B32)?;
    let predicate = d.src_if(reduces, Ty::PRED)?;

    d.run(move |cx| {
        let (mask, warp, pc) = (cx.mask, usize::from(cx.warp.index), cx.pc);
        let expected = count.map(|count| cx.read(count)[first(mask)] as u32);
        if expected.is_some_and(|count| count == 0 || !count.is_multiple_of(32))
            || cx.read(id)[first(mask)] as u32 > 15
        {
            let what = "names a barrier over 15, or a count that is no positive multiple of 32";
            return cx.fail(
                Kind::IllegalInstruction,
                "bad barrier operand",
                first(mask),
                what,
            );
        }
        let (others, elsewhere) = barrier_of(cx, id).waiting[warp];
        if aligned && cx.launch.checks && others != 0 && elsewhere != pc {
            let report = cx.fault(
                Kind::Divergence,
                "warp split at an aligned barrier",
                first(mask),
                "waits here",
            );
            let other = format!("{} waits here", cx.describe_lane(first(others)));
            return Err(report
                .at(
                    cx.launch
                        .locate(cx.frame.site(&cx.launch.kernel.module, elsewhere)),
                    &other,
                )
                .into());
        }
        let view = if expected.is_some() {
            cx.release(mask)
        } else {
            cx.warp.order.learnt(mask)
        };
        let yes = predicate.map_or(0, |predicate| cx.test(predicate).count_ones());
        // A count is in whole warps, whatever lanes they lack.
        let lacking = if expected.is_some() && mask >> first(cx.warp.live) & 1 != 0 {
            cx.warp.live.count_zeros()
        } else {
            0
        };
        let barrier = barrier_of(cx, id);
        barrier.expected = expected;
        barrier.arrived += mask.count_ones() + lacking;
        barrier.votes = [
            barrier.votes[0] + yes,
            barrier.votes[1] + mask.count_ones() - yes,
        ];
        barrier.view.learn(&view);
        if waits {
            barrier.waiting[warp] = (others | mask, pc);
        }
        if expected.is_some() {
            settle(cx, id)?;
        }
        Ok(Step::Next)
    });
    if waits {
        d.run(move |cx| {
            settle(cx, id)?;
            let (mask, warp) = (cx.mask, usize::from(cx.warp.index));
            let barrier = barrier_of(cx, id);
            let blocked = mask & barrier.waiting[warp].0;
            if blocked != mask {
                let (votes, view) = barrier.opened.clone();
                cx.mask &= !blocked;
                cx.warp.order.acquire(cx.mask, &view);
                if let Some((dst, reduce)) = reduction {
                    cx.write(dst, &[reduce(votes).into(); 32]);
                }
            }
            Ok(Step::Block(blocked))
        });
    }
    Ok(())
}
