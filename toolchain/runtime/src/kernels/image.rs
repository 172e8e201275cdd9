//! Compiled kernels embedded in a program, and the choice among their architectures.

use crate::{Architecture, Error, Result};

/// Embeds the [`Image`] of the kernel crate with this name, which the package's `build.rs` built.
#[macro_export]
macro_rules! include_kernels {
    ($name:literal) => {{
        const IMAGE: $crate::Image = {
            #[allow(unused_imports)]
            use $crate::{Code, Entry, Image};
            // SAFETY: the builder wrote the code and its fingerprints from one compilation.
            unsafe { include!(concat!(env!("OUT_DIR"), "/", $name, ".kernels.rs")) }
        };
        IMAGE
    }};
}

/// A kernel crate compiled for several architectures. [`include_kernels!`] makes one.
#[derive(Clone, Copy)]
pub struct Image {
    pub(super) name: &'static str,
    codes: &'static [Code],
    pub(super) use_cubins: bool,
    newest: Option<Architecture>,
}

/// A kernel crate compiled for one architecture, or one part of a large crate: the kernels of a
/// source module.
pub struct Code {
    /// The architecture, such as `sm_80` or `sm_90a`.
    pub arch: &'static str,
    /// The PTX.
    pub ptx: &'static str,
    /// The machine code, which may be empty.
    pub cubin: &'static [u8],
    /// The kernels.
    pub entries: &'static [Entry],
}

/// One kernel of a [`Code`].
pub struct Entry {
    /// The name of the PTX entry.
    pub name: &'static str,
    /// The [`fingerprint`](cuda_std::launch::Kernel::fingerprint) that the device's side saw.
    pub fingerprint: u64,
}

impl Image {
    /// Puts an image together. An architecture's parts are adjacent, and the first has the statics.
    ///
    /// # Safety
    ///
    /// Each cubin is `ptxas`'s output for the PTX beside it, and each entry is the kernel that its
    /// fingerprint stands for.
    pub const unsafe fn new(name: &'static str, codes: &'static [Code]) -> Self {
        Self {
            name,
            codes,
            use_cubins: true,
            newest: None,
        }
    }

    /// The same image with its cubins ignored, as on a card or a driver that none of them fits.
    #[must_use]
    pub const fn ptx_only(self) -> Self {
        Self {
            use_cubins: false,
            ..self
        }
    }

    /// The same image without the code for later architectures, so that what an older card would run
    /// can be tested on a newer one.
    #[must_use]
    pub const fn up_to(self, newest: Architecture) -> Self {
        Self {
            newest: Some(newest),
            ..self
        }
    }

    /// The parts that [`Device::load`](crate::Device::load) picks for a device: those of the newest
    /// architecture that runs on it, and of those the most specific.
    pub fn code_for(&self, device: Architecture) -> Result<&'static [Code]> {
        let builds = || self.codes.chunk_by(|a, b| a.arch == b.arch);
        let ranked = builds().filter_map(|parts| {
            let (arch, reach) = parts[0].target()?;
            let is_wanted = self.newest.is_none_or(|newest| arch <= newest);
            (is_wanted && reach.includes(arch, device)).then_some(((arch, reach), parts))
        });
        let best = ranked.max_by_key(|(rank, _)| *rank).map(|(_, parts)| parts);
        best.ok_or_else(|| Error::NoArchitecture {
            module: self.name,
            built: Vec::from_iter(builds().map(|parts| parts[0].arch)).join(", "),
            device,
        })
    }
}

/// The devices that some code runs on, besides the one that it was built for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    AllLater,
    LaterRevisions,
    NoOther,
}

impl Reach {
    fn includes(self, built: Architecture, device: Architecture) -> bool {
        match self {
            Self::AllLater => device >= built,
            Self::LaterRevisions => device >= built && device.major == built.major,
            Self::NoOther => device == built,
        }
    }
}

impl Code {
    /// Whether a kernel of this name is among the entries.
    pub fn has(&self, kernel: &str) -> bool {
        self.entries.iter().any(|entry| entry.name == kernel)
    }

    fn target(&self) -> Option<(Architecture, Reach)> {
        let name = self.arch.strip_prefix("sm_")?;
        let reach = match name.chars().last()? {
            'a' => Reach::NoOther,
            'f' => Reach::LaterRevisions,
            _ => Reach::AllLater,
        };
        let number: u32 = name.trim_end_matches(['a', 'f']).parse().ok()?;
        Some((
            Architecture {
                major: number / 10,
                minor: number % 10,
            },
            reach,
        ))
    }

    /// The machine code, if there is some and it is of the device's generation.
    pub(super) fn cubin_for(&self, device: Architecture) -> Option<&'static [u8]> {
        let (built, _) = self.target()?;
        let runs = !self.cubin.is_empty() && Reach::LaterRevisions.includes(built, device);
        runs.then_some(self.cubin)
    }
}
