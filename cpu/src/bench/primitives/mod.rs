//! The building blocks of `cpu::primitives`, beside CUB, cuBLAS and PyTorch.

mod cub;
mod matrices;
mod torch;
mod vectors;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use half::bf16;

use self::cub::Cub;
use self::matrices::{gemv, layer_norm, softmax, transpose};
use self::torch::Torch;
use self::vectors::histogram;
use super::{Cases, Outcome, Rig, once};

/// The peers that are slow to start, each started when a row first needs it.
#[derive(Default)]
struct Peers {
    cub: OnceCell<Result<Cub>>,
    torch: OnceCell<Result<RefCell<Torch>>>,
}

impl Peers {
    fn cub(&self, rig: &Rig) -> Result<&Cub> {
        once(&self.cub, || Cub::compile(&rig.device))
    }

    fn torch(&self) -> Result<&RefCell<Torch>> {
        once(&self.torch, || Torch::start().map(RefCell::new))
    }
}

type Race<const N: usize> = fn(&Rig, &Peers, [usize; N]) -> Result<Outcome>;

/// The name of some rows, their race, and the shape of each.
type Family<const N: usize> = (&'static str, Race<N>, Vec<[usize; N]>);

pub fn rows(cases: &mut Cases) {
    let (peers, mut random) = (Rc::default(), fastrand::Rng::with_seed(cases.seed));
    // Each family has one size that is drawn from the seed, with an input of 256 to 512 MiB.
    let mut drawn = |element: usize| random.usize((256 << 20) / element..(512 << 20) / element);
    let mut lengths = |element: usize| {
        vec![
            [(1 << 30) / element],
            [1 << 22],
            [1 << 12],
            [drawn(element)],
        ]
    };
    let vectors: [Family<1>; _] = [
        ("reduce", vectors::sum, lengths(4)),
        ("reduce_argmax", vectors::argmax, vec![[1 << 28]]),
        ("scan", vectors::scan, lengths(4)),
        ("select", vectors::select, lengths(4)),
        ("histogram", histogram::<false>, lengths(1)),
        ("histogram_skewed", histogram::<true>, vec![[1 << 30]]),
    ];
    add(cases, &peers, vectors);

    let mut shapes = |element: usize, fixed: &[[usize; 2]]| {
        let len = random.usize((256 << 20) / element..(512 << 20) / element);
        let columns = (100.0 * 300f64.powf(random.f64())) as usize;
        [
            &[[16384, 16384], [1 << 20, 64]],
            fixed,
            &[[256, 1024], [len.div_ceil(columns), columns]],
        ]
        .concat()
    };
    let (products, by_row) = ([[4096, 4096], [64, 1 << 20]], [[8192, 4096], [512, 131072]]);
    let matrices: [Family<2>; _] = [
        ("transpose", transpose, shapes(4, &[])),
        ("gemv", gemv::<false>, shapes(4, &products)),
        ("gemv_transposed", gemv::<true>, shapes(4, &products)),
        ("softmax", softmax::<f32>, shapes(4, &by_row)),
        ("softmax_bf16", softmax::<bf16>, shapes(2, &by_row)),
        ("layer_norm", layer_norm::<f32>, shapes(4, &by_row)),
        ("layer_norm_bf16", layer_norm::<bf16>, shapes(2, &by_row)),
    ];
    add(cases, &peers, matrices);
}

fn add<const N: usize>(
    cases: &mut Cases,
    peers: &Rc<Peers>,
    families: impl IntoIterator<Item = Family<N>>,
) {
    for (name, race, shapes) in families {
        for shape in shapes {
            let peers = peers.clone();
            cases.add(name, &shape, move |rig| race(rig, &peers, shape));
        }
    }
}
