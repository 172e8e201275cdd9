//! Where a new project gets Warpsmith from.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Each package, and its folder under `toolchain/`.
const PACKAGES: [(&str, &str); 6] = [
    ("cargo-warpsmith", "cli"),
    ("warpsmith", "runtime"),
    ("warpsmith-build", "build"),
    ("warpsmith-macros", "macros"),
    ("warpsmith-sim", "sim"),
    ("warpsmith-std", "std"),
];

pub(super) enum Origin {
    Git {
        url: String,
        revision: Option<String>,
    },
    /// A copy of the repository.
    Checkout(PathBuf),
    /// A folder of packages from `cargo package`, each unpacked into `<name>-<version>`.
    Unpacked(PathBuf),
    /// The registry that cargo is set to use.
    Registry,
}

/// Cargo's record of what it has installed, by `name version (source)`.
#[derive(Deserialize)]
struct Installed {
    installs: HashMap<String, IgnoredAny>,
}

impl Origin {
    /// Where this program came from.
    pub(super) fn of_this_program() -> Self {
        let source = installed_source().unwrap_or_default();
        if let Some(origin) = Self::from_source(&source) {
            return origin;
        }
        let mut around = Path::new(env!("CARGO_MANIFEST_DIR"))
            .ancestors()
            .skip(1)
            .take(2);
        around
            .find_map(|folder| Self::in_folder(folder).ok())
            .unwrap_or(Self::Registry)
    }

    /// Reads one of cargo's source ids, unless it is a path.
    fn from_source(source: &str) -> Option<Self> {
        let (kind, place) = source.split_once('+').filter(|&(kind, _)| kind != "path")?;
        let Some((url, revision)) = place.rsplit_once('#').filter(|_| kind == "git") else {
            return Some(Self::Registry);
        };
        let url = url.split('?').next()?.into();
        Some(Self::Git {
            url,
            revision: Some(revision.into()),
        })
    }

    pub(super) fn in_folder(folder: &Path) -> Result<Self> {
        let real = folder
            .canonicalize()
            .with_context(|| format!("`{}`", folder.display()))?;
        ensure!(
            real.to_str().is_some(),
            "`{}` cannot be written in a manifest",
            real.display()
        );
        let is_whole = |origin: &Self| {
            let manifest =
                |&(name, _): &(&str, _)| Some(origin.folder_of(name)?.join("Cargo.toml"));
            PACKAGES
                .iter()
                .all(|package| manifest(package).is_some_and(|path| path.exists()))
        };
        let found = [Self::Checkout(real.clone()), Self::Unpacked(real)]
            .into_iter()
            .find(is_whole);
        found.with_context(|| {
            let folder = folder.display();
            format!("`{folder}` holds neither Warpsmith's repository nor its unpacked packages")
        })
    }

    fn folder_of(&self, package: &str) -> Option<PathBuf> {
        match self {
            Self::Checkout(root) => {
                let (_, folder) = PACKAGES.iter().find(|it| it.0 == package)?;
                Some(root.join("toolchain").join(folder))
            }
            Self::Unpacked(root) => Some(root.join(format!("{package}-{VERSION}"))),
            Self::Git { .. } | Self::Registry => None,
        }
    }

    /// The keys of a dependency on `package`, as TOML.
    pub(super) fn keys(&self, package: &str) -> String {
        match (self, self.folder_of(package)) {
            (_, Some(folder)) => format!("path = {}", quote(&folder.to_string_lossy())),
            (Self::Git { url, revision }, _) => {
                let revision = revision
                    .as_deref()
                    .map_or_default(|it| format!(", rev = {}", quote(it)));
                format!("git = {}{revision}", quote(url))
            }
            _ => format!("version = {}", quote(VERSION)),
        }
    }

    /// The manifest's `[patch]` table. Unpacked packages name one another by version alone.
    pub(super) fn patches(&self) -> String {
        let Self::Unpacked(_) = self else {
            return String::new();
        };
        let patch = |&(name, _): &(&str, _)| format!("{name} = {{ {} }}\n", self.keys(name));
        format!(
            "\n[patch.crates-io]\n{}",
            String::from_iter(PACKAGES[2..].iter().map(patch))
        )
    }
}

/// The source from which `cargo install` built this program.
fn installed_source() -> Option<String> {
    let record = std::env::current_exe()
        .ok()?
        .ancestors()
        .nth(2)?
        .join(".crates2.json");
    let Installed { installs } = serde_json::from_slice(&fs::read(record).ok()?).ok()?;
    let start = format!("{} {VERSION} (", env!("CARGO_PKG_NAME"));
    installs
        .keys()
        .find_map(|key| Some(key.strip_circumfix(&start, ')')?.to_owned()))
}

/// `text` as a TOML string, whose escapes are JSON's.
fn quote(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\x7f', r"\u007f")
}
