//! Compiles a large crate in parts, so that an edit costs only the part that it changes.
//!
//! The kernels of one source module are a part, or several if they are many. A part is loaded as a CUDA
//! module of its own, with its own copies of the functions and constants that it uses. Kernels that
//! could tell such copies apart are *tied*, and share one part: those that reach a static or a function
//! pointer.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, thread};

use serde::{Deserialize, Serialize};

use crate::archive::{self, Index, Member};
use crate::backend::{Backend, Generated, Job, Outcome, Selection, Settings, Sources};
use crate::backend::{is_c_math, is_unmangled, kernel_name};
use crate::error::{At, Result};
use crate::{Kernel, files, ptxas, stack};

/// A module with more kernels than this is cut further, so that an edit to it uses several cores.
const MOST_KERNELS: usize = 8;

/// The names of the parts that are not named after their first kernel.
const WHOLE: &str = "whole-crate";
const TIED: &str = "tied-kernels";

/// Kernels that were compiled together.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) ptx: PathBuf,
    pub(crate) cubin: PathBuf,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) warnings: Vec<String>,
}

impl Part {
    fn exists(&self) -> bool {
        self.ptx.exists() && self.cubin.exists()
    }
}

/// What a part was made from. Members are given by the digests of their bitcode.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The members from which the part's own code was linked, and the digest of that code.
    early: Vec<String>,
    linked: String,
    /// The members from which passes took more.
    late: Vec<String>,
    /// `None` if the kernels are tied.
    part: Option<Part>,
}

/// One crate's bitcode for one architecture, and the folder that keeps its parts.
pub(crate) struct Assembly<'a> {
    /// Whether the crate may be cut into parts.
    pub(crate) is_divisible: bool,
    pub(crate) settings: Settings,
    pub(crate) folder: PathBuf,
    pub(crate) ptxas: &'a Path,
    pub(crate) llvm: PathBuf,
    /// A back end that has already loaded LLVM.
    pub(crate) started: Mutex<Option<Backend>>,
}

impl Assembly<'_> {
    /// The crate's parts, with the tied one first.
    pub(crate) fn parts(&self) -> Result<Vec<Part>> {
        let (path, record) = (
            &self.settings.archive,
            self.folder.with_added_extension("json"),
        );
        let key = self.key(files::stamp(path).ok());
        let last = files::recall::<Vec<Part>>(&record, &key);
        if let Some(parts) = last.filter(|parts| parts.iter().all(Part::exists)) {
            return Ok(parts);
        }
        files::forget(&record)?;
        fs::create_dir_all(&self.folder).at(&self.folder)?;

        let archive = self
            .is_divisible
            .then(|| fs::read(path))
            .transpose()
            .at(path)?;
        let splitter = archive.as_ref().map_or(Ok(None), |it| self.splitter(it));
        let parts = match splitter.map_err(std::io::Error::other).at(path)? {
            Some(splitter) => splitter.parts()?,
            None => match self.run(WHOLE, None)?.0 {
                Outcome::Generated(generated) => vec![self.assemble(WHOLE, generated)?],
                _ => unreachable!("a whole crate is always compiled"),
            },
        };
        files::remember(&record, &key, &parts)?;
        Ok(parts)
    }

    /// `None` if the crate stays whole.
    fn splitter<'a>(&'a self, archive: &'a [u8]) -> object::Result<Option<Splitter<'a>>> {
        let roots = Vec::from_iter(Index::new(archive)?.roots);
        let mut names = HashSet::new();
        let mut symbols = roots.iter().flat_map(|(_, symbols)| symbols);
        // A part would not see the crate's own `sinf`, and would take libdevice's.
        if symbols.clone().any(|it| is_c_math(it)) {
            return Ok(None);
        }
        // Only the whole crate's build reports a name that is used twice.
        if roots.len() < 2 || !symbols.all(|it| names.insert(kernel_name(it).unwrap_or(it))) {
            return Ok(None);
        }
        let digest = |member @ (offset, len)| (member, files::digest(&archive[offset..][..len]));
        Ok(Some(Splitter {
            assembly: self,
            roots: roots.into_iter().flat_map(cut).collect(),
            digests: archive::members(archive)?.into_iter().map(digest).collect(),
        }))
    }

    /// Stands for the builder, its tools and settings, and `more`.
    fn key(&self, more: impl std::hash::Hash) -> String {
        let tools = [&*self.settings.libdevice, self.ptxas].map(|path| files::stamp(path).ok());
        files::digest((env!("BUILDER_HASH"), &self.settings, tools, more))
    }

    fn file(&self, part: &str, extension: &str) -> PathBuf {
        self.folder.join(part).with_added_extension(extension)
    }

    fn run(&self, part: &str, selection: Option<Selection>) -> Result<(Outcome, Sources)> {
        let started = self.started.lock().expect("taking cannot panic").take();
        started
            .map_or_else(|| Backend::start(&self.llvm), Ok)?
            .run(&Job {
                settings: self.settings.clone(),
                selection,
                ptx: self.file(part, "ptx"),
            })
    }

    /// Makes the cubin of the PTX that the back end has written.
    fn assemble(&self, part: &str, Generated { kernels, calls }: Generated) -> Result<Part> {
        let (ptx, cubin) = (self.file(part, "ptx"), self.file(part, "cubin"));
        let log = ptxas::assemble(self.ptxas, self.settings.arch, &ptx, &cubin)?;
        stack::settle(calls.depth(|name| log.frame(name)), &ptx, &cubin)?;
        let kernel = |kernel: Kernel| Kernel {
            resources: log.resources(&kernel.name),
            ..kernel
        };
        Ok(Part {
            kernels: kernels.into_iter().map(kernel).collect(),
            warnings: log.warnings(),
            ptx,
            cubin,
        })
    }
}

