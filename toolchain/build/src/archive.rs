//! The archive in which rustc hands over a crate's bitcode, and that of its dependencies.

use std::collections::{BTreeMap, HashMap};

use object::read::archive::ArchiveFile;

use crate::backend::is_root;

/// Where one module of bitcode is in the archive, as an offset and a length.
pub(crate) type Member = (usize, usize);

/// Which member defines what.
#[derive(Default)]
pub(crate) struct Index<'a> {
    pub(crate) symbols: HashMap<&'a [u8], Member>,
    /// The members that have kernels or exported items, with those symbols.
    pub(crate) roots: BTreeMap<Member, Vec<&'a str>>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(archive: &'a [u8]) -> object::Result<Self> {
        let file = ArchiveFile::parse(archive)?;
        let (mut index, mut members) = (Self::default(), HashMap::new());
        for symbol in file.symbols()?.into_iter().flatten() {
            let symbol = symbol?;
            let (member, builtins) = match members.get(&symbol.offset().0) {
                Some(&known) => known,
                None => {
                    let member = file.member(symbol.offset())?;
                    let builtins = member.name().starts_with(b"compiler_builtins-");
                    let known = (place(member.file_range()), builtins);
                    *members.entry(symbol.offset().0).or_insert(known)
                }
            };
            index.symbols.entry(symbol.name()).or_insert(member);
            if let Ok(name) = str::from_utf8(symbol.name())
                && !builtins
                && is_root(name)
            {
                index.roots.entry(member).or_default().push(name);
            }
        }
        Ok(index)
    }
}

pub(crate) fn members(archive: &[u8]) -> object::Result<Vec<Member>> {
    let members = ArchiveFile::parse(archive)?.members();
    members
        .map(|member| member.map(|member| place(member.file_range())))
        .collect()
}

fn place((offset, len): (u64, u64)) -> Member {
    (offset as usize, len as usize)
}
