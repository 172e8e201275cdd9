//! The building blocks of `cpu::primitives`, beside CUB, cuBLAS and PyTorch.

mod cub;
mod matrices;
mod torch;
mod vectors;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use anyhow::{Result, anyhow};
use half::bf16;

use self::cub::Cub;
use self::torch::Torch;
use super::{Cases, Outcome, Rig};

/// The peers that are slow to start, each started when a row first needs it.
#[derive(Default)]
struct Peers {
    cub: OnceCell<Result<Cub>>,
    torch: OnceCell<Result<RefCell<Torch>>>,
}

impl Peers {
    fn cub(&self, rig: &Rig) -> Result<&Cub> {
        let cub = self.cub.get_or_init(|| Cub::compile(&rig.device));
        cub.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    fn torch(&self) -> Result<&RefCell<Torch>> {
        let torch = self.torch.get_or_init(|| Torch::start().map(RefCell::new));
        torch.as_ref().map_err(|error| anyhow!("{error:#}"))
    }
}

type Race<const N: usize> = fn(&Rig, &Peers, [usize; N]) -> Result<Outcome>;

pub fn rows(cases: &mut Cases) {
    let (peers, mut random) = (Rc::default(), fastrand::Rng::with_seed(cases.seed));
    // Each family has one size that is drawn from the seed, with an input of 256 to 512 MiB.
    let mut drawn = |element: usize| random.usize((256 << 20) / element..(512 << 20) / element);
    let mut lengths = |element: usize| {
        [
            [(1 << 30) / element],
            [1 << 22],
            [1 << 12],
            [drawn(element)],
        ]
    };
    add(cases, &peers, "reduce", vectors::sum, &lengths(4));
    add(
        cases,
        &peers,
        "reduce_argmax",
        vectors::argmax,
        &[[1 << 28]],
    );
    add(cases, &peers, "scan", vectors::scan, &lengths(4));
    add(cases, &peers, "select", vectors::select, &lengths(4));
    add(
        cases,
        &peers,
        "histogram",
        vectors::histogram::<false>,
        &lengths(1),
    );
    add(
        cases,
        &peers,
        "histogram_skewed",
        vectors::histogram::<true>,
        &[[1 << 30]],
    );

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
    add(
        cases,
        &peers,
        "transpose",
        matrices::transpose,
        &shapes(4, &[]),
    );
    add(
        cases,
        &peers,
        "gemv",
        matrices::gemv::<false>,
        &shapes(4, &products),
    );
    add(
        cases,
        &peers,
        "gemv_transposed",
        matrices::gemv::<true>,
        &shapes(4, &products),
    );
    add(
        cases,
        &peers,
        "softmax",
        matrices::softmax::<f32>,
        &shapes(4, &by_row),
    );
    add(
        cases,
        &peers,
        "softmax_bf16",
        matrices::softmax::<bf16>,
        &shapes(2, &by_row),
    );
    add(
        cases,
        &peers,
        "layer_norm",
        matrices::layer_norm::<f32>,
        &shapes(4, &by_row),
    );
    add(
        cases,
        &peers,
        "layer_norm_bf16",
        matrices::layer_norm::<bf16>,
        &shapes(2, &by_row),
    );
}

fn add<const N: usize>(
    cases: &mut Cases,
    peers: &Rc<Peers>,
    name: &str,
    race: Race<N>,
    shapes: &[[usize; N]],
) {
    for &shape in shapes {
        let peers = peers.clone();
        cases.add(name, &shape, move |rig| race(rig, &peers, shape));
    }
}
