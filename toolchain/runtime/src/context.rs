//! A device's primary context, and the one way in which the safe API calls the driver.

use std::collections::BTreeMap;
use std::fmt;
use std::hint::cold_path;

use cust::error::CudaResult;
use cust::sys::{CUdevice, CUdevice_attribute};
use parking_lot::Mutex;

use crate::driver::{Status, driver, functions as cu, mailbox};
use crate::{Dims, Error, Result};

/// A compute capability, such as 9.0. It prints as `sm_90`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Architecture {
    /// The generation.
    pub major: u32,
    /// The revision within the generation.
    pub minor: u32,
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}{}", self.major, self.minor)
    }
}

/// What a device is and what it allows. Sizes are in bytes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Properties {
    /// The number that [`Device::open_nth`](crate::Device::open_nth) takes.
    pub ordinal: u32,
    /// The product's name.
    pub name: String,
    /// The compute capability.
    pub architecture: Architecture,
    /// The newest CUDA version that the driver supports, as 1000 × major + 10 × minor.
    pub driver_version: u32,
    /// The number of streaming multiprocessors.
    pub multiprocessors: usize,
    /// The size of device memory.
    pub memory: usize,
    /// The size of the L2 cache.
    pub l2_cache: usize,
    /// The most shared memory that a block can have, static and dynamic together.
    pub max_shared_memory: usize,
    /// The most threads that a block can have.
    pub max_threads: usize,
    /// The most threads of a block along each axis.
    pub max_block: Dims,
    /// The most blocks of a grid along each axis.
    pub max_grid: Dims,
    /// Whether the host may use unified memory while kernels run, as it may on Linux outside WSL
    /// and Jetson. [`Device::unified`](crate::Device::unified) needs this.
    pub unified_memory: bool,
}

/// Kept for the life of the process, as CUDA's own runtime does: a context is slow to create.
pub(crate) struct Context {
    pub(crate) simulated: bool,
    pub(crate) properties: Properties,
    pub(crate) cust: cust::context::Context,
}

/// Calls a driver function in a context. The arguments need an `unsafe` block around the macro.
macro_rules! call {
    ($context:expr, $function:ident($($arg:expr),* $(,)?)) => {
        $context.call(stringify!($function), || $crate::driver::functions::$function($($arg),*))
    };
}

/// As `call`, for a function that `cust::sys` lacks, whose arguments have the types given.
macro_rules! call_newer {
    ($context:expr, $name:ident($($argument:expr => $ty:ty),* $(,)?)) => {{
        use std::{ffi::c_void, sync::LazyLock};
        type Function = unsafe extern "C" fn($($ty),*) -> $crate::driver::Status;
        static FUNCTION: LazyLock<$crate::Result<Function>> = LazyLock::new(|| {
            let address = $crate::driver::function(stringify!($name))?;
            // SAFETY: the driver's function has this signature.
            Ok(unsafe { std::mem::transmute::<*const c_void, Function>(address) })
        });
        let function = FUNCTION.clone()?;
        $context.call(stringify!($name), || function($($argument),*))
    }};
}

pub(crate) use {call, call_newer};

impl Context {
    pub(crate) fn count() -> Result<u32> {
        driver()?.start()?;
        from_cust("cuDeviceGetCount", cust::device::Device::num_devices())
    }

