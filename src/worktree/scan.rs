//! One walk over a worktree's folder: when it was used, who holds it, and what in it git cannot give back.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;

use super::caches::Caches;
use super::nested::{self, Nested};
use crate::error::{Cannot, Result};
use crate::git::repo::Repo;
use crate::git::status::{Change, Status};
use crate::sys::files::{self, Descend, WalkedMetadata};
use crate::sys::meta::Meta;
use crate::sys::process::{ProcessTable, ProcessUse};
use crate::sys::{input, mounts, paths};

#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub last_used: Timestamp,
    /// A process that was found by inode, as in a container that sees the folder under another name.
    pub user: Option<ProcessUse>,
    pub changes: usize,
    /// An ignored file that is neither a cache nor a copy of the main checkout's.
    pub unique_ignored_file: Option<PathBuf>,
    pub size: u64,
    /// This differs if anything in the folder has been touched.
    pub fingerprint: u64,
}

pub struct Scan {
    pub contents: Contents,
    pub nested: Option<Nested>,
    pub status: Status,
    /// The ignored paths that are not caches.
    pub ignored_work: BTreeSet<PathBuf>,
}

pub fn scan(worktree: &Repo, caches: &Caches, processes: Option<&ProcessTable>) -> Result<Scan> {
    let root = worktree.root()?;
    let mut status = Status::read(worktree)?;
    let top = root.symlink_metadata().at("look at", root)?;
    let mut contents = Contents {
        last_used: last_used_by_git(&worktree.git_dir),
        ..Contents::default()
    };
    let mut nested = None;
    let mut sorter = Sorter::new(root, &status, caches);
    files::walk(root, |full_path, meta| {
        let path = paths::below(root, full_path);
        contents.add(path, meta, processes);
        if mounts::is_on_other_volume(meta, &top) {
            nested = Some(Nested::Mount { path: path.into() });
            return Ok(Descend::No);
        }
        if nested.is_none() {
            nested = nested::repository_at(worktree, &status.index, root, path);
        }
        sorter.sort(path, meta);
        Ok(Descend::Yes)
    })?;

    let Sorter {
        overlooked,
        found_caches,
        ..
    } = sorter;
    status.changes.extend(overlooked);
    contents.changes = status.changes.len();
    let ignored = status.ignored.iter().cloned().collect();
    let ignored_work = files::subtract(root, ignored, &Vec::from_iter(found_caches))?.rest;
    contents.unique_ignored_file = first_unique_file(root, worktree.home(), &ignored_work)?;
    Ok(Scan {
        contents,
        nested,
        status,
        ignored_work,
    })
}

impl Contents {
    fn add(&mut self, path: &Path, meta: &WalkedMetadata, processes: Option<&ProcessTable>) {
        self.last_used = self.last_used.max(meta.modified_at());
        self.size += meta.disk_used();
        if self.user.is_none() {
            self.user = processes.and_then(|table| table.user_of_file(meta));
        }
        // Renaming the folder changes its own inode, so that is left out.
        if !path.as_os_str().is_empty() {
            // So is the change time, which moves in a hard-linked file when another worktree's link to it goes.
            let marks = (
                meta.file_id().inode,
                meta.len(),
                meta.modified_at(),
                meta.mode_bits(),
            );
            let mut hasher = DefaultHasher::new();
            (paths::bytes(path), marks).hash(&mut hasher);
            self.fingerprint = self.fingerprint.wrapping_add(hasher.finish());
        }
    }
}

/// Holds what is on disk against what git has listed.
struct Sorter<'a> {
    root: &'a Path,
    status: &'a Status,
    caches: &'a Caches,
    ignored: HashSet<&'a Path>,
    listed: HashSet<&'a Path>,
    /// Git passes over some files in silence, such as all below a `.git` that is no repository.
    overlooked: Vec<Change>,
    found_caches: HashSet<PathBuf>,
}

impl<'a> Sorter<'a> {
    fn new(root: &'a Path, status: &'a Status, caches: &'a Caches) -> Self {
        let mut listed = HashSet::from([Path::new(".git")]);
        listed.extend(status.changes.iter().map(|change| change.path.as_path()));
        listed.extend(
            status
                .submodules
                .iter()
                .map(|submodule| submodule.path.as_path()),
        );
        Self {
            root,
            status,
            caches,
            ignored: status.ignored.iter().map(PathBuf::as_path).collect(),
            listed,
            overlooked: Vec::new(),
            found_caches: HashSet::new(),
        }
    }

    fn sort(&mut self, path: &Path, meta: &WalkedMetadata) {
        let is_below = |set: &HashSet<&Path>| {
            !set.is_empty() && path.ancestors().any(|above| set.contains(above))
        };
        if is_below(&self.ignored) {
            let is_in_cache = path
                .ancestors()
                .any(|above| self.found_caches.contains(above));
            if !is_in_cache && self.caches.include(self.root, path, meta.is_dir()) {
                self.found_caches.insert(path.into());
            }
            return;
        }
        let index = &self.status.index;
        let holds_bytes = meta.is_file() || meta.is_symlink();
        if holds_bytes
            && !index.contains(path)
            && !is_below(&self.listed)
            && !index.tracks_file(self.root, path)
        {
            self.overlooked.push(Change::hidden(b"??", path));
        }
    }
}

fn first_unique_file(
    root: &Path,
    main_checkout: &Path,
    ignored: &BTreeSet<PathBuf>,
) -> Result<Option<PathBuf>> {
    let mut found = None;
    for top in ignored {
        files::walk(&root.join(top), |file, meta| {
            let path = paths::below(root, file);
            if found.is_none()
                && meta.is_file()
                && !files::same_content(file, &main_checkout.join(path))
            {
                found = Some(path.to_owned());
            }
            Ok(if found.is_none() {
                Descend::Yes
            } else {
                Descend::No
            })
        })?;
    }
    Ok(found)
}

/// Says when git last worked in a worktree, by its creation, HEAD, reflog or index. If nothing tells, that is now.
pub fn last_used_by_git(admin: &Path) -> Timestamp {
    let modified = |name: &str| Some(admin.join(name).metadata().ok()?.modified_at());
    let files = [
        "commondir",
        "gitdir",
        "HEAD",
        "index",
        "reftable/tables.list",
    ];
    let mut times: Vec<_> = files.into_iter().filter_map(modified).collect();
    if let Some(written) = modified("logs/HEAD") {
        // `git gc` anywhere in the repository rewrites the reflog, so its last entry has a say too.
        let last_entry = last_reflog_entry(&admin.join("logs/HEAD")).unwrap_or(written);
        times.push(last_entry.min(written));
    }
    times.into_iter().max().unwrap_or(Timestamp::MAX)
}

fn last_reflog_entry(file: &Path) -> Option<Timestamp> {
    let log = input::read(file, input::LARGE).ok()?;
    let Some(entry) = log.lines().next_back() else {
        return Some(Timestamp::UNIX_EPOCH);
    };
    // The seconds and the zone stand last before the tab that starts the message.
    let seconds = entry.split_str("\t").next()?.rsplit_str(" ").nth(1)?;
    Timestamp::from_second(seconds.to_str().ok()?.parse().ok()?).ok()
}
