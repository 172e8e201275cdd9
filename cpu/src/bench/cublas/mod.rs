//! cuBLAS as a peer. It is opened at run time, so nothing else needs it installed.

mod api;
mod product;

use std::ptr;

use anyhow::Result;
use warpsmith::{Buffer, Device};

use self::api::{Api, Handle};
pub use self::product::Element;
use super::Peer;

/// Twice what NVIDIA recommends for Hopper.
const WORKSPACE_BYTES: usize = 64 << 20;

/// A handle that queues its work on the device's stream. It serves cuBLASLt too.
pub struct Cublas {
    api: Api,
    handle: Handle,
    device: Device,
    workspace: Buffer<u8>,
}

impl Cublas {
    pub fn open(device: &Device) -> Result<Self> {
        let (api, workspace) = (Api::open()?, device.zeroed(WORKSPACE_BYTES)?);
        let mut handle = ptr::null_mut();
        device.bind()?;
        // SAFETY: the stream and the workspace outlive the handle.
        unsafe {
            api.cublasCreate_v2(&mut handle)?;
            let cublas = Self {
                api,
                handle,
                device: device.clone(),
                workspace,
            };
            cublas
                .api
                .cublasSetStream_v2(handle, device.stream().as_cust().as_inner())?;
            cublas
                .api
                .cublasSetWorkspace_v2(handle, cublas.workspace(), WORKSPACE_BYTES)?;
            Ok(cublas)
        }
    }

    /// `sum = a + b` by `cublasSgeam`, with the vectors seen as matrices of several heights.
    pub fn sums<'a>(
        &'a self,
        a: &'a Buffer<f32>,
        b: &'a Buffer<f32>,
        sum: &'a mut Buffer<f32>,
    ) -> Result<Vec<Peer<'a>>> {
        let len = i32::try_from(sum.len())?;
        let [a, b, sum] = self.lend(a, b, sum, [len as usize; 3])?;
        let heights = [len, 1 << 13, 1 << 10, 1001]
            .into_iter()
            .filter(|rows| len % rows == 0);
        let peer = |rows| {
            // SAFETY: each buffer holds a matrix of this shape, and is lent to the stream.
            Peer::new("cublasSgeam", move || unsafe {
                let columns = len / rows;
                self.api.cublasSgeam(
                    self.handle,
                    0,
                    0,
                    rows,
                    columns,
                    &1.0,
                    a,
                    rows,
                    &1.0,
                    b,
                    rows,
                    sum,
                    rows,
                )
            })
        };
        Ok(heights.map(peer).collect())
    }

    /// The transpose of a row-major matrix of this shape, by `cublasSgeam`.
    pub fn transpose<'a>(
        &'a self,
        [rows, columns]: [usize; 2],
        input: &'a Buffer<f32>,
        output: &'a mut Buffer<f32>,
    ) -> Result<Peer<'a>> {
        let [input, _, output] = self.lend(input, input, output, [rows * columns; 3])?;
        let (rows, columns) = (rows.try_into()?, columns.try_into()?);
        #[rustfmt::skip]
        // SAFETY: each buffer holds its matrix and is lent to the stream. The second term is not read.
        let run = move || unsafe {
            self.api.cublasSgeam(
                self.handle, 1, 0, rows, columns, &1.0, input, columns, &0.0, output, rows, output, rows,
            )
        };
        Ok(Peer::new("cublasSgeam", run))
    }

    /// The addresses of two inputs and an output, which must have these lengths.
    fn lend<T: Element>(
        &self,
        a: &Buffer<T>,
        b: &Buffer<T>,
        c: &mut Buffer<T>,
        lengths: [usize; 3],
    ) -> Result<[u64; 3]> {
        assert_eq!(
            [a.len(), b.len(), c.len()],
            lengths,
            "lengths of the operands"
        );
        let stream = self.device.stream();
        Ok([
            a.as_slice().lend(stream)?,
            b.as_slice().lend(stream)?,
            c.as_mut_slice().lend(stream)?,
        ])
    }

    fn workspace(&self) -> u64 {
        self.workspace.as_slice().address()
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and every peer that used it is gone.
        _ = unsafe { self.api.cublasDestroy_v2(self.handle) };
    }
}
