//! Loading kernels and launching them.

mod function;
mod image;
mod launch;
mod module;
mod scratch;
mod variables;

use std::ffi::c_void;
use std::fmt;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use cuda_std::launch::{Call, Kernel};
use cust::sys::CUfunction;
use smallvec::SmallVec;

use self::function::Function;
pub use self::image::{Code, Entry, Image};
pub use self::launch::{Dims, Launch};
use self::module::{Module, words_after};
use crate::context::call;
use crate::driver::Status;
use crate::memory::Allocation;
use crate::{Device, Error, Plain, Result, Stream};

/// A kernel crate loaded on a device, with the stream on which it launches.
///
/// Clones share the loaded code and its globals. Dropping the last one waits for the device.
#[derive(Clone)]
pub struct Kernels {
    loaded: Arc<Loaded>,
    device: Device,
}

struct Loaded {
    module: Module,
    slots: Box<[Slot]>,
    scratch: scratch::Pool,
}

/// An entry of the module. The driver is asked for it at its first launch.
struct Slot {
    name: Box<str>,
    /// `None` in hand-written PTX.
    fingerprint: Option<u64>,
    function: OnceLock<Function>,
    /// The last kernel that was found here, which spares its next launch the comparison.
    matched: AtomicPtr<Kernel>,
}

impl Slot {
    fn holds(&self, kernel: &Kernel) -> bool {
        self.fingerprint.is_none_or(|own| own == kernel.fingerprint) && *self.name == *kernel.name
    }
}

impl Kernels {
    pub(crate) fn load(device: &Device, image: Image) -> Result<Self> {
        let code = image.code_for(device.properties().architecture)?;
        let module = Module::load(device.context(), image.name, code)?;
        let entries = code
            .entries
            .iter()
            .map(|entry| (entry.name, Some(entry.fingerprint)));
        Ok(Self::new(device, module, entries))
    }

    pub(crate) fn load_ptx(device: &Device, ptx: &str) -> Result<Self> {
        let module = Module::load_ptx(device.context(), "PTX text", ptx)?;
        Ok(Self::new(
            device,
            module,
            words_after(".entry", ptx).map(|name| (name, None)),
        ))
    }

    fn new<'a>(
        device: &Device,
        module: Module,
        entries: impl Iterator<Item = (&'a str, Option<u64>)>,
    ) -> Self {
        let slots = entries.map(|(name, fingerprint)| Slot {
            name: name.into(),
            fingerprint,
            function: OnceLock::new(),
            matched: AtomicPtr::default(),
        });
        Self {
            loaded: Arc::new(Loaded {
                module,
                slots: slots.collect(),
                scratch: scratch::Pool::new(device),
            }),
            device: device.clone(),
        }
    }

    /// The device, with the stream on which these kernels launch.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The same kernels, launching on `stream`.
    pub fn on(&self, stream: &Stream) -> Self {
        Self {
            loaded: self.loaded.clone(),
            device: stream.device(),
        }
    }

