//! Compiles the kernels under test.

use cuda_builder::{CudaBuilder, CudaBuilderError};

fn main() -> Result<(), CudaBuilderError> {
    CudaBuilder::new("kernels").embed()
}
