//! The steps of the ladder, beside cuBLAS's f32 product.

use cpu::check::Product;
use cpu::ladder::{self, Shape, Step};

use super::Cases;

/// The tuned step runs all. The others run the first, which is small enough for the slowest.
const SHAPES: [[usize; 3]; 12] = [
    [2048, 2048, 2048],
    [4096, 4096, 4096],
    [4097, 4095, 4093],
    [512, 512, 512],
    [1000, 1000, 1000],
    [1024, 1024, 1024],
    [1000, 1234, 777],
    [3000, 3000, 3000],
    [8192, 8192, 8192],
    [16, 8192, 8192],
    [128, 128, 65536],
    [8192, 8192, 128],
];

pub fn rows(cases: &mut Cases) {
    for step in Step::ALL {
        let (name, shapes) = match step {
            Step::Tuned => ("cuda_cores", &SHAPES[..]),
            _ => (step.name(), &SHAPES[..1]),
        };
        for &[m, n, k] in shapes {
            cases.add(format!("sgemm_{name}"), &[m, n, k], move |rig| {
                rig.race_product(Product::new(m, n, k), |a, b, c| {
                    ladder::multiply(&rig.kernels, step, Shape { m, n, k }, a, b, c)
                })
            });
        }
    }
}
