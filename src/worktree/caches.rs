//! The ignored files that a build makes again, and that therefore go without a rescue.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::shapes::PathGlob;
use crate::error::Result;
use crate::git::settings::{Settings, bad_value};
use crate::sys::{files, input, paths};

const FOLDERS: &[&str] = &[
    ".angular",
    ".astro",
    ".bloop",
    ".dart_tool",
    ".docusaurus",
    ".elixir_ls",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".stack-work",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".zig-cache",
    "__pycache__",
    "__pypackages__",
    "dist-newstyle",
    "elm-stuff",
    "node_modules",
    "zig-cache",
];

/// These names are common, so such a folder is a cache only by one of the files that mark it.
const MARKED: &[(&[&str], &[&str])] = &[
    (
        &["target"],
        &[
            "../Cargo.toml",
            "../pom.xml",
            "../build.sbt",
            "../build.properties",
            "../project.clj",
        ],
    ),
    (&[".venv", "venv", "env"], &["pyvenv.cfg"]),
    (
        &["build"],
        &["../build.gradle", "../build.gradle.kts", "../pubspec.yaml"],
    ),
    (&[".build"], &["../Package.swift"]),
    (
        &["_build"],
        &["../mix.exs", "../rebar.config", "../dune-project"],
    ),
    (&["deps"], &["../mix.lock"]),
    (&["zig-out"], &["../build.zig"]),
    (&["vendor"], &["composer/installed.json"]),
    (&["Pods"], &["Manifest.lock"]),
    (&[".godot"], &["../project.godot"]),
    (
        &["Library", "Temp"],
        &["../ProjectSettings/ProjectVersion.txt"],
    ),
];

/// The project of .NET beside `bin` and `obj` may have any name.
const DOTNET_PROJECTS: [&str; 3] = ["csproj", "fsproj", "vbproj"];

/// A `CACHEDIR.TAG` starts with this, by the Cache Directory Tagging Specification.
const TAG: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

/// The caches that we know, and those that the user has added.
#[derive(Clone, Debug, Default)]
pub struct Caches {
    added: Vec<PathGlob>,
    /// Nothing below these is a cache, whatever it looks like.
    pub excepted: Vec<PathBuf>,
}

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
        Ok(Self {
            added: globs,
            excepted: Vec::new(),
        })
    }

    /// Judges an ignored path of the worktree at `root`.
    pub fn include(&self, root: &Path, path: &Path, is_folder: bool) -> bool {
        if self.excepted.iter().any(|folder| path.starts_with(folder)) {
            return false;
        }
        let is_known = if is_folder {
            is_cache_folder(&root.join(path))
        } else {
            is_cache_file(paths::name(path))
        };
        is_known || self.added.iter().any(|glob| glob.fits_below(root, path))
    }
}

fn is_cache_folder(folder: &Path) -> bool {
    let is_named = |names: &[&str]| names.iter().any(|name| folder.ends_with(name));
    let has = |mark: &&str| folder.join(mark).is_file();
    is_named(FOLDERS)
        || MARKED.iter().any(|(names, marks)| is_named(names) && marks.iter().any(has))
        || (is_named(&["bin", "obj"]) && has_dotnet_project(paths::parent(folder)))
        // CMake also builds among the sources, or in any folder where somebody has run it.
        || (is_named_for_builds(folder) && has(&"CMakeCache.txt") && !has(&"CMakeLists.txt"))
        || input::read(&folder.join("CACHEDIR.TAG"), input::SMALL).is_ok_and(|tag| tag.starts_with(TAG))
}

/// A preset of CMake makes a folder of any name below `build`.
fn is_named_for_builds(folder: &Path) -> bool {
    paths::name(folder)
        .to_ascii_lowercase()
        .contains_str("build")
        || folder.ends_with("out")
        || paths::parent(folder).ends_with("build")
}

fn has_dotnet_project(folder: &Path) -> bool {
    let is_project = |file: &PathBuf| {
        file.extension()
            .is_some_and(|end| DOTNET_PROJECTS.iter().any(|known| end == *known))
    };
    files::list(folder)
        .unwrap_or_default()
        .iter()
        .any(is_project)
}

fn is_cache_file(name: &[u8]) -> bool {
    name.ends_with(b".pyc") || name == b".DS_Store" || name == b".eslintcache"
}
