//! Matrix products by cuBLAS and cuBLASLt, summed in f32.
//!
//! Both are column-major, where our C = A·B reads as Cᵀ = Bᵀ·Aᵀ. So B is their first operand.

use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;

use anyhow::Result;
use cpu::check::Product;
use cpu::data::Float;
use warpsmith::Buffer;

use super::api::{Api, Handle, Heuristic};
use super::{Cublas, Peer, WORKSPACE_BYTES};

/// How many of cuBLASLt's suggestions are tried.
const SUGGESTIONS: usize = 4;

const COMPUTE_32F: u32 = 68;
const DEFAULT_ALGORITHM: i32 = -1;
const OPERATION_TRANSPOSE_FIRST: u32 = 3;
const OPERATION_TRANSPOSE_SECOND: u32 = 4;
const LAYOUT_BATCH: u32 = 5;
const LAYOUT_STRIDE: u32 = 6;
const PREFERENCE_WORKSPACE: u32 = 1;

/// An element that cuBLAS multiplies.
pub trait Element: Float {
    /// Its `cudaDataType_t`.
    const TYPE: u32;
}

impl Element for f32 {
    const TYPE: u32 = 0;
}

impl Element for half::f16 {
    const TYPE: u32 = 2;
}

impl Element for half::bf16 {
    const TYPE: u32 = 14;
}

/// A dense column-major matrix as it is stored.
#[derive(Clone, Copy)]
struct Matrix {
    address: u64,
    rows: i32,
    columns: i32,
    transposed: u32,
}

impl Matrix {
    fn new(address: u64, rows: i32, columns: i32, transposed: bool) -> Self {
        let (rows, columns) = if transposed {
            (columns, rows)
        } else {
            (rows, columns)
        };
        Self {
            address,
            rows,
            columns,
            transposed: transposed.into(),
        }
    }

    fn len(self) -> i64 {
        i64::from(self.rows) * i64::from(self.columns)
    }
}

impl Cublas {
    /// The ways to compute `c = a·b`: cuBLAS's own choice, and cuBLASLt's best suggestions.
    pub fn products<'a, T: Element>(
        &'a self,
        product: Product,
        a: &'a Buffer<T>,
        b: &'a Buffer<T>,
        c: &'a mut Buffer<T>,
    ) -> Result<Vec<Peer<'a>>> {
        let [a, b, c] = self.lend(a, b, c, product.lengths())?;
        let [batch, m, n, k] = [product.batch, product.m, product.n, product.k].map(i32::try_from);
        let (batch, m, n, k) = (batch?, m?, n?, k?);
        let first = Matrix::new(b, n, k, product.b_transposed);
        let second = Matrix::new(a, k, m, product.a_transposed);
        let output = Matrix::new(c, n, m, false);

        #[rustfmt::skip]
        // SAFETY: each buffer holds its matrices, and is lent to the stream.
        let classic = move || unsafe {
            self.api.cublasGemmStridedBatchedEx(
                self.handle, first.transposed, second.transposed, n, m, k, &1.0,
                first.address, T::TYPE, first.rows, first.len(),
                second.address, T::TYPE, second.rows, second.len(), &0.0,
                output.address, T::TYPE, output.rows, output.len(),
                batch, COMPUTE_32F, DEFAULT_ALGORITHM,
            )
        };
        let mut peers = vec![Peer::new("cuBLAS", classic)];
        if (T::TYPE, batch, n) == (f32::TYPE, 1, 1) {
            #[rustfmt::skip]
            // SAFETY: as above, and B and C are vectors.
            peers.push(Peer::new("cublasSgemv", move || unsafe {
                self.api.cublasSgemv_v2(
                    self.handle, 1 - second.transposed, second.rows, second.columns, &1.0,
                    second.address, second.rows, first.address, 1, &0.0, output.address, 1,
                )
            }));
        }

        let plan = Rc::new(Plan::new(self, [first, second, output], T::TYPE, batch)?);
        for suggestion in plan.suggestions()? {
            let plan = plan.clone();
            peers.push(Peer::new("cuBLASLt", move || plan.run(&suggestion)));
        }
        Ok(peers)
    }
}