    pub(crate) fn get(ordinal: u32) -> Result<&'static Self> {
        static OPEN: Mutex<BTreeMap<u32, &'static Context>> = Mutex::new(BTreeMap::new());
        let mut open = OPEN.lock();
        if let Some(context) = open.get(&ordinal) {
            return Ok(context);
        }
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::NoSuchDevice { ordinal, count });
        }
        let device = device(ordinal)?;
        let context = Box::leak(Box::new(Self {
            simulated: driver()?.is_simulator(),
            properties: Properties::of(ordinal)?,
            cust: from_cust(
                "cuDevicePrimaryCtxRetain",
                cust::context::Context::new(device),
            )?,
        }));
        open.insert(ordinal, context);
        Ok(context)
    }

    /// Makes this context current. Other libraries change it too, so the driver is asked each time.
    #[inline(always)]
    pub(crate) fn bind(&self) -> Result<()> {
        let mut current = std::ptr::null_mut();
        // SAFETY: writes only `current`.
        match unsafe { cu::cuCtxGetCurrent(&mut current) } {
            Status::SUCCESS if current == self.cust.as_raw() => Ok(()),
            _ => self.make_current(),
        }
    }

    #[cold]
    fn make_current(&self) -> Result<()> {
        // SAFETY: the context is never released.
        unsafe { cu::cuCtxSetCurrent(self.cust.as_raw()) }
            .ok()
            .map_err(|status| failure("cuCtxSetCurrent", status))
    }

    /// Runs the driver call `name` in this context, and explains its failure.
    #[inline(always)]
    pub(crate) fn call(&self, name: &'static str, call: impl FnOnce() -> Status) -> Result<()> {
        self.bind()?;
        #[cfg(feature = "sim")]
        if self.simulated {
            return simulate(name, call);
        }
        call().ok().map_err(|status| failure(name, status))
    }

    /// Checks that `what`, which belongs to `owner`, can be used in this context.
    #[inline]
    pub(crate) fn accept(&self, what: &'static str, owner: &Self) -> Result<()> {
        if std::ptr::eq(self, owner) {
            return Ok(());
        }
        cold_path();
        Err(Error::WrongDevice {
            what,
            owner: owner.properties.ordinal,
            user: self.properties.ordinal,
        })
    }
}

/// Runs the simulator's call `name`, whose error is the report of any bug that it finds.
#[cfg(feature = "sim")]
#[cold]
fn simulate(name: &'static str, call: impl FnOnce() -> Status) -> Result<()> {
    match warpsmith_sim::driver::with_report(call) {
        (Status::SUCCESS, None) => Ok(()),
        (status, Some(report)) if !status.has_own_error() => Err(Error::Fault(Box::new(report))),
        (status, _) => Err(failure(name, status)),
    }
}

#[cold]
fn failure(call: &'static str, status: Status) -> Error {
    let on_gpu = driver().is_ok_and(|driver| !driver.is_simulator());
    if on_gpu
        && status.is_fault()
        && let Some(panic) = mailbox::poisoned_by()
    {
        return Error::Panic(Box::new(panic));
    }
    Error::Driver {
        call,
        code: status.0,
        description: status.describe(),
    }
}

pub(crate) fn from_cust<T>(call: &'static str, result: CudaResult<T>) -> Result<T> {
    result.map_err(|error| failure(call, Status(error as u32)))
}

impl Error {
    /// The driver's code, if this error is no more than that.
    pub(crate) fn status(&self) -> Option<Status> {
        match self {
            Self::Driver { code, .. } => Some(Status(*code)),
            _ => None,
        }
    }
}

fn device(ordinal: u32) -> Result<cust::device::Device> {
    from_cust("cuDeviceGet", cust::device::Device::get_device(ordinal))
}

fn attribute(device: CUdevice, attribute: CUdevice_attribute) -> Result<usize> {
    let mut value = 0;
    // SAFETY: writes only `value`.
    let status = unsafe { cu::cuDeviceGetAttribute(&mut value, attribute, device) };
    status
        .ok()
        .map_err(|status| failure("cuDeviceGetAttribute", status))?;
    Ok(value as usize)
}

impl Properties {
    pub(crate) fn of(ordinal: u32) -> Result<Self> {
        use CUdevice_attribute::*;
        let device = device(ordinal)?;
        let get = |which| attribute(device.as_raw(), which);
        let dims = |[x, y, z]: [_; 3]| Ok::<_, Error>(Dims::from([get(x)?, get(y)?, get(z)?]));
        let version = from_cust("cuDriverGetVersion", cust::CudaApiVersion::get())?;
        Ok(Self {
            ordinal,
            unified_memory: get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0,
            name: from_cust("cuDeviceGetName", device.name())?,
            architecture: Architecture {
                major: get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32,
                minor: get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32,
            },
            driver_version: (version.major() * 1000 + version.minor() * 10) as u32,
            multiprocessors: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            memory: from_cust("cuDeviceTotalMem", device.total_memory())?,
            l2_cache: get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
            max_shared_memory: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            max_threads: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            max_block: dims([
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
            ])?,
            max_grid: dims([
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
            ])?,
        })
    }
}
