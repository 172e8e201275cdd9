//! CUB as a peer, compiled by this machine's `nvcc`.

use anyhow::{Result, ensure};
use libloading::Library;
use warpsmith::cust::sys::CUstream;
use warpsmith::{Buffer, Device, Plain};

use crate::bench::{Peer, nvcc};

/// The argument of each function in `cub.cu`.
#[repr(C)]
struct Job {
    workspace: u64,
    workspace_bytes: usize,
    input: u64,
    output: u64,
    extra: u64,
    stream: CUstream,
    len: i32,
}

pub struct Cub {
    library: &'static Library,
    device: Device,
}

impl Cub {
    pub fn compile(device: &Device) -> Result<Self> {
        let options = ["-shared", "-Xcompiler", "-fPIC"];
        let file = nvcc::compile(device, include_str!("cub.cu"), &options)?;
        // SAFETY: the library's initialisers only register its kernels.
        let library = Box::leak(Box::new(unsafe { Library::new(&*file) }?));
        let device = device.clone();
        Ok(Self { library, device })
    }

    /// The function `name` of `cub.cu`, with its workspace allocated beforehand.
    ///
    /// # Safety
    ///
    /// The function reads `input` as this type, and writes no more than `output` holds.
    pub unsafe fn peer<'a, T: Plain, U: Plain>(
        &self,
        name: &str,
        input: &'a Buffer<T>,
        output: &'a mut Buffer<U>,
    ) -> Result<Peer<'a>> {
        // SAFETY: every function has this signature.
        let function: unsafe extern "C" fn(&mut Job) -> i32 = *unsafe { self.library.get(name) }?;
        let run = move |job: &mut Job| {
            // SAFETY: the caller's promise, and the buffers are lent to the stream.
            let status = unsafe { function(job) };
            ensure!(status == 0, "CUB failed with status {status}");
            Ok(())
        };
        let (stream, extra) = (self.device.stream(), self.device.zeroed::<u64>(1)?);
        let mut job = Job {
            workspace: 0,
            workspace_bytes: 0,
            input: input.as_slice().lend(stream)?,
            output: output.as_mut_slice().lend(stream)?,
            extra: extra.as_slice().address(),
            stream: stream.as_cust().as_inner(),
            len: input.len().try_into()?,
        };
        // With no workspace, a call only says how much it needs.
        run(&mut job)?;
        let workspace = self.device.zeroed::<u8>(job.workspace_bytes)?;
        job.workspace = workspace.as_slice().address();
        Ok(Peer::new("CUB", move || {
            let _kept = (&workspace, &extra);
            run(&mut job)
        }))
    }
}
