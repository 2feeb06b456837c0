//! One borrower, from its audit to its outcome, and all of them together.

use std::path::Path;

use crate::borrowing::audit::{Audit, State};
use crate::borrowing::borrower::Borrower;
use crate::borrowing::connectivity::Connectivity;
use crate::borrowing::donors::Recovery;
use crate::borrowing::release::{Blocker, Release};
use crate::borrowing::repair::{Repair, Repaired, Work};
use crate::error::Error;
use crate::git::find::Unreadable;

pub struct Cases {
    pub list: Vec<Case>,
    pub release: Option<Release>,
    pub blockers: Vec<Blocker>,
    /// The folders and repositories that could not be read.
    pub unreadable: Vec<Unreadable>,
}

pub struct Case {
    pub borrower: Borrower,
    pub audit: Audit,
    pub repair: Option<Repair>,
    pub recovery: Recovery,
    /// The bytes that cannot be hard-linked.
    pub cost: u64,
    pub outcome: Outcome,
}

pub enum Outcome {
    Untouched,
    WouldRepair,
    Done(Repaired),
    Failed(Error),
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

    /// Whether the run has reached its aim, and knows that it has.
    pub fn are_settled(&self) -> bool {
        let is_settled = match self.release {
            Some(_) => Case::is_out_of_the_way,
            None => Case::is_healthy_now,
        };
        self.list.iter().all(is_settled) && self.unreadable.is_empty() && self.blockers.is_empty()
    }
}

impl Case {
    /// Gives the state as it was found.
    pub fn state(&self) -> State {
        self.audit.state()
    }

    pub fn state_now(&self) -> State {
        match &self.outcome {
            Outcome::Done(repaired) => repaired.state,
            _ => self.state(),
        }
    }

    pub fn was_tried(&self) -> bool {
        matches!(self.outcome, Outcome::Done(_) | Outcome::Failed(_))
    }

    pub fn has_a_cure(&self, may_fetch: bool) -> bool {
        self.repair.is_some() && (self.recovery.still_missing.is_empty() || may_fetch)
    }

    pub fn action(&self) -> RepoAction {
        match &self.outcome {
            Outcome::Untouched => RepoAction::None,
            Outcome::WouldRepair => RepoAction::WouldRepair,
            Outcome::Done(Repaired {
                work: Work::Salvaged(_),
                ..
            })
            | Outcome::Failed(_) => RepoAction::Failed,
            Outcome::Done(_) => RepoAction::Repaired,
        }
    }

    /// Gives the latest walk, if the repository still has holes.
    pub fn holes(&self) -> Option<&Connectivity> {
        let walk = match &self.outcome {
            Outcome::Done(Repaired {
                work: Work::Salvaged(left),
                ..
            }) => left,
            _ => self.audit.connectivity.as_ref()?,
        };
        (self.state_now() == State::Broken && !walk.broken_roots.is_empty()).then_some(walk)
    }

    fn is_healthy_now(&self) -> bool {
        self.state_now().is_healthy() && !matches!(self.outcome, Outcome::Failed(_))
    }

    fn is_out_of_the_way(&self) -> bool {
        self.state() != State::Unknown
            && (self.repair.is_none() || self.state_now() == State::SelfContained)
    }
}
