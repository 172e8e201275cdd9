//! `cpu::matmul` beside cuBLAS, and the fused example beside `cpu::matmul`.

use anyhow::Result;
use cpu::check::{self, Product};
use cpu::data;
use cpu::matmul::{Element, Matrix};
use cuda_std::Pair;
use half::{bf16, f16};
use warpsmith::{Buffer, Kernels};

use super::{Cases, Outcome, Peer, Rig, Work, cublas};

const CUBES: [usize; 3] = [2048, 4096, 8192];

const OTHER_SHAPES: [[usize; 3]; 7] = [
    [4097, 4095, 4093],
    [512, 512, 512],
    [1000, 1000, 1000],
    [1024, 1024, 1024],
    [16, 8192, 8192],
    [128, 128, 65536],
    [8192, 8192, 128],
];

/// The suffix of a row's name, and whether A and B are stored as their transposes.
const TRANSPOSITIONS: [(&str, bool, bool); 4] = [
    ("", false, false),
    ("_nt", false, true),
    ("_tn", true, false),
    ("_tt", true, true),
];

pub fn rows(cases: &mut Cases) {
    let shapes = CUBES.map(|side| [side; 3]).into_iter().chain(OTHER_SHAPES);
    for [m, n, k] in shapes {
        add::<f32>(cases, "matmul_f32", Product::new(m, n, k));
    }
    for side in CUBES {
        for (suffix, a_transposed, b_transposed) in TRANSPOSITIONS {
            let product = Product {
                a_transposed,
                b_transposed,
                ..Product::new(side, side, side)
            };
            add::<bf16>(cases, &format!("matmul_bf16{suffix}"), product);
            add::<f16>(cases, &format!("matmul_f16{suffix}"), product);
        }
    }
    for [m, n, k] in OTHER_SHAPES {
        add::<bf16>(cases, "matmul_bf16", Product::new(m, n, k));
    }
    for [m, n, k] in drawn_shapes(cases.seed) {
        add::<f32>(cases, "matmul_f32_drawn", Product::new(m, n, k));
        add::<bf16>(cases, "matmul_bf16_drawn", Product::new(m, n, k));
        let [n, k] = [n, k].map(|side| side.next_multiple_of(8));
        add::<bf16>(cases, "matmul_bf16_aligned", Product::new(m, n, k));
    }
    for (batch, side) in [(65536, 8), (16384, 16), (16384, 32)] {
        let product = Product {
            batch,
            ..Product::new(side, side, side)
        };
        cases.add(
            "matmul_batched_f32",
            &[batch, side, side, side],
            move |rig| {
                let work = Work::Bytes(product.lengths().iter().sum::<usize>() * size_of::<f32>());
                Ok(Outcome {
                    work,
                    ..race::<f32>(rig, product)?
                })
            },
        );
    }
    for side in [512, 2048] {
        for kind in [Data::Positive, Data::Cancelling, Data::WideRange] {
            let name = format!("matmul_f32_{}", kind.name());
            cases.add(name, &[side; 3], move |rig| {
                let product = Product::new(side, side, side);
                rig.race_product_of(product, kind.operands(side), |a, b, c| {
                    multiply(&rig.kernels, product, a, b, c)
                })
            });
        }
    }
    cases.add("matmul_bias_gelu", &[4096; 3], |rig| bias_gelu(rig, 4096));
}

/// Thirty shapes with sides from 16 to 12,000: half drawn evenly, and half evenly by logarithm.
fn drawn_shapes(seed: u64) -> [[usize; 3]; 30] {
    let mut random = fastrand::Rng::with_seed(seed);
    std::array::from_fn(|index| {
        [(); 3].map(|()| match index % 2 {
            0 => random.usize(16..=12_000),
            _ => (16.0 * 750f64.powf(random.f64())) as usize,
        })
    })
}

