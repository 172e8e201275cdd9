//! Loading kernels and launching them.

mod function;
mod image;
mod launch;
mod module;
mod program;
mod scratch;
mod variables;

use std::fmt;
use std::hint::cold_path;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use cuda_std::launch::{Call, Kernel};
use cust::sys::CUfunction;

use self::function::Function;
pub use self::image::{Code, Entry, Image};
pub use self::launch::{Dims, Launch};
pub(crate) use self::module::Module;
use self::module::words_after;
use self::program::Program;
pub(crate) use self::scratch::Pool;
use crate::driver::Status;
use crate::graph::capture;
use crate::placement::{Geometry, Placement};
use crate::work::Work;
use crate::{Device, Error, Result, Stream};

/// A kernel crate loaded on a device, with the stream on which it launches.
///
/// Clones share the loaded code and its globals. Dropping the last one waits for the device.
#[derive(Clone)]
pub struct Kernels {
    loaded: Arc<Loaded>,
    device: Device,
}

struct Loaded {
    program: Program,
    slots: Box<[Slot]>,
    scratch: Arc<Pool>,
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
        let codes = image.code_for(device.properties().architecture)?;
        let program = Program::load(device.context(), image, codes)?;
        let entries = (codes.iter().flat_map(|code| code.entries))
            .map(|entry| (entry.name, Some(entry.fingerprint)));
        Ok(Self::new(device, program, entries))
    }

    pub(crate) fn load_ptx(device: &Device, ptx: &str) -> Result<Self> {
        let program = Program::load_ptx(device.context(), ptx)?;
        Ok(Self::new(
            device,
            program,
            words_after(".entry", ptx).map(|name| (name, None)),
        ))
    }

    fn new<'a>(
        device: &Device,
        program: Program,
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
                program,
                slots: slots.collect(),
                scratch: Pool::new(device),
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
        let (stream, kernel) = (self.device.stream(), call.kernel());
        stream
            .context()
            .accept("a kernel", self.loaded.program.context)?;
        let function = self.function(kernel)?;
        let Some((grid, block)) = function.shape(kernel, launch)? else {
            cold_path();
            return Ok(());
        };
        let narrow = |Dims { x, y, z }| [x as u32, y as u32, z as u32];
        // SAFETY: the call is launched only here.
        unsafe { call.fit(narrow(grid), narrow(block)) };
        let cooperative = launch.cooperative || call.is_cooperative();
        let parameters = call.parameters().as_ptr().cast_mut().cast();
        let work = Work::Launch {
            function: function.raw,
            geometry: Geometry {
                grid: narrow(grid),
                block: narrow(block),
                shared_bytes: launch.shared_bytes as u32,
            },
            placement: Placement {
                cluster: launch.cluster.unwrap_or(1) as u32,
                cooperative,
                overlapping: launch.overlapping & !cooperative & function.can_overlap,
            },
            parameters,
        };
        // SAFETY: the fingerprint shows that the call holds this function's parameters.
        unsafe {
            if cooperative | capture::is_on() | stream.context().simulated {
                return Self::submit_with_care(stream, function, launch, call, work);
            }
            stream.run(work, call.accesses())
        }
    }

    /// Submits a launch that may be cooperative, captured or simulated.
    ///
    /// # Safety
    ///
    /// The work is a launch of the call, which holds the function's parameters.
    #[cold]
    unsafe fn submit_with_care(
        stream: &Stream,
        function: &Function,
        launch: &Launch,
        call: &Call<'_>,
        work: Work,
    ) -> Result<()> {
        let expect_resident = || match work {
            Work::Launch {
                geometry,
                placement,
                ..
            } if placement.cooperative => function.expect_resident(call.kernel(), launch, geometry),
            _ => Ok(()),
        };
        if capture::is_on() {
            capture::keep(&function.module);
            expect_resident()?;
        }
        // SAFETY: the caller's promise.
        let submit = || unsafe { stream.submit(work, call.accesses()) };
        match function.module.watch(submit) {
            Err(error) if error.status() == Some(Status::COOPERATIVE_LAUNCH_TOO_LARGE) => {
                expect_resident().and(Err(error))
            }
            launched => launched,
        }
    }

    /// The grid and the block in which `launch` would run the call, or `None` if no thread would.
    pub fn shape(&self, launch: Launch, call: &Call<'_>) -> Result<Option<(Dims, Dims)>> {
        self.function(call.kernel())?.shape(call.kernel(), &launch)
    }

    /// How many of the launch's blocks the device can run at once: the largest cooperative grid,
    /// and the natural size of a persistent one.
    pub fn resident_blocks(&self, launch: Launch, call: &Call<'_>) -> Result<usize> {
        let function = self.function(call.kernel())?;
        match function.shape(call.kernel(), &launch)? {
            Some((_, block)) => function.resident_blocks(call.kernel(), &launch, block),
            None => Ok(0),
        }
    }

    /// The driver's handle to the call's kernel, valid while these kernels are loaded.
    pub fn raw_function(&self, call: &Call<'_>) -> Result<CUfunction> {
        Ok(self.function(call.kernel())?.raw)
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
        let Loaded { program, slots, .. } = &*self.loaded;
        let Some(index) = slots.iter().position(|slot| slot.holds(kernel)) else {
            let module = program.title.clone();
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
        let function = Function::find(program, kernel.name)?;
        Ok(slots[index].function.get_or_init(|| function))
    }
}

impl fmt::Debug for Kernels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernels({})", self.loaded.program.title)
    }
}
