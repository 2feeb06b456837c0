//! All the borrowers of a run together.

use std::path::Path;

use crate::borrowing::release::{Blocker, Release};
use crate::borrowing::repair::{Repaired, Work};
use crate::error::{Error, Result};
use crate::git::find::Unreadable;
use crate::health::borrowers::{Case, Outcome};
use crate::health::relocation::{Move, MoveJournal};
use crate::sys::clock::Clock;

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
    pub journal: MoveJournal,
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

    /// Nothing is repaired for a move that cannot be made.
    pub fn is_move_blocked(&self) -> bool {
        self.relocation.is_some() && !self.may_be_settled()
    }

    /// Makes the move if the repairs have cleared the way, and else gives it up.
    pub fn end_move(&mut self, begun: Move, clock: Clock) -> Result<()> {
        let is_settled = self.are_settled();
        let Some(relocation) = self.relocation.as_mut().filter(|_| is_settled) else {
            return begun.give_up();
        };
        relocation.failures = begun.carry_out(clock).unwrap_or_else(|error| vec![error]);
        relocation.has_moved = relocation.journal.has_moved();
        Ok(())
    }

    /// Whether the run has reached its aim, and knows that it has.
    pub fn are_settled(&self) -> bool {
        let is_settled = match self.release {
            Some(_) => Case::lets_the_move_proceed,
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