fn add<T: Element + cublas::Element>(cases: &mut Cases, name: &str, product: Product) {
    cases.add(name, &[product.m, product.n, product.k], move |rig| {
        race::<T>(rig, product)
    });
}

fn race<T: Element + cublas::Element>(rig: &Rig, product: Product) -> Result<Outcome> {
    rig.race_product::<T>(product, |a, b, c| multiply(&rig.kernels, product, a, b, c))
}

fn operand<T>(
    buffer: &Buffer<T>,
    [batch, rows, columns]: [usize; 3],
    transposed: bool,
) -> Matrix<&Buffer<T>> {
    match transposed {
        true => Matrix::batch(buffer, [batch, columns, rows]).transposed(),
        false => Matrix::batch(buffer, [batch, rows, columns]),
    }
}

fn multiply<T: Element>(
    kernels: &Kernels,
    product: Product,
    a: &Buffer<T>,
    b: &Buffer<T>,
    c: &mut Buffer<T>,
) -> cpu::Result<()> {
    let Product { batch, m, n, k, .. } = product;
    let a = operand(a, [batch, m, k], product.a_transposed);
    let b = operand(b, [batch, k, n], product.b_transposed);
    cpu::matmul(kernels, a, b, Matrix::batch(c, [batch, m, n]))
}

/// Inputs on which a product is more easily wrong than on normal ones.
#[derive(Clone, Copy)]
enum Data {
    /// Between 0 and 1, so that truncation errors add up.
    Positive,
    /// The second half of each sum nearly undoes the first.
    Cancelling,
    /// A's columns are scaled from 1e-30 to 1e30, and B's rows the other way.
    WideRange,
}

impl Data {
    fn name(self) -> &'static str {
        match self {
            Self::Positive => "positive",
            Self::Cancelling => "cancelling",
            Self::WideRange => "wide_range",
        }
    }

    fn operands(self, side: usize) -> [Vec<f32>; 2] {
        let (len, half) = (side * side, side / 2);
        let [mut a, mut b] = [1, 2].map(|seed| match self {
            Self::Positive => data::random(seed, len, |random| random.f32()),
            _ => data::normal(seed, len),
        });
        for at in 0..len {
            match self {
                Self::Positive => {}
                Self::Cancelling => {
                    a[at] = a[at - at % side + at % half];
                    if at >= len / 2 {
                        b[at] = b[at] / 1024.0 - b[at - len / 2];
                    }
                }
                Self::WideRange => {
                    a[at] *= 10f32.powi((at % side % 61) as i32 - 30);
                    b[at] *= 10f32.powi(30 - (at / side % 61) as i32);
                }
            }
        }
        [a, b]
    }
}

/// The peer is our own product, with no bias and no GELU.
fn bias_gelu(rig: &Rig, side: usize) -> Result<Outcome> {
    let (device, kernels, len) = (&rig.device, &rig.kernels, side * side);
    let [host_x, host_weights, bias] =
        [(1, len), (2, len), (3, side)].map(|(seed, len)| data::normal(seed, len));
    let (x, weights) = (device.upload(&host_x)?, device.upload(&host_weights)?);
    let pairs = device.upload(cuda_std::bytemuck::cast_slice::<_, Pair<bf16>>(&bias))?;
    let (mut y, mut plain) = (device.filled(bf16::NAN, len)?, device.zeroed(len)?);
    let fused = |y: &mut Buffer<bf16>| cpu::bias_gelu(kernels, [side; 3], &x, &weights, &pairs, y);
    fused(&mut y)?;
    check::bias_gelu(&host_x, &host_weights, &bias, &y.to_vec()?)?;

    let product = Product {
        b_transposed: true,
        ..Product::new(side, side, side)
    };
    let peer = Peer::new("matmul_bf16_nt", || {
        Ok(multiply(kernels, product, &x, &weights, &mut plain)?)
    });
    rig.race(
        Work::Operations(product.operations()),
        || Ok(fused(&mut y)?),
        vec![peer],
    )
}
