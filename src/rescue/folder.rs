//! Where the parts of a rescue lie: its private folder in the common git directory, and its refs.

use std::path::{Path, PathBuf};

use super::snapshot::SavedIn;
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::private_store::PrivateStore;
use crate::git::refs::{self, RefEdit};
use crate::git::repo::Repo;
use crate::sys::{files, paths, write};

/// The refs of a rescue are the commit that HEAD was on, a stash of the changes, and a commit that holds all else.
const REFS: [&str; 3] = ["head", "changes", "pins"];

#[derive(Clone, Debug)]
pub struct RescueFolder {
    pub id: String,
    pub path: PathBuf,
}

impl RescueFolder {
    pub fn of(repo: &Repo, id: &str) -> Self {
        Self {
            id: id.into(),
            path: repo.own_path("rescues").join(id),
        }
    }

    pub fn manifest(&self) -> PathBuf {
        self.path.join("manifest.json")
    }

    pub fn snapshots(&self) -> PathBuf {
        self.path.join("snapshot.json")
    }

    /// Gives the folder of the saved files, each of which is at its path in the worktree.
    pub fn files(&self) -> PathBuf {
        self.path.join("files")
    }

    /// Gives the folder of what was saved from the worktree's git directory.
    pub fn admin(&self) -> PathBuf {
        self.path.join("admin")
    }

    pub fn store(&self, repo: &Repo) -> PrivateStore {
        PrivateStore::at(self.path.join("objects"), repo)
    }

    /// Gives the folders of the checkout that has this position in the entry, and lies at `path` in the worktree.
    pub fn saved_in(&self, position: usize, path: &Path) -> SavedIn {
        let state = match position {
            0 => self.admin(),
            _ => self.path.join(format!("submodule-{position}")),
        };
        SavedIn {
            files: paths::joined(&self.files(), path),
            state,
        }
    }

    pub fn changes_ref(&self) -> String {
        self.ref_name("changes")
    }

    fn ref_name(&self, name: &str) -> String {
        format!("refs/upkeep/{}/{name}", self.id)
    }

    /// `targets` are in the order of [`REFS`].
    pub fn write_refs(&self, repo: &Repo, targets: [Option<ObjectId>; 3]) -> Result<()> {
        let mut edits = Vec::new();
        for (name, target) in REFS.into_iter().zip(targets) {
            edits.extend(target.map(|id| RefEdit::Set(self.ref_name(name), id)));
        }
        refs::update(&repo.common(), "git-upkeep: rescue", &edits)
    }

    /// Whether we can see that the rescue never got its manifest. We cannot see into another user's.
    pub fn is_unfinished(&self) -> bool {
        matches!(files::stat(&self.manifest()), Ok(None))
    }

    /// Deletes the rescue, finished or not. The manifest goes first, so that no half of one is ever offered.
    pub fn delete(&self, repo: &Repo) -> Result<()> {
        // An undo may just have made the copies that are to take the place of these files.
        write::sync_folder(&self.path)?;
        write::remove(&self.manifest())?;
        // Git needs a little disk to delete a ref, and it may be the files that have filled it.
        write::remove(&self.files())?;
        let edits = REFS.map(|name| RefEdit::Delete(self.ref_name(name)));
        refs::update(&repo.common(), "git-upkeep: drop a rescue", &edits)?;
        write::remove(&self.path)
    }
}
