//! Uncommitted work as a commit in the shape of a stash, so that `git stash apply` takes it.
//!
//! It is built in process from the bytes on disk. No filter runs, and the user's index and branch are not touched.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Pins, Rescue};
use crate::error::Result;
use crate::git::index::Index;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::status::{Change, Status};
use crate::git::{ObjectId, operation, refs};
use crate::sys::files::{self, Twin};

/// A larger file stays out of the object store.
pub const LARGEST_FILE: u64 = 32 << 20;

#[derive(Default)]
pub struct Snapshot {
    pub commit: Option<ObjectId>,
    pub too_large: Vec<PathBuf>,
}

pub fn take(
    repo: &Repo,
    objects: &Objects,
    head: Option<ObjectId>,
    status: &Status,
) -> Result<Snapshot> {
    let mut snapshot = Snapshot::default();
    if status.changes.is_empty() {
        return Ok(snapshot);
    }
    let root = repo.root()?;
    let (mut tracked, mut untracked) = (Vec::new(), Vec::new());
    // No tree may hold a `.git`.
    let fits_a_tree = |change: &&Change| {
        !status.is_submodule(&change.path)
            && !change
                .path
                .iter()
                .any(|part| part.eq_ignore_ascii_case(".git"))
    };
    for change in status.changes.iter().filter(fits_a_tree) {
        let entry = match files::stat_below(root, &change.path)?
            .filter(|meta| meta.is_file() || meta.is_symlink())
        {
            Some(meta) if meta.len() > LARGEST_FILE => {
                snapshot.too_large.push(change.path.clone());
                continue;
            }
            Some(meta) => Some(objects.write_file(&root.join(&change.path), &meta)?),
            None => None,
        };
        match change.is_untracked() {
            true => untracked.extend(entry.map(|entry| (change.path.clone(), Some(entry)))),
            // What was taken out of the index is listed again as untracked, unless it is ignored.
            false if status.index.contains(&change.path) => {
                tracked.push((change.path.clone(), entry))
            }
            false => {}
        }
    }

    let empty = objects.empty_tree();
    let head = head.map_or_else(
        || objects.write_commit(objects.write_tree(empty, [])?, &[], "No commit yet"),
        Ok,
    )?;
    let is_staged = |change: &Change| !b" ?".contains(&change.code[0]);
    let staged = if status.changes.iter().any(is_staged) {
        index_tree(objects, &status.index)?
    } else {
        objects.tree_of(head)?
    };
    let mut parents = vec![
        head,
        objects.write_commit(staged, &[head], "Staged changes")?,
    ];
    if !untracked.is_empty() {
        parents.push(objects.write_commit(
            objects.write_tree(empty, untracked)?,
            &[],
            "Untracked files",
        )?);
    }
    snapshot.commit = Some(objects.write_commit(
        objects.write_tree(staged, tracked)?,
        &parents,
        "Rescued changes",
    )?);
    Ok(snapshot)
}

/// The index as a tree; of a conflict, our side.
pub fn index_tree(objects: &Objects, index: &Index) -> Result<ObjectId> {
    let items = index
        .items()
        .filter(|item| matches!(item.stage(), 0 | 2) && !item.is_only_announced());
    objects.write_tree(
        objects.empty_tree(),
        items.map(|item| (item.path.to_owned(), Some(item.entry()))),
    )
}

/// The objects that only the index or an operation's state may be holding.
pub fn state_objects(repo: &Repo, index: &Index) -> Result<BTreeSet<ObjectId>> {
    let conflicts = index
        .items()
        .filter(|item| item.stage() != 0 && !item.is_submodule());
    let mut ids: BTreeSet<_> = conflicts.map(|item| item.entry().id).collect();
    ids.extend(index.resolved_conflicts(repo)?);
    ids.extend(operation::mentioned_ids(repo)?);
    ids.extend(
        operation::state_refs(repo)?
            .into_iter()
            .chain(refs::private(repo)?)
            .map(|(_, id)| id),
    );
    Ok(ids)
}

/// The paths whose state on disk the index would not give back: changed, hidden, or clean only by a lossy filter.
pub fn unreproducible(repo: &Repo, status: &Status) -> Result<BTreeSet<PathBuf>> {
    let mut paths: BTreeSet<_> = status
        .changes
        .iter()
        .map(|change| change.path.clone())
        .collect();
    paths.extend(
        status
            .index
            .items()
            .filter(|item| item.is_hidden())
            .map(|item| item.path.to_owned()),
    );
    paths.extend(status.index.lossy_files(repo)?);
    Ok(paths)
}

impl Rescue {
    /// Saves `paths` as they are on disk and all changes as a stash, for a worktree that is about to lose them.
    pub fn keep_work(
        &mut self,
        repo: &Repo,
        objects: &Objects,
        status: &Status,
        paths: &BTreeSet<PathBuf>,
    ) -> Result<Pins> {
        let root = repo.root()?;
        for path in paths {
            self.keep(root, path, Twin::Link)?;
        }
        for change in &status.changes {
            if files::stat_below(root, &change.path)?.is_none() {
                self.manifest.absent.insert(change.path.clone().into());
            }
        }
        let changes = take(repo, objects, self.manifest.head().commit, status)?.commit;
        Ok(Pins {
            changes,
            others: state_objects(repo, &status.index)?,
        })
    }
}
