//! Kernels written the plain way, as their peers in CUDA C++ are. `gpu` has the other four.

mod black_scholes;
mod n_body;
mod saxpy;
mod sha256;

pub use black_scholes::black_scholes;
pub use n_body::n_body;
pub use saxpy::saxpy;
pub use sha256::sha256;
