//! One borrower, from its audit to its outcome.

use super::options::Options;
use super::plan::Aim;
use super::tracking_refs::DeadRefs;
use crate::borrowing::audit::{Audit, State};
use crate::borrowing::borrower::Borrower;
use crate::borrowing::connectivity::Connectivity;
use crate::borrowing::donors::Recovery;
use crate::borrowing::moved::MovedLenders;
use crate::borrowing::repair::{Repair, Repaired, Work};
use crate::error::Error;

pub struct Case {
    pub borrower: Borrower,
    pub audit: Audit,
    pub aim: Aim,
    pub repair: Option<Repair>,
    pub recovery: Recovery,
    pub moved_lenders: Option<MovedLenders>,
    /// The tracking refs for which no donor has the objects, if nothing of the user's own lacks any.
    pub dead_refs: Option<DeadRefs>,
    /// The bytes that cannot be hard-linked.
    pub cost: u64,
    pub outcome: Outcome,
    pub refs_set_aside: Vec<String>,
}

pub enum Outcome {
    Untouched,
    WouldRepair,
    Done(Repaired),
    Failed(Error),
}

impl Case {
    pub(super) fn new(borrower: Borrower, audit: Audit) -> Self {
        Self {
            borrower,
            audit,
            aim: Aim::Untouched,
            repair: None,
            recovery: Recovery::default(),
            moved_lenders: None,
            dead_refs: None,
            cost: 0,
            outcome: Outcome::Untouched,
            refs_set_aside: Vec::new(),
        }
    }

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

    pub fn has_a_cure(&self, options: Options) -> bool {
        let is_whole_without_dead_refs = self
            .dead_refs
            .as_ref()
            .is_some_and(|dead| dead.are_all_that_is_broken && dead.may_go(options));
        self.repair.is_some()
            && (self.recovery.still_missing.is_empty()
                || options.repair.fetch
                || is_whole_without_dead_refs)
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

    pub fn is_healthy_now(&self) -> bool {
        self.state_now().is_healthy() && !matches!(self.outcome, Outcome::Failed(_))
    }

    pub fn lets_the_move_proceed(&self) -> bool {
        self.state() != State::Unknown
            && (self.repair.is_none() || self.state_now() == State::SelfContained)
    }
}
