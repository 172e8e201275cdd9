//! Safe kernels, written the plain way, beside the same algorithm in the same launch shape: in
//! unsafe Rust (`safe_*`) and in CUDA C++ (`parity_*`).

mod black_scholes;
mod histogram;
mod n_body;
mod nvcc;
mod product;
mod reduction;
mod saxpy;
mod sha256;
mod stencil;
mod vector_add;

use std::cell::OnceCell;
use std::rc::Rc;

use anyhow::{Context, Result};
use cuda_std::launch::Call;
use warpsmith::{Buffer, Kernels, Launch, Plain};

use super::{Cases, Outcome, Peer, Rig, Work};

#[derive(Clone, Copy, PartialEq)]
enum Rival {
    Twin,
    Nvcc,
}

type Run = fn(&Duel<'_>) -> Result<Outcome>;

pub fn rows(cases: &mut Cases) {
    use Rival::{Nvcc, Twin};
    let rows: [(Rival, &str, &[usize], Run); 13] = [
        (Twin, "vector_add", &[vector_add::LEN], vector_add::run),
        (Twin, "stencil", &stencil::SHAPE, stencil::run),
        (Twin, "reduction", &reduction::SHAPE, reduction::run),
        (Twin, "histogram", &[histogram::LEN], histogram::run),
        (Twin, "tiled_product", &[product::SIDE; 3], product::tiled),
        (Nvcc, "saxpy", &[saxpy::LEN], saxpy::run),
        (Nvcc, "naive_product", &[product::SIDE; 3], product::naive),
        (Nvcc, "tiled_product", &[product::SIDE; 3], product::tiled),
        (Nvcc, "stencil", &stencil::SHAPE, stencil::run),
        (Nvcc, "reduction", &reduction::SHAPE, reduction::run),
        (Nvcc, "n_body", &[n_body::BODIES], n_body::run),
        (
            Nvcc,
            "black_scholes",
            &[black_scholes::LEN],
            black_scholes::run,
        ),
        (Nvcc, "sha256", &[sha256::MESSAGES], sha256::run),
    ];
    let compiled = Rc::new(OnceCell::new());
    for (rival, name, shape, run) in rows {
        let family = if rival == Twin { "safe" } else { "parity" };
        let compiled = compiled.clone();
        cases.add(format!("{family}_{name}"), shape, move |rig| {
            let image = warpsmith::include_kernels!("bench_kernels");
            let extra = &rig.device.load(image)?;
            let rivals = match rival {
                Twin => extra,
                Nvcc => super::once(&compiled, || nvcc::load(&rig.device))?,
            };
            run(&Duel {
                rig,
                rival,
                extra,
                rivals,
            })
        });
    }
}

/// What a row is given.
struct Duel<'a> {
    rig: &'a Rig,
    rival: Rival,
    /// The kernels that only the benchmarks launch.
    extra: &'a Kernels,
    /// The kernels among which the rival is.
    rivals: &'a Kernels,
}

/// What both sides of a row share. Each writes to its own copy of `output`.
struct Sides<'a, T> {
    work: Work,
    launch: Launch,
    /// The kernels among which ours is.
    kernels: &'a Kernels,
    output: Buffer<T>,
}

impl Duel<'_> {
    /// Checks the result of one run of each side, then races them.
    fn run<I, T: Plain>(
        &self,
        sides: Sides<'_, T>,
        inputs: &I,
        ours: impl for<'a> Fn(&'a I, &'a mut Buffer<T>) -> Call<'a>,
        rival: impl for<'a> Fn(&'a I, &'a mut Buffer<T>) -> Call<'a>,
        check: impl Fn(&[T]) -> Result<()>,
    ) -> Result<Outcome> {
        let Sides {
            work,
            launch,
            kernels,
            mut output,
        } = sides;
        let mut rival_output = self.rig.device.upload(&output.to_vec()?)?;
        let ours = |output: &mut _| Ok(kernels.launch(launch, ours(inputs, output))?);
        let rival = |output: &mut _| Ok(self.rivals.launch(launch, rival(inputs, output))?);

        ours(&mut output)?;
        check(&output.to_vec()?)?;
        rival(&mut rival_output)?;
        check(&rival_output.to_vec()?).context("the peer failed its check")?;

        let name = match self.rival {
            Rival::Twin => "its unsafe twin",
            Rival::Nvcc => "nvcc -O3",
        };
        let peer = Peer::new(name, || rival(&mut rival_output));
        self.rig.race(work, || ours(&mut output), vec![peer])
    }
}
