//! Devices, buffers and typed kernel launches, on [`cust`].
//!
//! Open a [`Device`], load the [`Kernels`] that [`include_kernels!`] embedded, fill some
//! [`Buffer`]s, and launch what a `#[kernel]` function returns. The same code runs on a GPU and,
//! where no NVIDIA driver is installed, on the simulator.
//!
//! A plain `cust` program needs only `use warpsmith as _;` to start on any machine: see [`driver`].

mod context;
mod device;
pub mod driver;
mod error;
mod graph;
mod kernels;
mod memory;
mod panic;
mod placement;
mod stream;
pub mod testing;
pub mod timing;
mod work;

pub use context::{Architecture, Properties};
pub use cuda_std::{Cooperative, Plain};
pub use cust;
pub use device::Device;
pub use error::{Error, Result};
pub use graph::{Borrows, Graph};
pub use kernels::{Code, Dims, Entry, Image, Kernels, Launch};
pub use memory::{Buffer, HostBuffer, Slice, SliceMut, TensorMap};
pub use panic::Panic;
pub use stream::{Event, Stream};
#[cfg(feature = "sim")]
pub use warpsmith_sim as sim;
