//! Crates of kernels for tests to build.
