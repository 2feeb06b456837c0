//! Uncommitted work as a commit in the shape of a stash, so that `git stash apply` takes it.
//!
//! It is built in process from the bytes on disk. No filter runs, and the user's index and branch are not touched.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;

use super::store::{Pins, Rescue};
use crate::error::Result;
use crate::git::index::Index;
use crate::git::objects::{Objects, TreeEntry};
use crate::git::repo::Repo;
use crate::git::status::{Change, Status};
use crate::git::{ObjectId, checkout, operation, refs};
use crate::sys::files;

/// A larger file stays out of the object store.
pub const LARGEST_FILE: u64 = 32 << 20;

#[derive(Default)]
pub struct Snapshot {
    /// There is none if nothing has changed.
    pub commit: Option<ObjectId>,
    pub too_large: Vec<PathBuf>,
}

#[derive(Default)]
struct StoredFiles {
    /// A tracked file that is gone has no entry.
    tracked: Vec<(PathBuf, Option<TreeEntry>)>,
    untracked: Vec<(PathBuf, Option<TreeEntry>)>,
    too_large: Vec<PathBuf>,
}

/// `head` is the commit that the changes are made to, and `time` that of the new commits.
pub fn take(
    worktree: &Repo,
    objects: &Objects,
    status: &Status,
    head: Option<ObjectId>,
    time: Timestamp,
) -> Result<Snapshot> {
    if status.changes.is_empty() {
        return Ok(Snapshot::default());
    }
    let stored = store_files(worktree, objects, status)?;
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
    let staged = if status.changes.iter().any(Change::is_staged) {
        index_tree(objects, &status.index)?
    } else {
        objects.tree_of(head)?
    };
    let mut parents = vec![
        head,
        objects.write_commit(staged, &[head], "Staged changes", time)?,
    ];
    if !stored.untracked.is_empty() {
        let untracked = objects.write_tree(empty, stored.untracked)?;
        parents.push(objects.write_commit(untracked, &[], "Untracked files", time)?);
    }
    let on_disk = objects.write_tree(staged, stored.tracked)?;
    let commit = objects.write_commit(on_disk, &parents, "Rescued changes", time)?;
    Ok(Snapshot {
        commit: Some(commit),
        too_large: stored.too_large,
    })
}

fn store_files(worktree: &Repo, objects: &Objects, status: &Status) -> Result<StoredFiles> {
    let root = worktree.root()?;
    let mut stored = StoredFiles::default();
    for change in &status.changes {
        let path = change.path.clone();
        // No tree may hold a `.git`.
        if status.is_submodule(&path) || path.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            continue;
        }
        let entry = match files::stat_below(root, &path)? {
            Some(meta) if meta.is_file() && meta.len() > LARGEST_FILE => {
                stored.too_large.push(path);
                continue;
            }
            Some(meta) if meta.is_file() || meta.is_symlink() => {
                Some(objects.write_file(&root.join(&path), &meta)?)
            }
            _ => None,
        };
        // What was taken out of the index is listed again as untracked, unless it is ignored.
        if change.is_untracked() && entry.is_some() {
            stored.untracked.push((path, entry));
        } else if !change.is_untracked() && status.index.contains(&path) {
            stored.tracked.push((path, entry));
        }
    }
    Ok(stored)
}

/// Stores the index as a tree, with our side of each conflict.
pub fn index_tree(objects: &Objects, index: &Index) -> Result<ObjectId> {
    let entries = index
        .entries()
        .filter(|entry| entry.is_ours() && !entry.is_intent_to_add());
    let edits = entries.map(|entry| (entry.path.to_owned(), Some(entry.to_tree_entry())));
    objects.write_tree(objects.empty_tree(), edits.collect())
}

/// Gives the objects that only the index or an operation's state may be holding.
pub fn state_objects(worktree: &Repo, index: &Index) -> Result<BTreeSet<ObjectId>> {
    let conflicts = index
        .entries()
        .filter(|entry| entry.is_conflicted() && !entry.is_submodule());
    let mut ids: BTreeSet<_> = conflicts.map(|entry| entry.id()).collect();
    ids.extend(index.resolved_conflicts(worktree.git())?);
    ids.extend(operation::mentioned_ids(worktree)?);
    ids.extend(
        operation::state_refs(worktree)?
            .iter()
            .map(|state| state.id),
    );
    ids.extend(refs::private(worktree)?.iter().map(|private| private.id));
    Ok(ids)
}

/// Gives the paths whose state on disk the index would not give back: changed, hidden, or clean only by a lossy filter.
pub fn unreproducible(worktree: &Repo, status: &Status) -> Result<BTreeSet<PathBuf>> {
    let mut paths: BTreeSet<_> = status
        .changes
        .iter()
        .map(|change| change.path.clone())
        .collect();
    paths.extend(
        status
            .index
            .entries()
            .filter(|entry| entry.is_hidden())
            .map(|entry| entry.path.to_owned()),
    );
    paths.extend(checkout::lossy_files(worktree, &status.index)?);
    Ok(paths)
}

/// Saves `paths` as they are on disk and all changes as a stash, for a worktree that is about to lose them.
pub fn keep_work(
    rescue: &mut Rescue,
    worktree: &Repo,
    objects: &Objects,
    status: &Status,
    paths: &BTreeSet<PathBuf>,
) -> Result<Pins> {
    let root = worktree.root()?;
    for path in paths {
        rescue.keep(root, path)?;
    }
    for change in &status.changes {
        if files::stat_below(root, &change.path)?.is_none() {
            rescue.manifest.absent.insert(change.path.clone().into());
        }
    }
    let snapshot = take(
        worktree,
        objects,
        status,
        rescue.manifest.commit(),
        rescue.manifest.created,
    )?;
    Ok(Pins {
        changes: snapshot.commit,
        others: state_objects(worktree, &status.index)?,
    })
}
