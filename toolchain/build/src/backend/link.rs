//! Links only what the kernels reach.
//!
//! `core` and libdevice are large, and a kernel uses little of them. Each definition is marked as
//! wanted on demand, so LLVM reads the bodies that something refers to and no others.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::passes::{entries, visibility};
use super::{Result, file_error};
use crate::archive::{Index, Member};
use crate::llvm::{Linkage, Module, TargetMachine, Value};

pub(super) struct Linker {
    machine: TargetMachine,
    module: Module,
    archive: &'static [u8],
    /// The symbols that have not been linked yet.
    symbols: HashMap<&'static [u8], Member>,
    /// The members that something was taken from.
    pub(super) used: BTreeSet<Member>,
    /// `None` until it may be linked.
    libdevice: Option<&'static [u8]>,
    /// Symbols that libdevice was already asked for.
    asked: BTreeSet<String>,
}

/// LLVM reads from these bytes for as long as the process lives.
fn load(path: &Path) -> Result<&'static [u8]> {
    let bytes = std::fs::read(path).map_err(|error| file_error(path, error));
    Ok(bytes?.leak())
}

impl Linker {
    /// Links into `module` some kernels and exported symbols of `archive`, or all.
    pub(super) fn new(
        machine: TargetMachine,
        module: Module,
        archive: &Path,
        roots: Option<&BTreeSet<String>>,
    ) -> Result<Self> {
        let bytes = load(archive)?;
        let index = Index::new(bytes).map_err(|error| file_error(archive, error))?;
        let mut linker = Self {
            machine,
            module,
            archive: bytes,
            symbols: index.symbols,
            used: BTreeSet::new(),
            libdevice: None,
            asked: BTreeSet::new(),
        };
        let is_wanted =
            |name: &str| is_root(name) && roots.is_none_or(|roots| roots.contains(name));
        for (member, symbols) in index.roots {
            if symbols.into_iter().any(is_wanted) {
                linker.link_member(member, is_wanted)?;
            }
        }
        Ok(linker)
    }

    /// Lets [`complete`](Self::complete) link libdevice too. Its functions are always inlined, so a
    /// pass that looks for calls to them comes first.
    pub(super) fn add_libdevice(&mut self, path: &Path) -> Result<()> {
        self.libdevice = Some(load(path)?);
        Ok(())
    }

    /// Links definitions until none is missing, running `rewrite` on each new batch of code first.
    pub(super) fn complete(&mut self, rewrite: fn(Module)) -> Result<()> {
        loop {
            rewrite(self.module);
            let mut missing = self.module.globals();
            missing.retain(|global| global.is_declaration() && !global.users().is_empty());
            let missing: Vec<_> = missing.into_iter().map(|global| global.name()).collect();

            let defined = |name: &String| self.symbols.remove(name.as_bytes());
            let members: BTreeSet<_> = missing.iter().filter_map(defined).collect();
            let new =
                |name: &&String| name.starts_with("__nv_") && self.asked.insert((*name).clone());
            let libdevice = self
                .libdevice
                .filter(|_| missing.iter().filter(new).count() > 0);
            if members.is_empty() && libdevice.is_none() {
                return Ok(());
            }
            for member in members {
                self.link_member(member, |_| false)?;
            }
            if let Some(libdevice) = libdevice {
                self.link(libdevice, |_| false)?;
            }
        }
    }

    fn link_member(&mut self, (offset, len): Member, is_root: impl Fn(&str) -> bool) -> Result<()> {
        self.used.insert((offset, len));
        self.link(&self.archive[offset..][..len], is_root)
    }

    fn link(&self, bitcode: &'static [u8], is_root: impl Fn(&str) -> bool) -> Result<()> {
        let source = Module::read(bitcode).ok_or("error: a dependency is not LLVM bitcode")?;
        self.machine.adopt(source);
        for name in ["llvm.used", "llvm.compiler.used"] {
            source
                .variable(name)
                .into_iter()
                .for_each(Value::delete_variable);
        }
        for global in source.globals() {
            // A member may be linked more than once, and Rust's names are unique even if private.
            let name = global.name();
            let unique = !global.linkage().is_local() || !visibility::is_unmangled(&name);
            if unique && !global.is_declaration() && !is_root(&name) {
                global.set_linkage(Linkage::ON_DEMAND);
            }
        }
        self.module.link(source);
        Ok(())
    }
}

/// Whether `name` is linked even if nothing refers to it.
pub(crate) fn is_root(name: &str) -> bool {
    entries::is_kernel_symbol(name) || visibility::is_unmangled(name)
}