/// A member, with the symbols of some of its kernels and exported items.
type Root<'a> = (Member, Vec<&'a str>);

/// Cuts a member's kernels into even groups. Each has two symbols, which end alike.
fn cut((member, mut symbols): Root<'_>) -> Vec<Root<'_>> {
    if symbols.iter().any(|it| is_unmangled(it)) {
        return vec![(member, symbols)];
    }
    symbols.sort_by_key(|it| it.split_once(';').map(|(_, kernel)| kernel));
    let kernels = symbols.len() / 2;
    let groups = symbols.chunks(2 * kernels.div_ceil(kernels.div_ceil(MOST_KERNELS)));
    groups.map(|group| (member, group.to_vec())).collect()
}

struct Splitter<'a> {
    assembly: &'a Assembly<'a>,
    roots: Vec<Root<'a>>,
    digests: HashMap<Member, String>,
}

impl Splitter<'_> {
    fn parts(mut self) -> Result<Vec<Part>> {
        // The longest go first, so that none is left to finish alone.
        self.roots
            .sort_by_key(|&((_, len), _)| std::cmp::Reverse(len));
        let (mut parts, mut tied) = (Vec::new(), Vec::new());
        let results = in_parallel(&self.roots, |root| self.alone(root));
        for (root, part) in self.roots.iter().zip(results) {
            match part? {
                Some(part) => parts.push(part),
                None => tied.push(root),
            }
        }
        parts.sort_by(|a, b| a.ptx.cmp(&b.ptx));
        if !tied.is_empty() {
            parts.splice(..0, self.part(TIED, &tied)?);
        }
        Ok(parts)
    }

    /// The root's own part, unless it is tied.
    fn alone(&self, root: &Root) -> Result<Option<Part>> {
        match root.1.iter().filter_map(|it| kernel_name(it)).min() {
            Some(first) if !root.1.iter().any(|it| is_unmangled(it)) => self.part(first, &[root]),
            _ => Ok(None),
        }
    }

    /// Compiles some roots together, unless they come to the same code as last time.
    fn part(&self, name: &str, roots: &[&Root]) -> Result<Option<Part>> {
        let assembly = self.assembly;
        let symbols = BTreeSet::from_iter(roots.iter().flat_map(|(_, symbols)| symbols));
        let (path, key) = (assembly.file(name, "json"), assembly.key(&symbols));
        let are_current = |members: &[String]| {
            let is_current = |digest| self.digests.values().any(|it| it == digest);
            members.iter().all(is_current)
        };
        let last = files::recall::<Record>(&path, &key)
            .filter(|last| are_current(&last.late) && last.part.iter().all(Part::exists));
        if let Some(last) = last.as_ref().filter(|last| are_current(&last.early)) {
            return Ok(last.part.clone());
        }
        files::forget(&path)?;

        let selection = Selection {
            roots: symbols.into_iter().map(|&it| it.to_owned()).collect(),
            alone: (name != TIED).then(|| name.to_owned()),
            known: last.as_ref().map(|last| last.linked.clone()),
        };
        let (outcome, sources) = assembly.run(name, Some(selection))?;
        let digests = |members: BTreeSet<Member>| {
            Vec::from_iter(members.iter().map(|it| self.digests[it].clone()))
        };
        let (late, part) = match outcome {
            Outcome::Known => last
                .map(|last| (last.late, last.part))
                .expect("it gave the digest"),
            Outcome::Tied => (digests(sources.late), None),
            Outcome::Generated(generated) => (
                digests(sources.late),
                Some(assembly.assemble(name, generated)?),
            ),
        };
        let record = Record {
            early: digests(sources.early),
            linked: sources.linked,
            late,
            part,
        };
        files::remember(&path, &key, &record)?;
        Ok(record.part)
    }
}

/// The result for each item, in their order, worked out on all cores.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results = Vec::from_iter(items.iter().map(|_| None));
    let pending = Mutex::new(items.iter().zip(&mut results));
    let next = || pending.lock().expect("stepping cannot panic").next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some((item, result)) = next() {
                    *result = Some(work(item));
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use std::thread::sleep;
    use std::time::Duration;

    #[test]
    fn results_keep_the_order_of_their_items_whichever_ends_first() {
        let waits = [100, 0, 20, 1].map(Duration::from_millis);
        let work = |&wait: &Duration| {
            sleep(wait);
            wait
        };
        assert_eq!(super::in_parallel(&waits, work), waits);
    }
}
