//! The ignored files that a build makes again, and that therefore go without a rescue.

use std::path::Path;

use super::shapes::PathGlob;
use crate::error::Result;
use crate::git::settings::{Settings, bad_value};
use crate::sys::{input, paths};

const FOLDERS: [&str; 14] = [
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".tox",
    ".turbo",
    "__pycache__",
    "node_modules",
];

/// These names are common, so such a folder is a cache only by a file that marks them.
const MARKED: [(&str, &str); 5] = [
    ("target", "../Cargo.toml"),
    ("target", "../pom.xml"),
    ("target", "../build.sbt"),
    (".venv", "pyvenv.cfg"),
    ("venv", "pyvenv.cfg"),
];

/// A `CACHEDIR.TAG` starts with this, by the Cache Directory Tagging Specification.
const TAG: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

/// The caches that we know, and those that the user has added.
#[derive(Clone, Debug, Default)]
pub struct Caches(Vec<PathGlob>);

impl Caches {
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        const KEY: &str = "wt-prune.cache";
        let mut globs = Vec::new();
        for value in settings.all(KEY) {
            if value.iter().all(|byte| b"*/. ".contains(byte)) {
                return Err(bad_value(
                    KEY,
                    &value,
                    "that would make every ignored file a cache",
                ));
            }
            globs.extend(PathGlob::new(&value));
        }
        Ok(Self(globs))
    }

    /// Judges an ignored path of the worktree at `root`.
    pub fn include(&self, root: &Path, path: &Path, is_folder: bool) -> bool {
        let is_known = if is_folder {
            is_cache_folder(&root.join(path))
        } else {
            is_cache_file(paths::name(path))
        };
        is_known || self.0.iter().any(|glob| glob.fits_below(root, path))
    }
}

fn is_cache_folder(folder: &Path) -> bool {
    FOLDERS.iter().any(|name| folder.ends_with(name))
        || MARKED
            .iter()
            .any(|(name, mark)| folder.ends_with(name) && folder.join(mark).is_file())
        || input::read(&folder.join("CACHEDIR.TAG"), input::SMALL)
            .is_ok_and(|tag| tag.starts_with(TAG))
}

fn is_cache_file(name: &[u8]) -> bool {
    name.ends_with(b".pyc") || name == b".DS_Store" || name == b".eslintcache"
}
