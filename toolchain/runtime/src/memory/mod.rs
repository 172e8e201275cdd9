//! Typed memory that kernels use.

mod allocation;
mod buffer;
mod foreign;
mod host;
mod slice;
mod tensor_map;
mod uses;

pub(crate) use allocation::{Allocation, Kind};
pub use buffer::Buffer;
pub use host::HostBuffer;
pub use slice::{Slice, SliceMut};
pub use tensor_map::TensorMap;
pub(crate) use uses::{Span, Uses};
