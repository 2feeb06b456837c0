//! All the borrowers of a run together.

use std::path::Path;

use crate::borrowing::release::{Blocker, Release};
use crate::borrowing::repair::{Repaired, Work};
use crate::error::Error;
use crate::git::find::Unreadable;
use crate::health::borrowers::{Case, Outcome};
use crate::health::relocation::Journal;

pub struct Cases {
    pub list: Vec<Case>,
    pub release: Option<Release>,
    pub blockers: Vec<Blocker>,
    /// The folders and repositories that could not be read.
    pub unreadable: Vec<Unreadable>,
    pub relocation: Option<Relocation>,
}

/// The move that `--to` asks for.
pub struct Relocation {
    pub journal: Journal,
    pub has_moved: bool,
    /// The rename that has failed, or the edits after it.
    pub failures: Vec<Error>,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RepoAction {
    None,
    WouldRepair,
    Repaired,
    Failed,
}

impl Cases {
    /// Gives each repository with its case. Several may share one.
    pub fn repos(&self) -> impl Iterator<Item = (&Path, &Case)> {
        self.list.iter().flat_map(|case| {
            case.borrower
                .repos
                .iter()
                .map(move |repo| (repo.home(), case))
        })
    }

    pub fn count_planned(&self) -> usize {
        self.list
            .iter()
            .filter(|case| case.repair.is_some())
            .count()
    }

    /// Whether nothing stands in the way that no repair of a borrower would remove.
    pub fn may_be_settled(&self) -> bool {
        self.unreadable.is_empty() && self.blockers.is_empty()
    }

    /// Whether the run has reached its aim, and knows that it has.
    pub fn are_settled(&self) -> bool {
        let is_settled = match self.release {
            Some(_) => Case::is_out_of_the_way,
            None => Case::is_healthy_now,
        };
        self.list.iter().all(is_settled) && self.may_be_settled()
    }
}

impl RepoAction {
    pub fn of(case: &Case) -> Self {
        match &case.outcome {
            Outcome::Untouched => Self::None,
            Outcome::WouldRepair => Self::WouldRepair,
            Outcome::Done(Repaired {
                work: Work::Salvaged(_),
                ..
            })
            | Outcome::Failed(_) => Self::Failed,
            Outcome::Done(_) => Self::Repaired,
        }
    }
}
