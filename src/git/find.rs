//! Finding the repositories under a root: bare, nested, submodule and linked ones, without following symlinks.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;

use super::repo::Repo;
use crate::error::{Context, Error, Result};
use crate::sys::{files, input, paths};

/// Folders of a git directory that never hold a repository.
const GIT_INTERNALS: [&str; 10] = [
    "objects", "refs", "logs", "hooks", "info", "branches", "lfs", "reftable", "rr-cache", "upkeep",
];

/// Marks the name of a worktree's folder while it is being removed or brought back.
pub const IN_TRANSIT: &str = ".upkeep-transit-";

pub fn is_in_transit(dir: &Path) -> bool {
    paths::name(dir).starts_with(IN_TRANSIT.as_bytes())
}

#[derive(Default)]
pub struct Found {
    /// Each repository once, by its main worktree where that was met. Owners are not checked.
    pub repos: Vec<Repo>,
    /// Every worktree that was met, linked ones too.
    pub worktrees: Vec<Repo>,
    /// What could not be entered or opened.
    pub failures: Vec<(PathBuf, Error)>,
}

/// The roots that the user gave, or the current directory.
pub fn under(roots: &[PathBuf]) -> Found {
    let found = Mutex::new(Found::default());
    let here = [PathBuf::from(".")];
    for root in if roots.is_empty() { &here } else { roots } {
        match files::existing_dir(root) {
            Ok(root) => visit(&root, &Limits::NONE, 0, &found),
            Err(error) => note(&found, |found| found.failures.push((root.clone(), error))),
        }
    }
    finish(found)
}

/// A quick look around a real path: a few levels deep, and into no repository's own files.
pub fn near(root: &Path) -> Found {
    let found = Mutex::new(Found::default());
    visit(
        root,
        &Limits {
            depth: 4,
            enter_worktrees: false,
        },
        0,
        &found,
    );
    finish(found)
}

/// The git directories of a repository's submodules, at any depth and in any of its worktrees.
pub fn submodules(git_dir: &Path) -> Found {
    let found = Mutex::new(Found::default());
    for dir in ["modules", "worktrees"] {
        visit(&git_dir.join(dir), &Limits::NONE, 0, &found);
    }
    finish(found)
}

struct Limits {
    depth: usize,
    enter_worktrees: bool,
}

impl Limits {
    const NONE: Self = Self {
        depth: usize::MAX,
        enter_worktrees: true,
    };
}

fn note(found: &Mutex<Found>, change: impl FnOnce(&mut Found)) {
    change(
        &mut found
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner()),
    );
}

fn visit(dir: &Path, limits: &Limits, depth: usize, found: &Mutex<Found>) {
    let (mut folders, has_dot_git, is_git_dir) = match read(dir) {
        Err(error) if input::is_absent(&error) => return,
        Err(error) => {
            return note(found, |found| {
                found.failures.extend(
                    Err::<(), _>(error)
                        .at("enter", dir)
                        .err()
                        .map(|e| (dir.into(), e)),
                )
            });
        }
        Ok(listing) => listing,
    };
    let opened = match (has_dot_git, is_git_dir) {
        (true, _) => Repo::at(dir),
        // The parent has opened this one, unless the search began here.
        (_, true) if depth > 0 && dir.ends_with(".git") => Ok(None),
        (_, true) => Repo::open(dir, None).map(Some),
        _ => Ok(None),
    };
    // A dead gitlink or an empty `.git` is no repository; a damaged one that still has objects is.
    let has_objects = || {
        is_git_dir
            || dir.join(".git/objects").is_dir()
            || std::fs::read_dir(dir.join(".git"))
                .is_err_and(|e| e.kind() == std::io::ErrorKind::PermissionDenied)
    };
    match opened {
        Ok(Some(repo)) => note(found, |found| found.worktrees.push(repo)),
        Err(error) if has_objects() => {
            note(found, |found| found.failures.push((dir.into(), error)))
        }
        _ => {}
    }

    if is_git_dir {
        folders.retain(|name| !GIT_INTERNALS.iter().any(|internal| name == internal));
    } else if has_dot_git && !limits.enter_worktrees && depth > 0 {
        folders.retain(|name| name == ".git");
    }
    // Submodules lie deep in a git directory, but there is little else to walk there.
    let limits = if is_git_dir {
        &Limits {
            depth: usize::MAX,
            ..*limits
        }
    } else {
        limits
    };
    if depth < limits.depth {
        let below: Vec<_> = folders.iter().map(|name| dir.join(name)).collect();
        // The kernel's own trees hold no repository, and are huge.
        let wanted = |dir: &&PathBuf| {
            !is_in_transit(dir) && !["/proc", "/sys"].iter().any(|own| dir.as_os_str() == *own)
        };
        below
            .par_iter()
            .filter(wanted)
            .for_each(|dir| visit(dir, limits, depth + 1, found));
    }
}

/// The folders in `dir`, whether it has a `.git`, and whether it looks like a git directory itself.
fn read(dir: &Path) -> std::io::Result<(Vec<OsString>, bool, bool)> {
    let (mut folders, mut has_dot_git, mut marks) = (Vec::new(), false, 0);
    for entry in std::fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name();
        has_dot_git |= name == ".git";
        marks += usize::from(name == "HEAD" || name == "objects" || name == "refs");
        if entry.file_type()?.is_dir() {
            folders.push(name);
        }
    }
    Ok((folders, has_dot_git, marks == 3))
}

fn finish(found: Mutex<Found>) -> Found {
    let mut found = found
        .into_inner()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    found
        .worktrees
        .sort_by_cached_key(|repo| (repo.is_linked(), repo.work_tree.is_none(), repo.path()));
    let mut seen = HashSet::new();
    found.repos = found
        .worktrees
        .iter()
        .filter(|repo| seen.insert(&repo.common_dir))
        .cloned()
        .collect();
    found.repos.sort_by_cached_key(Repo::path);
    found.failures.sort_by(|a, b| a.0.cmp(&b.0));
    found.failures.dedup_by(|a, b| a.0 == b.0);
    found
}

impl Found {
    /// The repositories that the user named, or the caller's.
    pub fn named(names: &[PathBuf]) -> Result<Self> {
        let mut found = Self::default();
        if names.is_empty() {
            found.worktrees.push(Repo::discover(None)?);
        }
        for name in names {
            match Repo::discover(Some(name)) {
                Ok(repo) => found.worktrees.push(repo),
                Err(error) => found.failures.push((name.clone(), error)),
            }
        }
        Ok(finish(Mutex::new(found)))
    }

    pub fn and(mut self, other: Self) -> Self {
        self.worktrees.extend(other.worktrees);
        self.failures.extend(other.failures);
        finish(Mutex::new(self))
    }
}
