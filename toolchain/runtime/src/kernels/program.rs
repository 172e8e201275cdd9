//! The modules behind one set of kernels.

use std::sync::Arc;

use parking_lot::Mutex;

use super::outline::Outline;
use super::{Code, Module};
use crate::context::Context;
use crate::{Error, Result};

/// PTX beyond this size takes long enough to compile that kernels are loaded one at a time.
const LARGE_PTX_BYTES: usize = 64 * 1024;

pub(super) struct Program {
    pub(super) context: &'static Context,
    /// How errors name the code.
    pub(super) title: String,
    source: Source,
}

enum Source {
    Loaded(Arc<Module>),
    /// PTX that is compiled as its kernels are first launched.
    Deferred {
        name: &'static str,
        ptx: &'static str,
        outline: Outline<'static>,
        /// For the statics, and the kernels that cannot be cut out.
        whole: Mutex<Option<Arc<Module>>>,
    },
}

impl Program {
    /// Loads the machine code if the card and the driver take it, and else the PTX.
    pub(super) fn load(
        context: &'static Context,
        name: &'static str,
        code: &Code,
        use_cubin: bool,
    ) -> Result<Self> {
        let cubin = code.cubin_for(context.properties.architecture);
        let cubin = cubin.filter(|_| use_cubin && !context.simulated);
        let source = match cubin.map(|cubin| Module::load_cubin(context, name, cubin)) {
            None | Some(Err(Error::Rejected { .. } | Error::PtxTooNew { .. })) => {
                let ptx = code.ptx;
                match (ptx.len() > LARGE_PTX_BYTES)
                    .then(|| Outline::new(ptx))
                    .flatten()
                {
                    Some(outline) => Source::Deferred {
                        name,
                        ptx,
                        outline,
                        whole: Mutex::default(),
                    },
                    None => Source::Loaded(Module::load_ptx(context, name, ptx)?),
                }
            }
            Some(loaded) => Source::Loaded(loaded?),
        };
        let title = format!("`{name}` as built for {}", code.arch);
        Ok(Self {
            context,
            title,
            source,
        })
    }

    pub(super) fn load_ptx(context: &'static Context, ptx: &str) -> Result<Self> {
        let name = "PTX text";
        Ok(Self {
            context,
            title: format!("`{name}`"),
            source: Source::Loaded(Module::load_ptx(context, name, ptx)?),
        })
    }

    /// The module that has every kernel, and the one copy of each static.
    pub(super) fn whole(&self) -> Result<Arc<Module>> {
        match &self.source {
            Source::Loaded(module) => Ok(module.clone()),
            Source::Deferred {
                name, ptx, whole, ..
            } => match &mut *whole.lock() {
                Some(module) => Ok(module.clone()),
                none => Ok(none
                    .insert(Module::load_ptx(self.context, name, ptx)?)
                    .clone()),
            },
        }
    }

    /// A module that has `kernel`.
    pub(super) fn module_with(&self, kernel: &str) -> Result<Arc<Module>> {
        if let Source::Deferred {
            name,
            outline,
            whole,
            ..
        } = &self.source
            && whole.try_lock().is_none_or(|whole| whole.is_none())
            && let Some(part) = outline.part(kernel)
        {
            return Module::load_ptx(self.context, name, &part);
        }
        self.whole()
    }
}