    /// Whether the architecture that was loaded has a kernel of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.loaded.slots.iter().any(|slot| *slot.name == *name)
    }

    /// Queues a kernel.
    ///
    /// The simulator runs it at once and returns its panic or fault from here. A GPU returns them
    /// from the next call that waits for it.
    #[inline]
    pub fn launch(&self, launch: Launch, mut call: Call<'_>) -> Result<()> {
        self.enqueue(&launch, &mut call)
    }

    fn enqueue(&self, launch: &Launch, call: &mut Call<'_>) -> Result<()> {
        let (module, stream, kernel) = (&self.loaded.module, self.device.stream(), call.kernel());
        let context = stream.context();
        context.accept("a kernel", module.context)?;
        let function = self.function(kernel)?;
        let Some((grid, block)) = function.shape(kernel, launch)? else {
            return Ok(());
        };
        for access in call.accesses() {
            Allocation::acquire(stream, &access.region, access.writes)?;
        }

        let [gx, gy, gz, bx, by, bz] =
            [grid.x, grid.y, grid.z, block.x, block.y, block.z].map(|extent| extent as u32);
        // SAFETY: the call is launched only here.
        unsafe { call.fit([gx, gy, gz], [bx, by, bz]) };
        let mut parameters = SmallVec::<[*mut c_void; 32]>::new();
        for bytes in call.parameters() {
            parameters.push(bytes.cast_mut().cast());
        }
        let (raw, shared, parameters) = (
            function.raw,
            launch.shared_bytes as u32,
            parameters.as_mut_ptr(),
        );
        // SAFETY: the fingerprint shows that the call holds this function's parameters, and its
        // memory stays allocated and free of conflicting work until the stream is past the launch.
        let run = || unsafe {
            if launch.cooperative || call.is_cooperative() {
                call!(
                    context,
                    cuLaunchCooperativeKernel(
                        raw,
                        gx,
                        gy,
                        gz,
                        bx,
                        by,
                        bz,
                        shared,
                        stream.raw(),
                        parameters
                    )
                )
            } else {
                call!(
                    context,
                    cuLaunchKernel(
                        raw,
                        gx,
                        gy,
                        gz,
                        bx,
                        by,
                        bz,
                        shared,
                        stream.raw(),
                        parameters,
                        ptr::null_mut()
                    )
                )
            }
        };
        let launched = match &module.inbox {
            Some(inbox) if context.simulated => inbox.watch(run),
            _ => run(),
        };
        match launched {
            Err(error) if error.status() == Some(Status::COOPERATIVE_LAUNCH_TOO_LARGE) => {
                let limit = function.resident_blocks(block, launch.shared_bytes)?;
                Err(Error::CooperativeGridTooLarge {
                    kernel: kernel.name,
                    grid,
                    limit,
                })
            }
            launched => launched,
        }
    }

    /// How many of the launch's blocks the device can run at once: the largest cooperative grid,
    /// and the natural size of a persistent one.
    pub fn resident_blocks(&self, launch: Launch, call: &Call<'_>) -> Result<usize> {
        let function = self.function(call.kernel())?;
        match function.shape(call.kernel(), &launch)? {
            Some((_, block)) => function.resident_blocks(block, launch.shared_bytes),
            None => Ok(0),
        }
    }

    /// The driver's handle to the call's kernel, valid while these kernels are loaded.
    pub fn raw_function(&self, call: &Call<'_>) -> Result<CUfunction> {
        Ok(self.function(call.kernel())?.raw)
    }

    /// Sets a global or constant of the module, after every launch queued so far on any stream and
    /// before every later one.
    ///
    /// # Safety
    ///
    /// The global has type `T`, and the kernels do not assume that it keeps its first value.
    pub unsafe fn set_global<T: Plain>(&self, name: &str, value: &T) -> Result<()> {
        let (module, from) = (&self.loaded.module, ptr::from_ref(value).cast());
        let to = module.global(name, size_of::<T>())?;
        // SAFETY: both sides have this size, and the null stream runs between all of ours.
        unsafe { call!(module.context, cuMemcpyHtoD_v2(to, from, size_of::<T>())) }
    }

    /// Reads a global or constant of the module, after every launch queued so far on any stream.
    ///
    /// # Safety
    ///
    /// The global has type `T`.
    pub unsafe fn global<T: Plain>(&self, name: &str) -> Result<T> {
        let (module, mut value) = (&self.loaded.module, MaybeUninit::<T>::uninit());
        let from = module.global(name, size_of::<T>())?;
        // SAFETY: as for `set_global`, and the copy writes all of `value`.
        unsafe {
            call!(
                module.context,
                cuMemcpyDtoH_v2(value.as_mut_ptr().cast(), from, size_of::<T>())
            )?;
            Ok(value.assume_init())
        }
    }

    #[inline]
    fn function(&self, kernel: &'static Kernel) -> Result<&Function> {
        let last = self.loaded.slots.get(kernel.slot.load(Relaxed) as usize);
        let last = last.filter(|slot| ptr::eq(slot.matched.load(Relaxed), kernel));
        match last.and_then(|slot| slot.function.get()) {
            Some(function) => Ok(function),
            None => self.find(kernel),
        }
    }

    #[cold]
    fn find(&self, kernel: &'static Kernel) -> Result<&Function> {
        let Loaded { module, slots, .. } = &*self.loaded;
        let Some(index) = slots.iter().position(|slot| slot.holds(kernel)) else {
            let module = module.title.clone();
            return Err(match self.contains(kernel.name) {
                true => Error::DifferentKernel {
                    kernel: kernel.name,
                    module,
                },
                false => Error::MissingKernel {
                    kernel: kernel.name.into(),
                    module,
                },
            });
        };
        kernel.slot.store(index as u32, Relaxed);
        slots[index]
            .matched
            .store(ptr::from_ref(kernel).cast_mut(), Relaxed);
        if let Some(function) = slots[index].function.get() {
            return Ok(function);
        }
        let function = Function::find(module, kernel.name)?;
        Ok(slots[index].function.get_or_init(|| function))
    }
}

impl fmt::Debug for Kernels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernels({})", self.loaded.module.title)
    }
}
