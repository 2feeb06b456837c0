//! Finding the repositories under a folder: bare, nested, submodule and linked ones, without following symlinks.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::repo::Repo;
use crate::error::{Error, Result};
use crate::sys::working_dir::WorkingDir;
use crate::sys::{input, paths};

/// The folders of a git directory that never hold a repository.
const GIT_INTERNALS: [&str; 10] = [
    "objects", "refs", "logs", "hooks", "info", "branches", "lfs", "reftable", "rr-cache", "upkeep",
];

/// The kernel's own trees hold no repository, and are huge.
const KERNEL_TREES: [&str; 2] = ["/proc", "/sys"];

/// Starts the name of a worktree's folder while it is being removed or brought back.
pub const IN_TRANSIT: &str = ".upkeep-transit-";

pub fn is_in_transit(folder: &Path) -> bool {
    paths::name(folder).starts_with(IN_TRANSIT.as_bytes())
}

/// A folder that could not be entered, or a repository that could not be opened.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub error: Error,
}

/// Owners have not been checked.
#[derive(Default)]
pub struct Found {
    /// Every worktree and bare repository that was met.
    pub worktrees: Vec<Repo>,
    pub unreadable: Vec<Unreadable>,
    /// The folders whose `.git` leads to no repository.
    pub dead_ends: Vec<PathBuf>,
}

impl Found {
    pub fn add(&mut self, path: &Path, opened: Result<Repo>) {
        match opened {
            Ok(repo) => self.worktrees.push(repo),
            Err(error) => self.unreadable.push(Unreadable {
                path: path.into(),
                error,
            }),
        }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.worktrees.extend(other.worktrees);
        self.dead_ends.extend(other.dead_ends);
        if !other.unreadable.is_empty() {
            self.unreadable.extend(other.unreadable);
            self.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
            self.unreadable.dedup_by(|a, b| a.path == b.path);
        }
        self
    }

    /// Gives the folders that are linked worktrees, or may have been.
    pub fn folders_with_a_gitlink(&self) -> impl Iterator<Item = &PathBuf> {
        let linked = self.worktrees.iter().filter(|repo| repo.is_linked());
        linked
            .filter_map(|repo| repo.work_tree.as_ref())
            .chain(&self.dead_ends)
    }

    /// Gives each repository once, by its main checkout where that was met.
    pub fn repos(&self) -> Vec<Repo> {
        let mut repos: Vec<_> = self.worktrees.iter().collect();
        repos.sort_by_key(|repo| (repo.is_linked(), repo.work_tree.is_none(), repo.home()));
        let mut seen = HashSet::new();
        repos.retain(|repo| seen.insert(&repo.common_dir));
        repos.sort_by_key(|repo| repo.home());
        repos.into_iter().cloned().collect()
    }
}

/// Searches the roots that the user gave, or else the current directory.
pub fn under(roots: &[PathBuf], cwd: &WorkingDir) -> Found {
    let here = [PathBuf::from(".")];
    let mut found = Found::default();
    for root in if roots.is_empty() { &here } else { roots } {
        match cwd.resolve_folder(root) {
            Ok(root) => found = found.and(visit(&root, Extent::EVERYTHING, 0)),
            Err(error) => found.add(root, Err(error)),
        }
    }
    found
}

/// Takes a quick look around a real folder: a few levels deep, and into no repository's own files.
pub fn near(folder: &Path) -> Found {
    visit(
        folder,
        Extent {
            depth: 4,
            enters_worktrees: false,
        },
        0,
    )
}

/// Finds the git directories of a repository's submodules, at any depth and in any of its worktrees.
pub fn submodules(git_dir: &Path) -> Found {
    let search = |folder| visit(&git_dir.join(folder), Extent::EVERYTHING, 0);
    search("modules").and(search("worktrees"))
}

/// As [`submodules`], without those of a main checkout's linked worktrees.
pub fn submodules_of_worktree(git_dir: &Path) -> Found {
    visit(&git_dir.join("modules"), Extent::EVERYTHING, 0)
}

/// Finds the repositories that lie in what we have saved of another one. An undo would bring them back.
pub fn in_rescues(repo: &Repo) -> Found {
    let mut found = visit(&repo.own_path("rescues"), Extent::EVERYTHING, 0);
    let own_files = repo.own_path("");
    found
        .worktrees
        .retain(|saved| saved.common_dir.starts_with(&own_files));
    found.dead_ends.clear();
    found
}

#[derive(Clone, Copy)]
struct Extent {
    depth: usize,
    enters_worktrees: bool,
}

impl Extent {
    const EVERYTHING: Self = Self {
        depth: usize::MAX,
        enters_worktrees: true,
    };
}

fn visit(folder: &Path, mut extent: Extent, depth: usize) -> Found {
    let mut found = Found::default();
    let mut listing = match Listing::read(folder) {
        Ok(listing) => listing,
        Err(error) if input::is_absent(&error) => return found,
        Err(error) => {
            found.add(folder, Err(Error::at("enter", folder, error)));
            return found;
        }
    };
    match open(folder, &listing, depth).transpose() {
        Some(opened) => found.add(folder, opened),
        None if listing.has_dot_git => found.dead_ends.push(folder.into()),
        None => {}
    }

    if listing.is_git_dir {
        listing
            .folders
            .retain(|name| !GIT_INTERNALS.iter().any(|internal| name == internal));
        // Submodules lie deep in a git directory, but there is little else to walk there.
        extent.depth = usize::MAX;
    } else if listing.has_dot_git && !extent.enters_worktrees && depth > 0 {
        listing.folders.retain(|name| name == ".git");
    }
    if depth >= extent.depth || listing.folders.is_empty() {
        return found;
    }
    let below = listing
        .folders
        .par_iter()
        .map(|name| folder.join(name))
        .filter(|inner| {
            !is_in_transit(inner) && !KERNEL_TREES.iter().any(|tree| inner.as_os_str() == *tree)
        })
        .map(|inner| visit(&inner, extent, depth + 1))
        .reduce(Found::default, Found::and);
    found.and(below)
}

fn open(folder: &Path, listing: &Listing, depth: usize) -> Result<Option<Repo>> {
    if listing.has_dot_git {
        return match Repo::at(folder) {
            // A dead gitlink or an empty `.git` is no repository. A damaged one that still has objects is one.
            Err(_) if !listing.is_git_dir && !may_have_objects(&folder.join(".git")) => Ok(None),
            opened => opened,
        };
    }
    // A `.git` has been opened along with its checkout, unless the search began in it.
    let is_opened_already = depth > 0 && folder.ends_with(".git");
    if listing.is_git_dir && !is_opened_already {
        return Repo::open(folder, None).map(Some);
    }
    Ok(None)
}

fn may_have_objects(dot_git: &Path) -> bool {
    dot_git.join("objects").is_dir()
        || std::fs::read_dir(dot_git)
            .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
}

struct Listing {
    folders: Vec<OsString>,
    has_dot_git: bool,
    is_git_dir: bool,
}

impl Listing {
    fn read(folder: &Path) -> io::Result<Self> {
        const MARKS: [&str; 3] = ["HEAD", "objects", "refs"];
        let mut folders = Vec::new();
        let mut has_dot_git = false;
        let mut marks = 0;
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name();
            has_dot_git |= name == ".git";
            if MARKS.iter().any(|mark| name == *mark) {
                marks += 1;
            }
            if entry.file_type()?.is_dir() {
                folders.push(name);
            }
        }
        Ok(Self {
            folders,
            has_dot_git,
            is_git_dir: marks == MARKS.len(),
        })
    }
}
