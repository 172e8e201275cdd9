//! Compiles the kernels under test, and the ported ones as a rust-cuda project does.

use std::env;
use std::path::PathBuf;

use cuda_builder::{CudaBuilder, CudaBuilderError, NvvmArch};

fn main() -> Result<(), CudaBuilderError> {
    let out = PathBuf::from(env::var("OUT_DIR").expect("cargo sets it"));
    CudaBuilder::new("ported/old/kernels")
        .copy_to(out.join("old.ptx"))
        .build()?;
    CudaBuilder::new("ported/new/kernels")
        .arch(NvvmArch::Compute75)
        .release(true)
        .generate_line_info(false)
        .ftz(false)
        .fast_sqrt(false)
        .fast_div(false)
        .fma_contraction(true)
        .build_args(&["--quiet"])
        .final_module_path(out.join("new.ll"))
        .copy_to(out.join("new.ptx"))
        .build()?;
    CudaBuilder::new("kernels").embed()
}
