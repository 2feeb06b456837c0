//! A rescue's changes once more, as a commit in the shape of a stash, so that `git stash apply` takes them.
//!
//! It is among the repository's objects, which other users may read and a mirror push publishes. So it leaves out each
//! file that not everybody may read, and each that a filter converts, since that may be to encrypt it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::objects::LARGEST_FILE;
use super::pins::index_tree;
use crate::error::Result;
use crate::git::objects::{Objects, TreeEntry};
use crate::git::repo::Repo;
use crate::git::status::{Change, Status};
use crate::git::{ObjectId, checkout};
use crate::sys::meta::Meta;
use crate::sys::{attributes, files};

#[derive(Default)]
pub struct Stash {
    /// There is none if nothing has changed.
    pub commit: Option<ObjectId>,
    /// The tree of the whole index, if the stash holds only a part of it.
    pub withheld_index: Option<ObjectId>,
    /// The disk that its new files take.
    pub bytes: u64,
}

#[derive(Default)]
struct StoredFiles {
    /// A tracked file that is gone has no entry.
    tracked: Vec<(PathBuf, Option<TreeEntry>)>,
    untracked: Vec<(PathBuf, Option<TreeEntry>)>,
    bytes: u64,
}

/// `head` is the commit that the changes are made to, and `time` that of the new commits. Only those of the changes
/// count that are being saved.
pub fn write(
    worktree: &Repo,
    status: &Status,
    is_saved: impl Fn(&Path) -> bool,
    head: Option<ObjectId>,
    time: Timestamp,
) -> Result<Stash> {
    if status.changes.is_empty() {
        return Ok(Stash::default());
    }
    let objects = Objects::open(worktree)?;
    let empty = objects.empty_tree();
    let head = match head {
        Some(head) => head,
        None => objects.write_commit(
            objects.write_tree(empty, Vec::new())?,
            &[],
            "No commit yet",
            time,
        )?,
    };
    let withheld = withheld_paths(worktree, status)?;
    let mut staged = objects.tree_of(head)?;
    let mut withheld_index = None;
    if status.changes.iter().any(Change::is_staged) {
        let whole = index_tree(&objects, &status.index)?;
        let mut as_in_head = Vec::new();
        for path in &withheld {
            as_in_head.push((path.clone(), objects.entry(staged, path)?));
        }
        staged = objects.write_tree(whole, as_in_head)?;
        withheld_index = (staged != whole).then_some(whole);
    }

    let is_public = |path: &Path| is_saved(path) && !withheld.contains(path);
    let stored = store_files(worktree, &objects, status, is_public)?;
    let mut parents = vec![
        head,
        objects.write_commit(staged, &[head], "Staged changes", time)?,
    ];
    if !stored.untracked.is_empty() {
        let untracked = objects.write_tree(empty, stored.untracked)?;
        parents.push(objects.write_commit(untracked, &[], "Untracked files", time)?);
    }
    let on_disk = objects.write_tree(staged, stored.tracked)?;
    Ok(Stash {
        commit: Some(objects.write_commit(on_disk, &parents, "Rescued changes", time)?),
        withheld_index,
        bytes: stored.bytes,
    })
}

/// Makes no commit, and withholds the whole index.
pub fn only_index(worktree: &Repo, status: &Status) -> Result<Stash> {
    let mut stash = Stash::default();
    if status.changes.iter().any(Change::is_staged) {
        stash.withheld_index = Some(index_tree(&Objects::open(worktree)?, &status.index)?);
    }
    Ok(stash)
}

fn withheld_paths(worktree: &Repo, status: &Status) -> Result<HashSet<PathBuf>> {
    let root = worktree.root()?;
    let mut changed = Vec::new();
    for change in &status.changes {
        let meta = files::stat_below(root, &change.path)?;
        if meta.is_some_and(|meta| meta.is_file() || meta.is_symlink()) {
            changed.push(change.path.as_path());
        }
    }
    let mut withheld = checkout::filtered_files(worktree, &changed)?;
    for path in changed {
        if is_private(&root.join(path), &worktree.common_dir) {
            withheld.insert(path.into());
        }
    }
    Ok(withheld)
}

/// Whether somebody who can reach the git directory may be unable to read `file`.
fn is_private(file: &Path, common_dir: &Path) -> bool {
    let mut own_way = file
        .ancestors()
        .take_while(|part| !common_dir.starts_with(part));
    own_way.any(|part| {
        let Ok(meta) = part.symlink_metadata() else {
            return true;
        };
        let needed = if meta.is_dir() { 0o011 } else { 0o044 };
        meta.mode_bits() & needed != needed || attributes::has_access_list(part)
    })
}

fn store_files(
    worktree: &Repo,
    objects: &Objects,
    status: &Status,
    is_public: impl Fn(&Path) -> bool,
) -> Result<StoredFiles> {
    let root = worktree.root()?;
    let mut stored = StoredFiles::default();
    // The rescue's folder has each file anyway, and a full disk is often the very reason for a removal.
    let room = files::free_space(&worktree.common_dir)? / 4;
    for change in &status.changes {
        let path = change.path.clone();
        // No tree may hold a `.git`.
        let is_git_file = path.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        if is_git_file || status.is_submodule(&path) || !is_public(&path) {
            continue;
        }
        let entry = match files::stat_below(root, &path)? {
            Some(meta)
                if meta.is_file()
                    && meta.len() > LARGEST_FILE.min(room.saturating_sub(stored.bytes)) =>
            {
                continue;
            }
            Some(meta) if meta.is_file() || meta.is_symlink() => {
                Some(objects.write_file(&root.join(&path), &meta)?)
            }
            _ => None,
        };
        if let Some(entry) = entry {
            stored.bytes += objects.loose_size(entry.id);
        }
        // What was taken out of the index is listed again as untracked, unless it is ignored.
        if change.is_untracked() && entry.is_some() {
            stored.untracked.push((path, entry));
        } else if !change.is_untracked() && status.index.contains(&path) {
            stored.tracked.push((path, entry));
        }
    }
    Ok(stored)
}
