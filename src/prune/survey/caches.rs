//! The ignored files that a build makes again, and that therefore go without a rescue.

use std::fs::Metadata;
use std::path::Path;

use crate::git::shape::Pattern;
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

/// Common names, which are a cache only by a file that marks them.
const MARKED: [(&str, &str); 5] = [
    ("target", "../Cargo.toml"),
    ("target", "../pom.xml"),
    ("target", "../build.sbt"),
    (".venv", "pyvenv.cfg"),
    ("venv", "pyvenv.cfg"),
];

const TAG: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

/// For an ignored `relative` path, found on disk at `path`.
pub fn is_cache(path: &Path, relative: &Path, meta: &Metadata, extra: &[Pattern]) -> bool {
    let name = paths::name(path);
    let known = if meta.is_dir() {
        FOLDERS.iter().any(|folder| folder.as_bytes() == name)
            || MARKED
                .iter()
                .any(|(folder, mark)| folder.as_bytes() == name && path.join(mark).is_file())
            || input::read(&path.join("CACHEDIR.TAG"), input::SMALL)
                .is_ok_and(|tag| tag.starts_with(TAG))
    } else {
        name.ends_with(b".pyc") || name == b".DS_Store" || name == b".eslintcache"
    };
    known || extra.iter().any(|pattern| pattern.fits(relative))
}
