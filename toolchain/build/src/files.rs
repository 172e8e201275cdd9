//! File operations that stay whole when builds run at once or are interrupted.

use std::fs::{self, File, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{At, Result};

/// Waits for exclusive use of `folder`, which is created if need be, until the result is dropped.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder).at(folder)?;
    let path = folder.join(".lock");
    let file = File::create(&path).at(&path)?;
    file.lock().at(&path)?;
    Ok(file)
}

/// Replaces `path` in one step. A file that already holds `contents` keeps its time stamp.
pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let path = std::path::absolute(path).at(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder).at(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        .at(folder)?;
    file.write_all(contents).at(&path)?;
    file.persist(&path).at(&path).map(drop)
}

/// Copies a file as [`write`] would write it.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    write(to, &fs::read(from).at(from)?)
}

/// Makes one copy of a file, under each of `names`.
pub(crate) fn copy_to_each<'a>(
    from: &Path,
    mut names: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let Some(first) = names.next() else {
        return Ok(());
    };
    copy(from, first)?;
    names.try_for_each(|name| link(first, name))
}

/// Gives a file a second name, or copies it where the file system has no links.
pub(crate) fn link(from: &Path, to: &Path) -> Result<()> {
    forget(to)?;
    fs::hard_link(from, to).or_else(|_| copy(from, to))
}

/// Keeps `value` at `path`, for as long as `key` holds.
pub(crate) fn remember(path: &Path, key: &str, value: &impl Serialize) -> Result<()> {
    write(path, &serde_json::to_vec(&(key, value)).at(path)?)
}

/// What was remembered at `path`, if that was under this `key`.
pub(crate) fn recall<T: DeserializeOwned>(path: &Path, key: &str) -> Option<T> {
    let (last_key, value): (String, T) = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (last_key == key).then_some(value)
}

/// Removes the file at `path`, if there is one.
pub(crate) fn forget(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// What changes whenever the file at `path` is rebuilt.
pub(crate) fn stamp(path: &Path) -> Result<(SystemTime, u64)> {
    let metadata = fs::metadata(path).at(path)?;
    Ok((metadata.modified().at(path)?, metadata.len()))
}

/// A short name for `value`, to key a cache with.
pub(crate) fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
