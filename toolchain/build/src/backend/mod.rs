//! Bitcode in, PTX out: link, repair, optimise, generate.

mod child;
mod fatal;
mod graph;
mod link;
mod loops;
mod optimise;
mod passes;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use child::Backend;
pub(crate) use link::is_root;
pub(crate) use passes::c_math::is_c_math;
pub(crate) use passes::entries::kernel_name;
pub(crate) use passes::floats::Floats;
pub(crate) use passes::formatting::is_formatting;
pub(crate) use passes::visibility::is_unmangled;

use crate::arch::Version;
use crate::archive::Member;
use crate::llvm::{self, Module, TargetMachine};
use crate::stack::Calls;
use crate::{Kernel, NvvmArch, Resources, files};
use link::Linker;

/// The oldest PTX that LLVM is asked for. It can take a parameter's address without a copy.
const GENERATED_PTX: Version = (7, 8);

/// One crate to compile for one architecture.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub(crate) archive: PathBuf,
    pub(crate) libdevice: PathBuf,
    /// The folders of code that is not the user's own.
    pub(crate) libraries: BTreeSet<PathBuf>,
    pub(crate) arch: NvvmArch,
    pub(crate) floats: Floats,
    pub(crate) line_info: bool,
    pub(crate) ir: Option<PathBuf>,
}

/// The work of one back end.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) settings: Settings,
    /// `None` for the whole crate.
    pub(crate) selection: Option<Selection>,
    pub(crate) ptx: PathBuf,
}

/// One of a crate's [parts](crate::parts).
#[derive(Serialize, Deserialize)]
pub(crate) struct Selection {
    /// The symbols of its kernels and exported items.
    pub(crate) roots: BTreeSet<String>,
    /// The part's name, if its kernels must not be tied.
    pub(crate) alone: Option<String>,
    /// The digest of linked code that need not be compiled again.
    pub(crate) known: Option<String>,
}

/// How a job ended.
#[derive(Serialize, Deserialize)]
pub(crate) enum Outcome {
    Generated(Generated),
    /// The linked code has the known digest.
    Known,
    /// The kernels cannot be alone.
    Tied,
}

/// What a selection's outcome depends on.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Sources {
    /// The members that the kernels reach, and the digest of what was linked from them.
    pub(crate) early: BTreeSet<Member>,
    pub(crate) linked: String,
    /// The members that passes brought in.
    pub(crate) late: BTreeSet<Member>,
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
    fn run(&self) -> Result<(Outcome, Sources)> {
        let Self {
            settings,
            selection,
            ..
        } = self;
        llvm::set_options(optimise::OPTIONS);
        let (major, minor) = settings.arch.oldest_ptx().max(GENERATED_PTX);
        let machine = TargetMachine::new(settings.arch.name(), &format!("+ptx{major}{minor}"));
        let module = Module::empty();
        machine.adopt(module);
        fatal::watch(module);

        let roots = selection.as_ref().map(|it| &it.roots);
        let mut linker = Linker::new(machine, module, &settings.archive, roots)?;
        linker.complete(|module| {
            passes::panics::redirect(module);
            passes::c_math::redirect(module);
        })?;
        let mut sources = Sources::default();
        if let Some(selection) = selection {
            sources.early = std::mem::take(&mut linker.used);
            passes::asm_positions::forget(module);
            sources.linked = files::digest(module.to_bitcode());
            if selection.known.as_ref() == Some(&sources.linked) {
                return Ok((Outcome::Known, sources));
            }
        }
        let outcome = self.compile(machine, module, &mut linker)?;
        sources.late = linker.used;
        Ok((outcome, sources))
    }

    fn compile(
        &self,
        machine: TargetMachine,
        module: Module,
        linker: &mut Linker,
    ) -> Result<Outcome> {
        let settings = &self.settings;
        let alone = self.selection.as_ref().and_then(|it| it.alone.as_ref());
        let kernels = passes::entries::build(module, settings.arch)?;
        if alone.is_some() && passes::ties::reach_a_static(module) {
            return Ok(Outcome::Tied);
        }
        passes::convergence::mark(module);
        passes::address_spaces::place(module)?;
        passes::cells::lower(module);
        passes::atomics::create(module);
        passes::halves::lower(module);
        passes::messages::defer(machine, module);
        passes::floats::relax(machine, module, &kernels, settings.floats);
        linker.add_libdevice(&settings.libdevice)?;
        linker.complete(passes::libcalls::lower)?;
        passes::convergence::mark(module);
        passes::visibility::hide(module);
        passes::formatting::shrink(module);
        passes::locals::place(machine, module)?;

        optimise::run(machine, module);

        passes::copies::widen(machine, module);
        passes::formatting::keep_small(module);
        passes::offsets::keep_wide(module);
        passes::signs::keep_payloads(module);
        passes::nulls::keep_generic(module);
        passes::halves::widen_by_shifting(module);
        passes::floats::flush(module);
        passes::inverse_roots::join(module);
        passes::visibility::publish(module);
        passes::line_tables::keep_user_lines(module, &settings.libraries);
        passes::undefined::check(module)?;
        passes::atomics::lower(machine, module);
        passes::printing::fit_any_block(module);
        passes::panic_paths::keep_apart(module);
        let describe = |kernel: passes::entries::Kernel| Kernel {
            checks: module
                .function(&kernel.name)
                .map_or_default(passes::checks::surviving),
            name: kernel.name,
            max_threads: kernel.max_threads,
            resources: Resources::default(),
            fingerprint: kernel.fingerprint,
            cubin: self.ptx.with_extension("cubin"),
        };
        let kernels = kernels.into_iter().map(describe).collect();
        if let Some(part) = alone {
            if passes::calls::list(module).are_open() {
                return Ok(Outcome::Tied);
            }
            passes::ties::set_apart(module, part);
        }
        if !settings.line_info {
            module.strip_debug_info();
        }
        if let Some(path) = &settings.ir {
            write(path, &module.to_text())?;
        }
        let ptx = passes::negation::wrap(&passes::line_tables::tidy(&machine.emit(module)));
        let calls = passes::calls::list(module);
        write(&self.ptx, &(ptx + &calls.request()))?;
        Ok(Outcome::Generated(Generated { kernels, calls }))
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|error| file_error(path, error))
}

fn file_error(path: &Path, error: impl Display) -> String {
    format!("error: `{}`: {error}", path.display())
}
