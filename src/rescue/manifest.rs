//! The stored description of a rescue. Later releases must read what this one writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::git::head::Head;
use crate::git::{ObjectId, StoredId};
use crate::sys::identity;
use crate::sys::stored::StoredPath;

/// What made the rescue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    Reset,
    Undo,
    Prune,
    Checkpoint,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub id: String,
    #[serde(rename = "kind")]
    pub cause: Cause,
    pub created: Timestamp,
    pub worktree: StoredPath,
    pub branch: Option<String>,
    pub head: Option<StoredId>,
    /// The stash commit, if there were changes.
    pub changes: Option<StoredId>,
    /// What `files/` holds: files, symlinks and whole folders.
    pub files: BTreeSet<StoredPath>,
    /// The paths that were not on disk, and that bringing the rescue back must not leave there.
    pub absent: BTreeSet<StoredPath>,
    /// The refs as they were before we moved or deleted them.
    pub refs: BTreeMap<String, Option<StoredId>>,
    /// The settings of a branch that we deleted.
    pub settings: Vec<(String, String)>,
    /// The submodules, each with the id of a rescue in its own repository.
    pub submodules: Vec<(StoredPath, String)>,
    /// The name that the worktree's admin directory had.
    pub admin_name: Option<StoredPath>,
    /// The folder was gone already, so only the admin directory was saved.
    pub folder_was_missing: bool,
}

impl Manifest {
    pub(super) fn new(
        id: String,
        cause: Cause,
        created: Timestamp,
        root: &Path,
        head: &Head,
    ) -> Self {
        Self {
            id,
            cause,
            created,
            worktree: root.into(),
            branch: head.branch.clone(),
            head: head.commit.map(StoredId),
            changes: None,
            files: BTreeSet::new(),
            absent: BTreeSet::new(),
            refs: BTreeMap::new(),
            settings: Vec::new(),
            submodules: Vec::new(),
            admin_name: None,
            folder_was_missing: false,
        }
    }

    pub fn commit(&self) -> Option<ObjectId> {
        Some(self.head?.0)
    }

    pub fn head(&self) -> Head {
        Head {
            branch: self.branch.clone(),
            commit: self.commit(),
        }
    }

    pub fn is_of(&self, root: &Path) -> bool {
        identity::is_same(&self.worktree, root)
    }
}
