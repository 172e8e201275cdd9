//! `run matmul`: the product of the user's own matrices.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cpu::matmul;
use warpsmith::Device;

use crate::npy::Matrix;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Options {
    /// The left matrix: an .npy file of float32
    a: PathBuf,
    /// The right matrix
    b: PathBuf,
    /// Where to save the product
    #[arg(short, long, value_name = "C")]
    output: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let (a, b) = (Matrix::read(&options.a)?, Matrix::read(&options.b)?);
    ensure!(
        a.columns == b.rows,
        "cannot multiply {} ({} × {}) by {} ({} × {}): the first must have as many columns as the \
         second has rows",
        options.a.display(),
        a.rows,
        a.columns,
        options.b.display(),
        b.rows,
        b.columns
    );
    let output = Output::create(&options.output)?;
    let c = multiply(&a, &b)?;
    output.finish(|file| c.write(file))?;
    eprintln!(
        "Wrote {} ({} × {})",
        options.output.display(),
        c.rows,
        c.columns
    );
    Ok(())
}

fn multiply(a: &Matrix, b: &Matrix) -> Result<Matrix> {
    let (m, n, k) = (a.rows, b.columns, a.columns);
    let len = m
        .checked_mul(n)
        .with_context(|| format!("a product of {m} × {n} is too large"))?;
    let device = Device::open()?;
    let (a, b) = (device.upload(&a.elements)?, device.upload(&b.elements)?);
    let mut c = device.zeroed(len)?;
    let (left, right) = (
        matmul::Matrix::new(&a, [m, k]),
        matmul::Matrix::new(&b, [k, n]),
    );
    cpu::matmul(
        &cpu::load(&device)?,
        left,
        right,
        matmul::Matrix::new(&mut c, [m, n]),
    )?;
    Ok(Matrix {
        rows: m,
        columns: n,
        elements: c.to_vec()?,
    })
}
