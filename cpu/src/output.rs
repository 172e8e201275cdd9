//! Output files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// A file that is about to be written. Until `finish` succeeds, an existing one stays untouched.
pub struct Output {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    /// A file beside the output, to be renamed over it.
    Draft(NamedTempFile),
    /// A pipe or a terminal, which cannot be replaced.
    Direct(File),
}

impl Output {
    /// Fails at once if the path cannot be written, before any work is spent on the contents.
    pub fn create(path: &Path) -> Result<Self> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let sink = Sink::open(&target).with_context(|| cannot_write(path))?;
        Ok(Self { path: target, sink })
    }

    /// Writes the contents and puts the file in place.
    pub fn finish(self, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut writer = BufWriter::new(file);
            write(&mut writer)?;
            writer.flush()
        };
        let written = match self.sink {
            Sink::Direct(file) => fill(&file),
            Sink::Draft(draft) => fill(draft.as_file()).and_then(|()| {
                draft.as_file().sync_all()?;
                Ok(draft.persist(&self.path).map(drop)?)
            }),
        };
        written.with_context(|| cannot_write(&self.path))
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing
            .as_ref()
            .is_some_and(|metadata| !metadata.is_file())
        {
            return File::create(path).map(Self::Direct);
        }
        let folder = path.parent().unwrap_or(path);
        let usual = Permissions::from_mode(0o666);
        let draft = tempfile::Builder::new()
            .permissions(usual)
            .tempfile_in(folder)?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self::Draft(draft))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
