//! From facts to a state, and from a state and the options to a repair. Pure.

use super::args::Args;
use super::survey::Facts;
use super::survey::chain::Link;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    SelfContained,
    Borrowing,
    AtRisk,
    Stale,
    Broken,
    Unknown,
}

impl State {
    pub const ALL: [Self; 6] = [
        Self::SelfContained,
        Self::Borrowing,
        Self::AtRisk,
        Self::Stale,
        Self::Broken,
        Self::Unknown,
    ];

    pub fn of(facts: &Facts) -> Self {
        let has_dead_entry = facts.chain.own().any(Link::is_dead);
        match &facts.check {
            _ if facts.failure.is_some() => Self::Unknown,
            None => Self::SelfContained,
            Some(check)
                if !check.missing.is_empty()
                    || (has_dead_entry && facts.needy_borrower.is_some()) =>
            {
                Self::Broken
            }
            Some(check) if check.careless.is_some() || facts.temp_lender.is_some() => Self::AtRisk,
            Some(_) if has_dead_entry => Self::Stale,
            Some(_) if facts.chain.borrows() => Self::Borrowing,
            Some(_) => Self::SelfContained,
        }
    }

    pub fn name(self) -> &'static str {
        [
            "self-contained",
            "borrowing",
            "at-risk",
            "stale",
            "broken",
            "unknown",
        ][self as usize]
    }

    pub fn is_healthy(self) -> bool {
        self <= Self::Borrowing
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repair {
    /// Take the lenders' objects and stop borrowing.
    Detach,
    /// Find the missing objects first.
    Recover,
    DropDeadEntries,
}

/// `in_the_way` is, under `--release`, whether the move would break this repository; no other is touched then.
pub fn repair(state: State, args: &Args, in_the_way: Option<bool>) -> Option<Repair> {
    match state {
        _ if in_the_way == Some(false) => None,
        State::SelfContained | State::Unknown => None,
        State::Broken => Some(Repair::Recover),
        State::AtRisk => Some(Repair::Detach),
        State::Stale | State::Borrowing if args.detach || in_the_way.is_some() => {
            Some(Repair::Detach)
        }
        State::Stale => Some(Repair::DropDeadEntries),
        State::Borrowing => None,
    }
}
