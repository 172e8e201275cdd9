//! Matrices of f32 in NumPy's `.npy` format.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use npyz::{NpyFile, NpyHeader, Order, WriterBuilder};

/// npyz's parser takes exponential time in this. A matrix needs two.
const MAX_NESTING: usize = 6;

/// A row-major matrix.
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub elements: Vec<f32>,
}

impl Matrix {
    /// Reads a file in C or Fortran order, and in either byte order.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&std::fs::read(path)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(mut bytes: &[u8]) -> Result<Self> {
        ensure!(!bytes.is_empty(), "it is empty");
        ensure!(
            !bytes.starts_with(b"PK"),
            "it is an .npz archive: save one array with `numpy.save`"
        );
        ensure!(
            nesting(bytes) <= MAX_NESTING,
            "it is not a valid .npy file: its header nests more than {MAX_NESTING} brackets"
        );
        let header = NpyHeader::from_reader(&mut bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => anyhow!("it is truncated, and ends within its header"),
            _ => anyhow!("it is not a valid .npy file: {error}"),
        })?;
        let element = header.dtype().descr();
        ensure!(
            matches!(&*element, "'<f4'" | "'>f4'"),
            "its elements are {element}, not float32: save it with `.astype(numpy.float32)`"
        );
        let &[rows, columns] = header.shape() else {
            bail!(
                "its shape is {:?}, but a matrix has two dimensions",
                header.shape()
            );
        };
        let needed = (u128::from(rows) * u128::from(columns)).saturating_mul(4);
        ensure!(
            needed <= bytes.len() as u128,
            "it is truncated: {rows} × {columns} elements take {needed} bytes, and it has {}",
            bytes.len()
        );

        let (rows, columns, order) = (rows as usize, columns as usize, header.order());
        let stored: Vec<f32> = NpyFile::with_header(header, bytes).into_vec()?;
        let elements = match order {
            Order::C => stored,
            Order::Fortran => (0..stored.len())
                .map(|at| stored[at % columns * rows + at / columns])
                .collect(),
        };
        Ok(Self {
            rows,
            columns,
            elements,
        })
    }

    /// Writes the matrix in C order.
    pub fn write(&self, file: impl Write) -> io::Result<()> {
        let shape = [self.rows as u64, self.columns as u64];
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(&shape)
            .writer(file)
            .begin_nd()?;
        writer.extend(self.elements.iter().copied())?;
        writer.finish()
    }
}

/// How deep the brackets in a file's header go.
fn nesting(file: &[u8]) -> usize {
    let (len, rest) = match *file.strip_prefix(b"\x93NUMPY").unwrap_or_default() {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return 0,
    };
    let depths = rest.iter().take(len as usize).scan(0usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
