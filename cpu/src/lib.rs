//! Host functions for the kernels in `gpu`, and the means to check their results.

mod bias_gelu;
pub mod check;
pub mod data;
pub mod ladder;
pub mod matmul;
pub mod primitives;
mod vector_add;

pub use bias_gelu::bias_gelu;
pub use matmul::matmul;
pub use vector_add::vector_add;
use warpsmith::{Device, Image, Kernels};

/// The result of a host function.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a host function failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An operand's length does not fit the others, or the stated shape. Nothing was launched.
    #[error("`{operand}` has {len} elements, but must have {expected}")]
    Length {
        /// The parameter's name.
        operand: &'static str,
        /// Its length.
        len: usize,
        /// The length that the shape implies.
        expected: u128,
    },
    /// A side of a matrix is longer than the kernels can count. Nothing was launched.
    #[error("`{side}` is {len}, but can be at most {limit}")]
    Side {
        /// Which of `m`, `n` and `k` it is.
        side: &'static str,
        /// Its length.
        len: usize,
        /// The longest that works.
        limit: usize,
    },
    /// Matrices do not make a product.
    #[error(transparent)]
    Shape(#[from] matmul::ShapeError),
    /// The device or a kernel failed.
    #[error(transparent)]
    Device(#[from] warpsmith::Error),
}

/// The kernels of `gpu`, as built for each architecture.
pub static IMAGE: Image = warpsmith::include_kernels!("gpu");

/// Loads the kernels of `gpu`.
pub fn load(device: &Device) -> warpsmith::Result<Kernels> {
    device.load(IMAGE)
}

/// Checks that a side of a matrix is no longer than `limit`.
fn expect_side(side: &'static str, len: usize, limit: usize) -> Result<()> {
    (len <= limit).ok_or(Error::Side { side, len, limit })
}

/// Checks that an operand has exactly the elements of this shape.
fn expect_len(operand: &'static str, len: usize, shape: &[usize]) -> Result<()> {
    let expected = shape
        .iter()
        .fold(1u128, |product, &side| product.saturating_mul(side as u128));
    (len as u128 == expected).ok_or(Error::Length {
        operand,
        len,
        expected,
    })
}
