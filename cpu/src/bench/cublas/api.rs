//! The functions of cuBLAS and cuBLASLt that the peers call, found at run time.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::c_void;

use anyhow::{Result, anyhow, ensure};
use libloading::Library;
use warpsmith::cust::sys::CUstream;

/// A library's handle, descriptor or layout.
pub type Handle = *mut c_void;

/// `cublasLtMatmulHeuristicResult_t`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Heuristic {
    pub algorithm: [u64; 8],
    workspace_bytes: usize,
    state: u32,
    waves: f32,
    reserved: [i32; 4],
}

/// Declares a struct of function pointers, with a method for each that checks its status.
macro_rules! api {
    ($(fn $name:ident($($arg:ident: $ty:ty),* $(,)?);)*) => {
        pub struct Api {
            $($name: unsafe extern "C" fn($($ty),*) -> u32,)*
        }

        impl Api {
            fn find(library: &'static Library) -> Result<Self> {
                // SAFETY: each function has the signature of its field.
                Ok(unsafe { Self { $($name: *library.get(stringify!($name))?,)* } })
            }

            $(pub unsafe fn $name(&self, $($arg: $ty),*) -> Result<()> {
                // SAFETY: the caller meets the function's terms.
                let status = unsafe { (self.$name)($($arg),*) };
                ensure!(status == 0, "{} failed with status {status}", stringify!($name));
                Ok(())
            })*
        }
    };
}

// Device pointers are declared as `u64`.
api! {
    fn cublasCreate_v2(handle: *mut Handle);
    fn cublasDestroy_v2(handle: Handle);
    fn cublasSetStream_v2(handle: Handle, stream: CUstream);
    fn cublasSetWorkspace_v2(handle: Handle, workspace: u64, bytes: usize);
    fn cublasSgeam(
        handle: Handle, op_a: u32, op_b: u32, m: i32, n: i32, alpha: *const f32, a: u64, lda: i32,
        beta: *const f32, b: u64, ldb: i32, c: u64, ldc: i32,
    );
    fn cublasSgemv_v2(
        handle: Handle, op: u32, m: i32, n: i32, alpha: *const f32, a: u64, lda: i32,
        x: u64, x_step: i32, beta: *const f32, y: u64, y_step: i32,
    );
    fn cublasGemmStridedBatchedEx(
        handle: Handle, op_a: u32, op_b: u32, m: i32, n: i32, k: i32, alpha: *const f32,
        a: u64, a_type: u32, lda: i32, a_stride: i64, b: u64, b_type: u32, ldb: i32, b_stride: i64,
        beta: *const f32, c: u64, c_type: u32, ldc: i32, c_stride: i64,
        batch: i32, compute: u32, algorithm: i32,
    );
    fn cublasLtMatmulDescCreate(operation: *mut Handle, compute: u32, scale: u32);
    fn cublasLtMatmulDescSetAttribute(operation: Handle, key: u32, value: *const c_void, bytes: usize);
    fn cublasLtMatmulDescDestroy(operation: Handle);
    fn cublasLtMatrixLayoutCreate(layout: *mut Handle, element: u32, rows: u64, columns: u64, ld: i64);
    fn cublasLtMatrixLayoutSetAttribute(layout: Handle, key: u32, value: *const c_void, bytes: usize);
    fn cublasLtMatrixLayoutDestroy(layout: Handle);
    fn cublasLtMatmulPreferenceCreate(preference: *mut Handle);
    fn cublasLtMatmulPreferenceSetAttribute(
        preference: Handle, key: u32, value: *const c_void, bytes: usize,
    );
    fn cublasLtMatmulPreferenceDestroy(preference: Handle);
    fn cublasLtMatmulAlgoGetHeuristic(
        handle: Handle, operation: Handle, a: Handle, b: Handle, c: Handle, d: Handle,
        preference: Handle, wanted: i32, results: *mut Heuristic, found: *mut i32,
    );
    fn cublasLtMatmul(
        handle: Handle, operation: Handle, alpha: *const f32, a: u64, a_layout: Handle,
        b: u64, b_layout: Handle, beta: *const f32, c: u64, c_layout: Handle,
        d: u64, d_layout: Handle, algorithm: *const [u64; 8], workspace: u64, bytes: usize,
        stream: CUstream,
    );
}

impl Api {
    /// Opens the newest cuBLAS on the loader's path or in the toolkit's usual place. It depends on
    /// cuBLASLt, so that library's functions are found through it.
    pub fn open() -> Result<Self> {
        let names = [
            "libcublas.so.13",
            "libcublas.so.12",
            "/usr/local/cuda/lib64/libcublas.so",
        ];
        // SAFETY: the library's initialisers ask nothing of the program.
        let library = names
            .iter()
            .find_map(|&name| unsafe { Library::new(name) }.ok());
        let library = library.ok_or_else(|| {
            anyhow!(
                "cannot open cuBLAS as {}: add its folder to LD_LIBRARY_PATH",
                names.join(", ")
            )
        })?;
        Self::find(Box::leak(Box::new(library)))
    }
}
