//! The special registers, such as `%tid.x`.

use crate::machine::{Cx, Shape, Src};
use crate::program::{Decoded, Decoder};

type Vector = fn(&Cx) -> [u32; 3];

pub fn read(d: &mut Decoder, name: &str) -> Decoded<Src> {
    let unknown = || format!("`{name}` is not declared");
    if let Some((vector, axis)) = name.split_once('.') {
        let axis = ["x", "y", "z"]
            .iter()
            .position(|&known| known == axis)
            .ok_or_else(unknown)?;
        let value: Vector = match vector {
            "%tid" => return Ok(d.query(move |cx| thread_index(cx, axis))),
            "%ntid" => |cx| cx.launch.shape.block,
            "%ctaid" => |cx| cx.block().index,
            "%nctaid" => |cx| cx.launch.shape.grid,
            "%clusterid" => {
                |cx| [0, 1, 2].map(|axis| cx.block().index[axis] / cx.launch.shape.cluster[axis])
            }
            "%nclusterid" => |cx| cx.launch.shape.clusters(),
            "%cluster_ctaid" => {
                |cx| Shape::coordinates(cx.warp.rank as u64, cx.launch.shape.cluster)
            }
            "%cluster_nctaid" => |cx| cx.launch.shape.cluster,
            _ => return Err(unknown()),
        };
        return Ok(d.uniform(move |cx| value(cx)[axis].into()));
    }
    let of_lane: fn(usize) -> u64 = match name {
        "%laneid" => |lane| lane as u64,
        "%lanemask_eq" => |lane| 1 << lane,
        "%lanemask_lt" => |lane| (1 << lane) - 1,
        "%lanemask_le" => |lane| (2 << lane) - 1,
        "%lanemask_gt" => |lane| !1 << lane,
        "%lanemask_ge" => |lane| !0 << lane,
        _ => {
            return uniform(name)
                .map(|value| d.uniform(value))
                .ok_or_else(unknown);
        }
    };
    let row = std::array::from_fn(of_lane);
    Ok(d.query(move |_| row))
}

fn thread_index(cx: &Cx, axis: usize) -> [u64; 32] {
    let extent = cx.launch.shape.block;
    let mut index = Shape::coordinates(cx.thread(0).into(), extent);
    std::array::from_fn(|_| {
        let value = index[axis];
        for axis in 0..3 {
            index[axis] += 1;
            if index[axis] < extent[axis] {
                break;
            }
            index[axis] = 0;
        }
        value.into()
    })
}

fn uniform(name: &str) -> Option<fn(&Cx) -> u64> {
    Some(match name {
        "WARP_SZ" => |_| 32,
        "%warpid" => |cx| cx.warp.index.into(),
        "%nwarpid" => |cx| (cx.launch.device.threads_per_multiprocessor / 32).into(),
        "%smid" => |cx| (cx.block().number % cx.launch.device.multiprocessors).into(),
        "%nsmid" => |cx| cx.launch.device.multiprocessors.into(),
        "%gridid" => |_| 1,
        // Time is counted in operations, so that it is the same on every run.
        "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => |cx| 32 * cx.common.executed,
        "%clock_hi" | "%globaltimer_hi" => |cx| (32 * cx.common.executed) >> 32,
        "%dynamic_smem_size" => |cx| cx.launch.shape.dynamic_shared.into(),
        "%total_smem_size" => {
            |cx| (cx.launch.kernel.static_shared + cx.launch.shape.dynamic_shared).into()
        }
        "%cluster_ctarank" => |cx| cx.warp.rank as u64,
        "%cluster_nctarank" => |cx| cx.blocks.len() as u64,
        "%is_explicit_cluster" => |cx| (cx.blocks.len() > 1).into(),
        "%envreg1" => |cx| cx.launch.shape.workspace >> 32,
        "%envreg2" => |cx| cx.launch.shape.workspace,
        _ => return None,
    })
}
