//! From a borrower's state and the options to its repair. Nothing here needs git.

use crate::borrowing::audit::State;
use crate::borrowing::repair::Repair;

/// What the run wants of one borrower.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    Healthy,
    /// `--detach` was given, or the borrower depends on the folder of `--release`.
    SelfContained,
    /// Under `--release`, a borrower that the move would not break is left alone.
    Untouched,
}

pub fn repair(state: State, aim: Aim) -> Option<Repair> {
    match (state, aim) {
        (_, Aim::Untouched) | (State::SelfContained | State::Unknown, _) => None,
        (State::Broken, _) => Some(Repair::Recover),
        (State::AtRisk, _) | (State::Stale | State::Borrowing, Aim::SelfContained) => {
            Some(Repair::Detach)
        }
        (State::Stale, Aim::Healthy) => Some(Repair::DropDeadEntries),
        (State::Borrowing, Aim::Healthy) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_healthy_borrower_is_detached_only_on_request() {
        assert_eq!(repair(State::Borrowing, Aim::Healthy), None);
        assert_eq!(
            repair(State::Borrowing, Aim::SelfContained),
            Some(Repair::Detach)
        );
        assert_eq!(
            repair(State::Stale, Aim::Healthy),
            Some(Repair::DropDeadEntries)
        );
        assert_eq!(repair(State::AtRisk, Aim::Healthy), Some(Repair::Detach));
    }

    #[test]
    fn a_broken_borrower_keeps_its_entry_until_its_objects_are_found() {
        for aim in [Aim::Healthy, Aim::SelfContained] {
            assert_eq!(repair(State::Broken, aim), Some(Repair::Recover));
        }
    }

    #[test]
    fn what_is_unknown_or_out_of_the_way_is_left_alone() {
        assert_eq!(repair(State::Unknown, Aim::SelfContained), None);
        assert_eq!(repair(State::Broken, Aim::Untouched), None);
    }
}
