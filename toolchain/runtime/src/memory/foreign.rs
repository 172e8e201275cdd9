//! Memory that another CUDA library allocated.

use std::any::Any;

use super::allocation::{ALIGNMENT, Allocation};
use crate::context::call;
use crate::driver::Status;
use crate::{Buffer, Device, Error, Plain, Result};

impl Device {
    /// Makes a buffer of `len` elements that another library allocated at `address`.
    ///
    /// The memory is never freed here. Instead `keeper` is dropped once the buffer, any graph that
    /// took it over, and all work on it are gone: pass the value that owns the memory, or `()`.
    /// An address that is misaligned or unknown to the driver is an error.
    ///
    /// # Safety
    ///
    /// - The memory holds `len` valid elements on this device until `keeper` is dropped.
    /// - The other library's work on it is finished, or queued on this handle's stream.
    /// - Until `keeper` is dropped, other code uses it only as [`lend`](crate::SliceMut::lend) allows.
    pub unsafe fn adopt<T: Plain>(
        &self,
        address: u64,
        len: usize,
        keeper: impl Any + Send + Sync,
    ) -> Result<Buffer<T>> {
        let refuse = |problem| {
            Err(Error::ForeignMemory {
                address,
                len,
                problem,
            })
        };
        let bytes = len.checked_mul(size_of::<T>());
        let Some(bytes) = bytes.filter(|&bytes| address.checked_add(bytes as u64).is_some()) else {
            return refuse("they pass the end of the address space");
        };
        // Libraries give an empty array a null address, which no slice may have.
        let start = match bytes {
            0 => ALIGNMENT.max(align_of::<T>()) as u64,
            _ if !address.is_multiple_of(align_of::<T>() as u64) => {
                return refuse("the address is not aligned for their type");
            }
            _ if !self.is_allocated(address)?
                || !self.is_allocated(address + bytes as u64 - 1)? =>
            {
                return refuse("the driver has not allocated them");
            }
            _ => address,
        };
        let allocation = Allocation::foreign(self.stream(), start, bytes, Box::new(keeper))?;
        // SAFETY: the caller's promise.
        Ok(unsafe { Buffer::within(allocation, len) })
    }

    fn is_allocated(&self, address: u64) -> Result<bool> {
        let (mut base, mut bytes) = (0, 0);
        // SAFETY: writes only the two numbers.
        match unsafe {
            call!(
                self.context(),
                cuMemGetAddressRange_v2(&mut base, &mut bytes, address)
            )
        } {
            Err(error)
                if matches!(
                    error.status(),
                    Some(Status::NOT_FOUND | Status::INVALID_VALUE)
                ) =>
            {
                Ok(false)
            }
            found => found.map(|()| true),
        }
    }
}
