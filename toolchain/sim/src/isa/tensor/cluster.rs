//! A cluster's barrier, and addresses in its other blocks.

use crate::check::view::View;
use crate::isa::lanes::{Flow, scalar};
use crate::machine::{Cx, Mask, Step};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

#[derive(Default)]
pub struct ClusterBarrier {
    /// For each warp of each block, the lanes that have arrived since it last opened.
    arrived: Vec<[Mask; 32]>,
    view: View,
    /// `view` as it was when it last opened.
    opened: View,
}

impl ClusterBarrier {
    fn lanes_of<'a>(cx: &'a mut Cx) -> &'a mut Mask {
        let arrived = &mut cx.common.barrier.arrived;
        arrived.resize(cx.blocks.len(), [0; 32]);
        &mut arrived[cx.warp.rank][usize::from(cx.warp.index)]
    }

    /// Opens the barrier if every thread has arrived or exited.
    fn settle(cx: &mut Cx) {
        let (threads, barrier) = (cx.launch.shape.threads(), &mut cx.common.barrier);
        let arrived: u32 = barrier
            .arrived
            .as_flattened()
            .iter()
            .map(|it| it.count_ones())
            .sum();
        if arrived > 0 && arrived >= cx.blocks.iter().map(|block| threads - block.exited).sum() {
            barrier.arrived.clear();
            barrier.opened = barrier.view.clone();
            cx.common.changes += 1;
        }
    }
}

/// `barrier.cluster`.
pub fn barrier(d: &mut Decoder) -> Decoded {
    let releases = !d.has("relaxed");
    d.ignore(&["aligned", "release", "acquire"]);
    if d.choose(&[("arrive", true), ("wait", false)])? {
        d.run(move |cx| {
            let view = if releases {
                cx.release(cx.mask)
            } else {
                cx.fenced()
            };
            cx.common.barrier.view.learn(&view);
            *ClusterBarrier::lanes_of(cx) |= cx.mask;
            ClusterBarrier::settle(cx);
            Ok(Step::Next)
        });
    } else {
        d.run(|cx| {
            ClusterBarrier::settle(cx);
            let blocked = cx.mask & *ClusterBarrier::lanes_of(cx);
            cx.warp
                .order
                .acquire(cx.mask & !blocked, &cx.common.barrier.opened);
            Ok(Step::Block(blocked))
        });
    }
    Ok(())
}

/// `mapa`.
pub fn map_address(d: &mut Decoder) -> Decoded {
    d.space();
    let ty = d.ty()?;
    let map = scalar(|[address, rank, ..]| Cx::in_block(address, rank));
    d.simple(Flow::All, ty, &[ty, Ty::B32], map)
}
