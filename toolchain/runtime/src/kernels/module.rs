//! Code loaded on a device.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use cust::sys::{CUjit_option, CUmodule};

use crate::context::Context;
use crate::driver::mailbox::{self, Inbox};
use crate::driver::{Status, functions as cu};
use crate::{Error, Result};

const LOG_BYTES: usize = 16 * 1024;

pub(crate) struct Module {
    pub(super) context: &'static Context,
    pub(super) raw: CUmodule,
    inbox: Option<Arc<Inbox>>,
}

// SAFETY: the driver lets any thread use a module.
unsafe impl Send for Module {}
// SAFETY: as for `Send`.
unsafe impl Sync for Module {}

impl Module {
    /// Loads a cubin of an [`Image`](super::Image).
    pub(super) fn load_cubin(
        context: &'static Context,
        name: &'static str,
        cubin: &[u8],
    ) -> Result<Arc<Self>> {
        // The driver reads ELF headers in place, and embedded bytes have no alignment.
        let mut aligned = vec![0u64; cubin.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut aligned)[..cubin.len()].copy_from_slice(cubin);
        // SAFETY: `Image::new` was promised a cubin.
        unsafe { Self::load_image(context, name, aligned.as_ptr().cast(), "") }
    }

    pub(super) fn load_ptx(
        context: &'static Context,
        name: &'static str,
        ptx: &str,
    ) -> Result<Arc<Self>> {
        let text = CString::new(ptx).map_err(|error| Error::Rejected {
            module: name,
            description: "PTX cannot hold a NUL".into(),
            log: error.to_string(),
        })?;
        let version = words_after(".version", ptx)
            .next()
            .unwrap_or("of no version");
        // SAFETY: the text ends in a NUL.
        unsafe { Self::load_image(context, name, text.as_ptr().cast(), version) }
    }

    unsafe fn load_image(
        context: &'static Context,
        name: &'static str,
        image: *const c_void,
        version: &str,
    ) -> Result<Arc<Self>> {
        let mut log = vec![0u8; LOG_BYTES + 1];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(LOG_BYTES),
        ];
        let (mut raw, mut inbox, mut status) = (ptr::null_mut(), None, Status::SUCCESS);
        // SAFETY: the caller passes an image, and each option has its value.
        let loaded = context.call("cuModuleLoadDataEx", || unsafe {
            status = cu::cuModuleLoadDataEx(
                &mut raw,
                image,
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            );
            let prepared = status.ok().and_then(|()| mailbox::prepare(raw));
            prepared
                .map(|opened| inbox = opened)
                .err()
                .unwrap_or(Status::SUCCESS)
        });
        let Err(error) = loaded else {
            return Ok(Arc::new(Self {
                context,
                raw,
                inbox,
            }));
        };

        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        let log = log.to_string_lossy().trim_end().to_owned();
        let refusals = [
            Status::INVALID_IMAGE,
            Status::NO_BINARY_FOR_GPU,
            Status::INVALID_PTX,
            Status::INVALID_SOURCE,
        ];
        Err(if status == Status::UNSUPPORTED_PTX_VERSION {
            let driver = context.properties.driver_version;
            Error::PtxTooNew {
                module: name,
                version: version.into(),
                driver,
                log,
            }
        } else if refusals.contains(&status) || !log.is_empty() {
            Error::Rejected {
                module: name,
                description: status.describe(),
                log,
            }
        } else {
            error
        })
    }

    /// Runs `work`. On the simulator no other work of the module runs meanwhile, and a kernel's
    /// panic becomes the error.
    #[inline(always)]
    pub(super) fn watch(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        match &self.inbox {
            Some(inbox) if self.context.simulated => inbox.watch(work),
            _ => work(),
        }
    }

    /// As `watch`, for work in several modules.
    pub(crate) fn watch_all(
        modules: &[Arc<Self>],
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        match modules {
            [first, rest @ ..] => first.watch(|| Self::watch_all(rest, work)),
            [] => work(),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        _ = self.context.bind();
        // SAFETY: nothing can launch from the module any more, and its launches have finished.
        unsafe {
            cust::sys::cuCtxSynchronize();
            cust::sys::cuModuleUnload(self.raw);
        }
    }
}

impl Error {
    pub(super) fn or_if_not_found(self, missing: impl FnOnce() -> Self) -> Self {
        if self.status() == Some(Status::NOT_FOUND) {
            missing()
        } else {
            self
        }
    }
}

/// The word after each use of a PTX directive.
pub(super) fn words_after<'a>(directive: &'a str, ptx: &'a str) -> impl Iterator<Item = &'a str> {
    let is_end = |c: char| c.is_whitespace() || matches!(c, '(' | '{' | '/');
    let lines = ptx.match_indices(directive).filter(|(at, _)| {
        let line_start = ptx[..*at].rfind('\n').unwrap_or(0);
        !ptx[line_start..*at].contains("//")
    });
    lines.filter_map(move |(at, _)| {
        ptx[at + directive.len()..]
            .trim_start()
            .split(is_end)
            .next()
    })
}
