//! The stored description of a rescue. Later releases must read what this one writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::git::refs::Head;
use crate::git::{ObjectId, parse_id};
use crate::sys::stored::AnyPath;

/// What made the rescue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Reset,
    Undo,
    Prune,
    Checkpoint,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reset => "reset",
            Self::Undo => "undo",
            Self::Prune => "prune",
            Self::Checkpoint => "checkpoint",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub id: String,
    pub kind: Kind,
    pub created: Timestamp,
    pub worktree: AnyPath,
    pub branch: Option<String>,
    pub head: Option<Id>,
    /// The stash commit, if there were changes.
    pub changes: Option<Id>,
    /// What `files/` holds: files, symlinks and whole folders.
    pub files: BTreeSet<AnyPath>,
    /// Paths that were not on disk, and that bringing the rescue back must not leave there.
    pub absent: BTreeSet<AnyPath>,
    /// Refs as they were before we moved or deleted them.
    pub refs: BTreeMap<String, Option<Id>>,
    /// The settings of a branch that we deleted.
    pub settings: Vec<(String, String)>,
    /// Submodules, each with the id of a rescue in its own repository.
    pub submodules: Vec<(AnyPath, String)>,
    /// The name that the worktree's admin directory had.
    pub admin_name: Option<AnyPath>,
    /// The folder was gone already, so only the admin directory was saved.
    pub folder_was_missing: bool,
}

impl Manifest {
    pub(super) fn new(
        id: String,
        kind: Kind,
        created: Timestamp,
        root: &Path,
        head: &Head,
    ) -> Self {
        Self {
            id,
            kind,
            created,
            worktree: root.into(),
            branch: head.branch.clone(),
            head: head.commit.map(Id),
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

    pub fn head(&self) -> Head {
        Head {
            branch: self.branch.clone(),
            commit: self.head.map(|id| id.0),
        }
    }
}

/// An object id, stored in hex.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Id(pub ObjectId);

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.0.to_string()
    }
}

impl TryFrom<String> for Id {
    type Error = &'static str;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        parse_id(hex.as_bytes()).map(Self).ok_or("not an object id")
    }
}
