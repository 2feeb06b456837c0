//! What has become of one worktree.

use std::path::Path;

use crate::error::{Error, ErrorKind, Hint};
use crate::pruning::facts::{Facts, FinishedBranch};
use crate::pruning::plan::Ruling;
use crate::pruning::reason::Reason;
use crate::rescue::entry::Entry;
use crate::text::{show, size};
use crate::worktree::contents::Cache;

pub struct Outcome {
    pub facts: Facts,
    pub fate: Fate,
    /// Until the removal, and in a dry run, this says that the branch is to be deleted.
    pub is_branch_deleted: bool,
    /// Why git would not delete the branch.
    pub branch_error: Option<Error>,
    pub rescue: Option<Entry>,
    /// The branch that was made for commits which nothing else holds.
    pub new_branch: Option<String>,
    /// The caches that have gone for good, with the worktree or without it. In a dry run they would.
    pub caches: Vec<Cache>,
    /// Why something that was to be deleted is still on disk.
    pub leftovers: Vec<Error>,
}

/// What has become of a finished branch that has no worktree.
pub struct BranchOutcome {
    pub branch: FinishedBranch,
    /// A dry run makes none.
    pub rescue: Option<Entry>,
}

pub enum Fate {
    /// It has no reason if the person has said no.
    Kept(Vec<Reason>),
    /// The reason has come up since the plan.
    KeptAfterAll(Reason),
    WouldRemove,
    Removed,
    Failed(Error),
}

impl Outcome {
    pub fn as_planned(ruling: Ruling) -> Self {
        let caches = ruling
            .facts
            .contents
            .as_ref()
            .filter(|_| ruling.goes || ruling.clears_caches);
        Self {
            caches: caches
                .map(|contents| contents.caches.clone())
                .unwrap_or_default(),
            leftovers: Vec::new(),
            facts: ruling.facts,
            fate: if ruling.goes {
                Fate::WouldRemove
            } else {
                Fate::Kept(ruling.reasons)
            },
            is_branch_deleted: ruling.deletes_branch,
            branch_error: None,
            rescue: None,
            new_branch: None,
        }
    }

    pub fn reasons(&self) -> &[Reason] {
        match &self.fate {
            Fate::Kept(reasons) => reasons,
            Fate::KeptAfterAll(reason) => std::slice::from_ref(reason),
            Fate::WouldRemove | Fate::Removed | Fate::Failed(_) => &[],
        }
    }

    pub fn goes(&self) -> bool {
        matches!(self.fate, Fate::WouldRemove | Fate::Removed)
    }

    /// Says what a real run would free.
    pub fn estimate(&self) -> u64 {
        match &self.facts.contents {
            Some(contents) if self.goes() => contents.freeable,
            _ => self.caches.iter().map(|cache| cache.freeable).sum(),
        }
    }

    /// Before the rescue is made, only its files are known.
    pub fn rescued_bytes(&self) -> u64 {
        if let Some(rescue) = &self.rescue {
            return rescue.bytes();
        }
        self.facts
            .contents
            .as_ref()
            .filter(|_| self.goes())
            .map_or(0, |contents| contents.to_rescue)
    }

    pub fn is_in_use(&self) -> bool {
        self.reasons()
            .iter()
            .any(|reason| matches!(reason, Reason::Current | Reason::Live(_)))
    }
}

pub fn not_all_deleted(folder: &Path, (bytes, why): (u64, Error)) -> Error {
    let is_forbidden = why.kind() == ErrorKind::PermissionDenied;
    let error =
        Error::new(format!("{} are left in {}", size(bytes), show(folder))).caused_by(why.cause());
    if is_forbidden {
        error.hint(Hint::DeleteAsOwner)
    } else {
        error
    }
}