/// A product as cuBLASLt describes it.
struct Plan<'a> {
    cublas: &'a Cublas,
    matrices: [Matrix; 3],
    operation: Handle,
    preference: Handle,
    layouts: [Handle; 3],
}

type Setter = unsafe fn(&Api, Handle, u32, *const c_void, usize) -> Result<()>;

impl<'a> Plan<'a> {
    fn new(cublas: &'a Cublas, matrices: [Matrix; 3], element: u32, batch: i32) -> Result<Self> {
        let (api, null) = (&cublas.api, ptr::null_mut());
        let mut plan = Self {
            cublas,
            matrices,
            operation: null,
            preference: null,
            layouts: [null; 3],
        };
        let set = |setter: Setter, object, key, value: &[u8]| {
            // SAFETY: each use below names a live object of the setter's kind.
            unsafe { setter(api, object, key, value.as_ptr().cast(), value.len()) }
        };

        // SAFETY: writes only the handles, which the plan destroys.
        unsafe {
            api.cublasLtMatmulDescCreate(&mut plan.operation, COMPUTE_32F, f32::TYPE)?;
            api.cublasLtMatmulPreferenceCreate(&mut plan.preference)?;
        }
        for (key, matrix) in [OPERATION_TRANSPOSE_FIRST, OPERATION_TRANSPOSE_SECOND]
            .into_iter()
            .zip(matrices)
        {
            set(
                Api::cublasLtMatmulDescSetAttribute,
                plan.operation,
                key,
                &matrix.transposed.to_ne_bytes(),
            )?;
        }
        let workspace = WORKSPACE_BYTES.to_ne_bytes();
        set(
            Api::cublasLtMatmulPreferenceSetAttribute,
            plan.preference,
            PREFERENCE_WORKSPACE,
            &workspace,
        )?;
        for (layout, matrix) in plan.layouts.iter_mut().zip(matrices) {
            let (rows, columns) = (matrix.rows as u64, matrix.columns as u64);
            // SAFETY: as above.
            unsafe { api.cublasLtMatrixLayoutCreate(layout, element, rows, columns, rows as i64) }?;
            let setter = Api::cublasLtMatrixLayoutSetAttribute;
            set(setter, *layout, LAYOUT_BATCH, &batch.to_ne_bytes())?;
            set(setter, *layout, LAYOUT_STRIDE, &matrix.len().to_ne_bytes())?;
        }
        Ok(plan)
    }

    fn suggestions(&self) -> Result<Vec<Heuristic>> {
        let (Cublas { api, handle, .. }, [a, b, c]) = (self.cublas, self.layouts);
        let (mut results, mut found) = (vec![Heuristic::default(); SUGGESTIONS], 0);
        let (wanted, room) = (SUGGESTIONS as i32, results.as_mut_ptr());
        let Self {
            operation,
            preference,
            ..
        } = *self;
        // SAFETY: the descriptors are alive, and there is room for the results.
        unsafe {
            api.cublasLtMatmulAlgoGetHeuristic(
                *handle, operation, a, b, c, c, preference, wanted, room, &mut found,
            )
        }?;
        results.truncate(found as usize);
        Ok(results)
    }

    #[rustfmt::skip]
    fn run(&self, suggestion: &Heuristic) -> Result<()> {
        let Self { cublas, operation, layouts: [a_layout, b_layout, c_layout], .. } = *self;
        let [a, b, c] = self.matrices.map(|matrix| matrix.address);
        let stream = cublas.device.stream().as_cust().as_inner();
        // SAFETY: each buffer holds its layout's matrices, and is lent to the stream.
        unsafe {
            cublas.api.cublasLtMatmul(
                cublas.handle, operation, &1.0, a, a_layout, b, b_layout, &0.0, c, c_layout,
                c, c_layout, &suggestion.algorithm, cublas.workspace(), WORKSPACE_BYTES, stream,
            )
        }
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        let api = &self.cublas.api;
        // SAFETY: each handle is ours or null.
        unsafe {
            _ = api.cublasLtMatmulDescDestroy(self.operation);
            _ = api.cublasLtMatmulPreferenceDestroy(self.preference);
            for layout in self.layouts {
                _ = api.cublasLtMatrixLayoutDestroy(layout);
            }
        }
    }
}
