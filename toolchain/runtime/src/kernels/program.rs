//! The modules behind one set of kernels.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Code, Image, Module};
use crate::context::Context;
use crate::{Error, Result};

pub(super) struct Program {
    pub(super) context: &'static Context,
    /// How errors name the code.
    pub(super) title: String,
    name: &'static str,
    use_cubins: bool,
    /// Empty for PTX text, which is loaded at once.
    codes: &'static [Code],
    /// One for each part. The first has the statics.
    modules: Box<[Mutex<Option<Arc<Module>>>]>,
}

impl Program {
    /// Several parts are each loaded when they are first needed, so nobody waits for the others.
    pub(super) fn load(
        context: &'static Context,
        image: Image,
        codes: &'static [Code],
    ) -> Result<Self> {
        let program = Self {
            context,
            title: format!("`{}` as built for {}", image.name, codes[0].arch),
            name: image.name,
            use_cubins: image.use_cubins && !context.simulated,
            codes,
            modules: codes.iter().map(|_| Mutex::default()).collect(),
        };
        if codes.len() == 1 {
            program.module(0)?;
        }
        Ok(program)
    }

    pub(super) fn load_ptx(context: &'static Context, ptx: &str) -> Result<Self> {
        let name = "PTX text";
        Ok(Self {
            context,
            title: format!("`{name}`"),
            name,
            use_cubins: false,
            codes: &[],
            modules: [Some(Module::load_ptx(context, name, ptx)?).into()].into(),
        })
    }

    /// The module that has the statics.
    pub(super) fn module_with_statics(&self) -> Result<Arc<Module>> {
        self.module(0)
    }

    /// The module that has `kernel`, if any does.
    pub(super) fn module_with(&self, kernel: &str) -> Result<Arc<Module>> {
        self.module(
            self.codes
                .iter()
                .position(|code| code.has(kernel))
                .unwrap_or(0),
        )
    }

    fn module(&self, part: usize) -> Result<Arc<Module>> {
        match &mut *self.modules[part].lock() {
            Some(module) => Ok(module.clone()),
            none => Ok(none.insert(self.load_code(&self.codes[part])?).clone()),
        }
    }

    /// Loads the machine code if the card and the driver take it, and else the PTX.
    fn load_code(&self, code: &Code) -> Result<Arc<Module>> {
        let Self { context, name, .. } = *self;
        let cubin = code.cubin_for(context.properties.architecture);
        match cubin
            .filter(|_| self.use_cubins)
            .map(|cubin| Module::load_cubin(context, name, cubin))
        {
            None | Some(Err(Error::Rejected { .. } | Error::PtxTooNew { .. })) => {
                Module::load_ptx(context, name, code.ptx)
            }
            Some(loaded) => loaded,
        }
    }
}
