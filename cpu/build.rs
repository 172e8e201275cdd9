//! Compiles the kernels of `gpu` and of the benchmarks, for `include_kernels!` to embed.

fn main() -> Result<(), cuda_builder::CudaBuilderError> {
    cuda_builder::CudaBuilder::new("../gpu").embed()?;
    cuda_builder::CudaBuilder::new("kernels").embed()
}
