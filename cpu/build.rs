//! Compiles the kernels of `gpu`, for `include_kernels!` to embed.

fn main() -> Result<(), cuda_builder::CudaBuilderError> {
    cuda_builder::CudaBuilder::new("../gpu").embed()
}
