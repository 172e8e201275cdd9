//! The choice between NVIDIA's driver and the simulator.

use std::error::Error as _;
use std::ffi::c_void;
use std::fmt;
use std::sync::LazyLock;

use libloading::Library;

const LIBRARY: &str = "libcuda.so.1";

/// Why there is no device to use.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unavailable {
    /// `WARPSMITH_DEVICE` has a value that means nothing.
    #[error("WARPSMITH_DEVICE is {0:?}, but must be `gpu` or `sim`")]
    UnknownChoice(String),
    /// A GPU is required, and no driver is installed.
    #[error("no NVIDIA driver is installed ({LIBRARY} was not found), and {0}")]
    NoDriver(&'static str),
    /// The simulator is required, and was left out of the program.
    #[error("WARPSMITH_DEVICE is `sim`, but {NO_SIMULATOR}")]
    NoSimulator,
    /// A driver is installed, but cannot be loaded or started.
    #[error(
        "the NVIDIA driver is installed but does not work: {0}\n\
         check it with `nvidia-smi`, or set WARPSMITH_DEVICE=sim to use the simulator"
    )]
    Broken(String),
}

const NO_SIMULATOR: &str = "this program was built without warpsmith's `sim` feature";

/// What answers the program's driver calls.
pub(crate) enum Driver {
    Nvidia(Library),
    #[cfg(feature = "sim")]
    Simulator,
}

/// The process's driver, chosen on first use.
pub(crate) fn driver() -> Result<&'static Driver, Unavailable> {
    static DRIVER: LazyLock<Result<Driver, Unavailable>> = LazyLock::new(Driver::choose);
    DRIVER.as_ref().map_err(Clone::clone)
}

impl Driver {
    fn choose() -> Result<Self, Unavailable> {
        let choice = std::env::var_os("WARPSMITH_DEVICE").unwrap_or_default();
        match &*choice.to_string_lossy() {
            "gpu" => Self::nvidia()?.ok_or(Unavailable::NoDriver("WARPSMITH_DEVICE is `gpu`")),
            "sim" => Self::SIMULATOR.ok_or(Unavailable::NoSimulator),
            "" => match Self::nvidia()? {
                Some(driver) => Ok(driver),
                None => {
                    let simulator = Self::SIMULATOR.ok_or(Unavailable::NoDriver(NO_SIMULATOR))?;
                    eprintln!("warpsmith: no NVIDIA driver found, so kernels run on the simulator");
                    Ok(simulator)
                }
            },
            other => Err(Unavailable::UnknownChoice(other.into())),
        }
    }

    const SIMULATOR: Option<Self> = cfg_select! {
        feature = "sim" => Some(Self::Simulator),
        _ => None,
    };

    /// Opens NVIDIA's driver, if one is installed.
    fn nvidia() -> Result<Option<Self>, Unavailable> {
        // SAFETY: the driver's initialisers ask nothing of the program.
        let error = match unsafe { Library::new(LIBRARY) } {
            Ok(library) => return Ok(Some(Self::Nvidia(library))),
            Err(error) => error,
        };
        // The loader gives only text. Where the library exists, the text starts with its full path
        // or with the name of a dependency.
        let cause = error.source().unwrap_or(&error).to_string();
        if cause.starts_with(&format!("{LIBRARY}: ")) && cause.contains("No such file") {
            return Ok(None);
        }
        Err(Unavailable::Broken(cause))
    }

    pub(crate) fn is_simulator(&self) -> bool {
        !matches!(self, Self::Nvidia(_))
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<*const c_void> {
        match self {
            // SAFETY: the symbol is taken only as an address, and the library is never closed.
            Self::Nvidia(library) => unsafe { library.get(name).ok().map(|symbol| *symbol) },
            #[cfg(feature = "sim")]
            Self::Simulator => warpsmith_sim::driver::symbol(name),
        }
    }

    /// Starts the driver. Doing so again costs nothing.
    pub(crate) fn start(&self) -> Result<(), Unavailable> {
        // SAFETY: takes no pointers.
        let status = unsafe { super::functions::cuInit(0) };
        status
            .ok()
            .map_err(|status| Unavailable::Broken(status.describe()))
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_simulator() {
            "the simulator"
        } else {
            "this NVIDIA driver"
        })
    }
}
