//! Bitcode in, PTX out: link, repair, optimise, generate.

mod child;
mod fatal;
mod link;
mod loops;
mod optimise;
mod passes;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use child::Backend;
pub(crate) use passes::floats::Floats;
pub(crate) use passes::formatting::is_formatting;

use crate::arch::Version;
use crate::llvm::{self, Module, TargetMachine};
use crate::stack::Calls;
use crate::{Kernel, NvvmArch, Resources};
use link::Linker;

/// The oldest PTX that LLVM is asked for. It can take a parameter's address without a copy.
const GENERATED_PTX: Version = (7, 8);

/// One crate to compile for one architecture.
#[derive(Hash, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) archive: PathBuf,
    pub(crate) libdevice: PathBuf,
    /// The folders of code that is not the user's own.
    pub(crate) libraries: BTreeSet<PathBuf>,
    pub(crate) arch: NvvmArch,
    pub(crate) floats: Floats,
    pub(crate) line_info: bool,
    pub(crate) ptx: PathBuf,
    pub(crate) ir: Option<PathBuf>,
}

/// What a job found out, beside the PTX that it wrote.
#[derive(Serialize, Deserialize)]
pub(crate) struct Generated {
    /// Without the resources that `ptxas` will report.
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) calls: Calls,
}

/// A failure is a message for the user, in the style of rustc's.
type Result<T> = std::result::Result<T, String>;

impl Job {
    fn run(&self) -> Result<Generated> {
        llvm::set_options(optimise::OPTIONS);
        let (major, minor) = self.arch.oldest_ptx().max(GENERATED_PTX);
        let machine = TargetMachine::new(self.arch.name(), &format!("+ptx{major}{minor}"));
        let module = Module::empty();
        machine.adopt(module);
        fatal::watch(module);

        let mut linker = Linker::new(machine, module, &self.archive)?;
        linker.complete(|module| {
            passes::panics::redirect(module);
            passes::c_math::redirect(module);
        })?;
        let kernels = passes::entries::build(module)?;
        passes::convergence::mark(module);
        passes::address_spaces::place(module)?;
        passes::cells::lower(module);
        passes::atomics::create(module);
        passes::halves::lower(module);
        passes::messages::defer(machine, module);
        passes::floats::relax(machine, module, &kernels, self.floats);
        linker.add_libdevice(&self.libdevice)?;
        linker.complete(passes::libcalls::lower)?;
        passes::convergence::mark(module);
        passes::visibility::hide(module);
        passes::formatting::shrink(module);
        passes::locals::place(machine, module)?;

        optimise::run(machine, module);

        passes::copies::widen(machine, module);
        passes::formatting::keep_small(module);
        passes::shifts::keep_guards(module);
        passes::offsets::keep_wide(module);
        passes::signs::keep_payloads(module);
        passes::nulls::keep_generic(module);
        passes::halves::widen_by_shifting(module);
        passes::floats::flush(module);
        passes::inverse_roots::join(module);
        passes::visibility::publish(module);
        passes::line_tables::keep_user_lines(module, &self.libraries);
        passes::undefined::check(module)?;
        passes::atomics::lower(machine, module);
        passes::printing::fit_any_block(module);
        let describe = |kernel: passes::entries::Kernel| Kernel {
            checks: module
                .function(&kernel.name)
                .map(passes::checks::surviving)
                .unwrap_or_default(),
            name: kernel.name,
            max_threads: kernel.max_threads,
            resources: Resources::default(),
            fingerprint: kernel.fingerprint,
        };
        let kernels = kernels.into_iter().map(describe).collect();
        if !self.line_info {
            module.strip_debug_info();
        }
        if let Some(path) = &self.ir {
            write(path, &module.to_text())?;
        }
        let ptx = passes::negation::wrap(&passes::line_tables::tidy(&machine.emit(module)));
        let calls = passes::calls::list(module);
        write(&self.ptx, &(ptx + &calls.request()))?;
        Ok(Generated { kernels, calls })
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|error| format!("error: `{}`: {error}", path.display()))
}
