//! Compiles a Rust crate of GPU kernels to PTX.
