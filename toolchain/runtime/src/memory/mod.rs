//! Typed device memory.

mod allocation;
mod buffer;
mod slice;
mod tensor_map;
mod uses;

pub(crate) use allocation::Allocation;
pub use buffer::Buffer;
pub use slice::{Slice, SliceMut};
pub use tensor_map::TensorMap;
