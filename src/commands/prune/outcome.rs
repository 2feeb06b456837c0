//! What has become of one worktree.

use super::facts::Facts;
use super::plan::Ruling;
use super::reason::Reason;
use crate::error::Error;
use crate::rescue::entry::Entry;

pub struct Outcome {
    pub facts: Facts,
    pub fate: Fate,
    /// In a dry run, the branch would be.
    pub is_branch_deleted: bool,
    /// Why git would not delete the branch.
    pub branch_error: Option<Error>,
    pub rescue: Option<Entry>,
    /// The branch that was made for commits which nothing else holds.
    pub new_branch: Option<String>,
}

pub enum Fate {
    /// A worktree that a person has struck from the list has no reason.
    Kept(Vec<Reason>),
    /// The reason has come up since the plan.
    KeptAfterAll(Reason),
    WouldRemove,
    Removed,
    Failed(Error),
}

impl Outcome {
    pub fn as_planned(ruling: Ruling) -> Self {
        Self {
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

    pub fn is_in_use(&self) -> bool {
        self.reasons()
            .iter()
            .any(|reason| matches!(reason, Reason::Current | Reason::Live(_)))
    }
}
